#include "runtime/housekeeping/housekeeping.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "base/text.h"
#include "runtime/rank.h"
#include "wait/decode.h"

#define NATIVE_CALLEE "-"

static const enum duty duties[] = {
    [CHORE_IDLE] = DUTY_HELPER,       [CHORE_LISTENS] = DUTY_HELPER, [CHORE_COLLECTS] = DUTY_HELPER,
    [CHORE_LAUNCHES] = DUTY_LAUNCHER, [CHORE_AWAITS] = DUTY_CLIENT,
};

/* Sets `at` to the index of the row's own call. */
static bool is_at(const struct housekeeping_view *view, const struct chore *chore, size_t *at)
{
    for (*at = 0; *at < view->count && *at < HOUSEKEEPING_MAX_CALLS; ++*at) {
        const struct frame *call = &view->calls[*at];
        const char *file = call->file ?: "";

        if (text_matches(call->function, chore->function) && text_matches(file, chore->file) &&
            text_matches(*at ? call[-1].function : NATIVE_CALLEE, chore->callee ?: "*"))
            return true;
        if (!text_matches(file, chore->file) && !text_matches(file, chore->through) &&
            !text_matches(file, view->waiting_files))
            return false;
    }
    return false;
}

static bool is_under(const struct housekeeping_view *view, size_t at, const char *callers)
{
    while (at < view->count && !text_matches(view->calls[at].function, callers))
        at++;
    return at < view->count;
}

/* The caller owns the result. */
static char *evaluate(const struct housekeeping_view *view, const char *term)
{
    if (*term == '\'')
        return alloc_format("%.*s", (int)strlen(term) - 2, term + 1);
    return isdigit((unsigned char)*term) ? alloc_string(term) : view->read_value(view, term);
}

/* What cannot be read equals nothing. */
static bool all_hold(const struct housekeeping_view *view, const char *equations)
{
    AUTO_FREE char *copy = alloc_string_or_null(equations);

    for (char *rest = copy, *equation; (equation = strsep(&rest, " "));) {
        AUTO_FREE char *left = evaluate(view, strsep(&equation, "="));
        AUTO_FREE char *right = evaluate(view, equation);

        if (!left || !right || strcmp(left, right) != 0)
            return false;
    }
    return true;
}

static bool fits(const struct housekeeping_view *view, const struct thread *thread,
                 const struct chore *chore, size_t *at)
{
    return strcmp(chore->library->runtime, view->runtime) == 0 && is_at(view, chore, at) &&
           (!chore->under || is_under(view, *at, chore->under)) &&
           (!chore->native || thread_is_asleep(thread) ||
            stack_find_function(thread->stack, chore->native)) &&
           all_hold(view, chore->only_if);
}

static bool is_excepted(const struct housekeeping_view *view, const struct chore *chore, size_t at)
{
    AUTO_FREE char *variables = alloc_string_or_null(chore->unless_set);
    AUTO_FREE char *names = alloc_string_or_null(chore->unless_used);

    for (char *rest = variables, *name; (name = strsep(&rest, " "));) {
        if (view->is_set(view, at, name))
            return true;
    }
    for (char *rest = names, *name; (name = strsep(&rest, " "));) {
        if (view->may_use(view, name))
            return true;
    }
    return is_under(view, at, chore->unless_under);
}

static bool is_dead(const struct process *process)
{
    return !process || !process->sample.live_tid;
}

/* Whether its next turn will find a death. A turn well within the patience precedes any finding. */
static bool has_news(const struct inspection *inspection, const struct thread *thread,
                     const struct chore *chore)
{
    const struct snapshot *snapshot = inspection->snapshot;

    if (chore->checks == CHECKS_NOBODY ||
        (chore->pace == PACE_RETRIES && thread->wait.timeout < snapshot->history.patience / 2))
        return false;
    if (chore->checks == CHECKS_PARENT)
        return is_dead(snapshot_process(snapshot, inspection->process->ppid));
    VEC_EACH (child, &snapshot->processes) {
        if (child->ppid == inspection->process->pid && is_dead(child))
            return true;
    }
    return false;
}

/* A loop that polls makes many calls, and may stay in one that has no deadline, as in a write. */
static bool has_stopped_polling(const struct thread *thread, const struct chore *chore)
{
    struct thread bare = { .sample = thread->sample };

    if (chore->pace != PACE_POLLS || thread->sample.ran)
        return false;
    decode_outline(&bare);

    bool is_untimed = bare.wait.kind != WAIT_NONE && bare.wait.deadline == DEADLINE_NONE;
    wait_clear(&bare.wait);
    return is_untimed;
}

static int compare_releases(struct release a, struct release b)
{
    return COMPARE(a.major, b.major) ?: COMPARE(a.minor, b.minor);
}

static bool is_recognised(const struct housekeeping_view *view, const struct release_range *range)
{
    AUTO_FREE char *sources = alloc_string(range->source ?: "");
    const char *version = NULL;
    struct release release = { 0 };
    char *end;

    for (char *rest = sources, *source; !version && (source = strsep(&rest, " "));)
        version = view->version(view, source);
    if (!version)
        return false;
    release.major = (unsigned)strtoul(version, &end, 10);
    release.minor = *end == '.' ? (unsigned)strtoul(end + 1, NULL, 10) : 0;
    return compare_releases(range->first, release) <= 0 &&
           compare_releases(release, range->last) <= 0;
}

