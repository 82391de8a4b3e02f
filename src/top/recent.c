#include "top/recent.h"

#include <ctype.h>
#include <sched.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "model/own_code.h"
#include "os/proc.h"
#include "render/hotspots.h"

#define CHECK_PERIOD MINUTE /* a worker that is lost does not tell of its threads' ends */

static int compare_trails(const void *left, const void *right)
{
    return COMPARE(((const struct trail *)left)->thread.tid,
                   ((const struct trail *)right)->thread.tid);
}

static const char *find_stem(struct catalog *catalog, const char *name)
{
    AUTO_FREE char *stem = alloc_string(name);
    char *end = stem;

    for (const char *at = name; *at; at++) {
        if (!isdigit((unsigned char)*at))
            *end++ = *at;
        else if (!isdigit((unsigned char)at[1]))
            *end++ = '*';
    }
    *end = '\0';
    return catalog_string(catalog, stem);
}

static struct site find_site(struct catalog *catalog, const struct posture *posture)
{
    const struct frame *own = stack_find_own(posture->stack, 0);
    AUTO_FREE char *where = own ? hotspots_name_line(own) : NULL;
    AUTO_FREE char *call =
        posture->stack
            ? hotspots_name_call(posture, own)
            : alloc_string(posture->gap == GAP_UNSAFE ? "no stack; see --stop" : "no stack");

    return (struct site){ catalog_string(catalog, where), catalog_string(catalog, call) };
}

static bool are_same(const struct posture *a, const struct posture *b)
{
    return a->stack == b->stack && a->activity == b->activity && a->wait == b->wait &&
           a->gap == b->gap && a->call == b->call;
}

void recent_add(struct recent *recent, const struct sample *sample)
{
    struct trail *trail = VEC_FIND_OR_INSERT(
        &recent->trails, (struct trail){ .thread.tid = sample->thread.tid }, compare_trails);
    struct stint *last = trail->stints.count ? &trail->stints.items[trail->stints.count - 1] : NULL;
    const struct stack *stack = sample->posture.stack;

    if (trail->thread.name != sample->thread.name)
        trail->stem = find_stem(recent->catalog, sample->thread.name);
    trail->thread = sample->thread;
    trail->state = TRAIL_FRESH;
    if (last && are_same(&last->posture, &sample->posture)) {
        last->end = MAX(last->end, sample->end);
        return;
    }
    recent->has_changed = true;
    if (last)
        last->end = MAX(last->begin, sample->begin);

    const struct frame *entry = stack && !trail->entry ? stack_find_root(stack) : NULL;
    trail->entry = entry ? entry->function : trail->entry;
    VEC_PUSH(&trail->stints,
             (struct stint){ sample->posture, find_site(recent->catalog, &sample->posture),
                             sample->begin, sample->end });
}

static void trim_trail(struct trail *trail, duration horizon)
{
    struct stint *stints = trail->stints.items;
    size_t old = 0;

    while (old + 1 < trail->stints.count && stints[old].end <= horizon)
        old++;
    trail->stints.count -= old;
    memmove(stints, stints + old, trail->stints.count * sizeof *stints);
    stints->begin = MAX(stints->begin, horizon);
}

/* A first thread that has exited stays as a zombie, and so does a process that is not reaped. */
static bool has_gone(const struct sampled_thread *thread)
{
    if (thread->tid == thread->pid)
        return strchr("ZX", proc_state(thread->pid));
    return sched_getscheduler(thread->tid) < 0;
}

bool recent_advance(struct recent *recent, duration now)
{
    bool has_changed = recent->has_changed, checks_all = now - recent->checked_at >= CHECK_PERIOD;
    size_t kept = 0;

    VEC_EACH (trail, &recent->trails) {
        struct stint *last = &trail->stints.items[trail->stints.count - 1];

        if ((trail->state == TRAIL_DOUBTED || checks_all) && has_gone(&trail->thread)) {
            VEC_FREE(&trail->stints);
            has_changed = true;
            continue;
        }
        trail->state = trail->state == TRAIL_FRESH ? TRAIL_DOUBTED : TRAIL_STILL;
        has_changed |= trail->stints.count > 1;
        last->end = MAX(last->end, now);
        trim_trail(trail, last->end - RECENT_LENGTH);
        recent->trails.items[kept++] = *trail;
    }
    recent->trails.count = kept;
    recent->has_changed = false;
    recent->checked_at = checks_all ? now : recent->checked_at;
    return has_changed;
}

void recent_clear(struct recent *recent)
{
    VEC_EACH (trail, &recent->trails)
        VEC_FREE(&trail->stints);
    VEC_FREE(&recent->trails);
    recent->checked_at = 0;
}