static struct holder as_sharer(struct holder holder)
{
    if (holder.kind == HOLDER_PROCESS)
        holder.kind = HOLDER_SHARER;
    holder.by_channel = holder.stray = false;
    return holder;
}

/* Nobody owes an idle thread work, so no deadlock leads through it. */
static void drop_ownership(const struct inspection *inspection, struct wait *wait)
{
    VEC_EACH (holder, &wait->holders) {
        *holder = as_sharer(*holder);
        if (!holder->set)
            continue;

        struct holder_set sharers = { .is_guess = holder->set->is_guess };
        VEC_EACH (member, &holder->set->members)
            VEC_PUSH(&sharers.members, as_sharer(*member));
        holder->set = catalog_holders(inspection->snapshot->catalog, &sharers);
        VEC_FREE(&sharers.members);
    }
    wait_widen(wait, REACH_JOB);
}

/* Whoever would connect is on the chain in its own right. */
static void ignore_listener(struct wait *wait)
{
    wait->holders.count = 0;
    wait->reach = REACH_JOB;
}

static void await_children(const struct inspection *inspection, struct wait *wait)
{
    struct process *process = inspection->process;
    bool serves_parent =
        wait->deadline == DEADLINE_NONE && snapshot_process(inspection->snapshot, process->ppid);

    if (!runtime_await_children(inspection, wait)) {
        if (serves_parent)
            ignore_listener(wait);
        else
            wait_widen(wait, REACH_OUTSIDE);
    }
    process->caught_signals = 0; /* it only passes them on, or reports its progress */
}

/* Messages that pass through shared memory show nowhere else. */
static void declare_polling(const struct inspection *inspection, struct thread *thread)
{
    uint64_t mark = hash_number(HASH_START, inspection->process->shared_memory_hash);

    runtime_declare_spin(inspection, thread, (struct spin){ .kind = WAIT_SLEEP, .mark = mark });
}

/* Otherwise the wait is judged as the kernel shows it, which holds for any version. */
static bool closes_way_out(const struct chore *chore)
{
    return chore->pace != PACE_RESTS || chore->kind == CHORE_LISTENS ||
           chore->kind == CHORE_LAUNCHES;
}

static void correct_wait(const struct inspection *inspection, struct thread *thread,
                         const struct chore *chore)
{
    struct wait *wait = &thread->wait;

    if (chore->pace == PACE_POLLS)
        declare_polling(inspection, thread);
    if (wait->kind == WAIT_NONE)
        return;
    if (chore->kind == CHORE_LAUNCHES)
        await_children(inspection, wait);
    else if (chore->kind == CHORE_LISTENS && text_matches(wait->object, chore->socket))
        ignore_listener(wait);
    else if (chore->kind == CHORE_IDLE)
        drop_ownership(inspection, wait);
    if (chore->pace == PACE_POLLS ||
        (chore->pace == PACE_RETRIES && wait->deadline == DEADLINE_APPLICATION))
        wait->deadline = DEADLINE_RETRY;
    if (chore->pace == PACE_GIVES_UP)
        runtime_make_limit(inspection->process, wait);

    /* A table is no proof. */
    if (closes_way_out(chore))
        wait_widen(wait, MAX(chore->reach, REACH_JOB));
    if (chore->spans_ranks) {
        wait_add_holder(wait, (struct holder){ .kind = HOLDER_ANYONE });
        if (!rank_sees_all(inspection))
            wait_widen(wait, REACH_OUTSIDE);
    }
}

/* A wait for a file system, or for the interpreter's own lock, is none of the chore's. */
static bool is_held_up(const struct thread *thread)
{
    return thread->sample.in_filesystem ||
           (thread->wait.is_managed && wait_is_for_lock(&thread->wait));
}

static void assign(const struct inspection *inspection, struct thread *thread,
                   const struct housekeeping_view *view, const struct chore *chore, size_t at)
{
    thread->duty = duties[chore->kind];
    if (thread->duty != DUTY_CLIENT)
        thread->role = ROLE_DELEGATE;
    if (is_excepted(view, chore, at) || has_news(inspection, thread, chore) ||
        has_stopped_polling(thread, chore))
        return;
    correct_wait(inspection, thread, chore);
    thread->has_unknown_version = closes_way_out(chore) && !is_recognised(view, chore->library);
    if (thread->has_unknown_version)
        thread->wait.reach = REACH_OUTSIDE;
}

void housekeeping_classify(const struct inspection *inspection, struct thread *thread,
                           const struct housekeeping_view *view)
{
    size_t at;

    if (is_held_up(thread))
        return;
    for (const struct chore *chore = housekeeping_table; chore->library; chore++) {
        if (fits(view, thread, chore, &at)) {
            assign(inspection, thread, view, chore, at);
            return;
        }
    }
}

void housekeeping_forget(struct thread *thread)
{
    if (thread->duty == DUTY_NONE)
        return;

    /* A mark that this look has set is another runtime's. */
    if (thread->sample.spin_mark && !thread->wait.call &&
        (thread->wait.kind == WAIT_SLEEP || thread->wait.kind == WAIT_CHILD)) {
        thread->sample.spin_mark = 0;
        thread->sample.detail = DETAIL_OUTLINE;
        wait_clear(&thread->wait);
    }
    thread->duty = DUTY_NONE;
    thread->role = ROLE_APPLICATION;
    thread->has_unknown_version = false;
}
