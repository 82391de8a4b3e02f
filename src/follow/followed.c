/*
 * Attaching takes a stop, and while a thread is traced even a signal that it ignores wakes it. The
 * kernel resumes most waits after either. Those that fail with EINTR instead, as epoll_wait does,
 * are made to start again, and are ended at their first deadline. At the entry of any other call
 * that could be spoilt, the thread is let go.
 */
#include "follow/followed.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "model/signals.h"
#include "os/proc.h"
#include "sample/thread.h"

#define GLANCE (20 * MILLISECOND)   /* between checks of a thread that is waited for */
#define LATENESS (60 * MILLISECOND) /* the most that following may add to a timeout */
#define SHORT_REST SECOND
#define LONG_REST (5 * SECOND)

/* A thread that makes over 500 calls a second, and 200 more, is working. */
#define CALL_COST (2 * MILLISECOND)
#define CONTACT_COST (CALL_COST / 8)
#define BUSY_LIMIT (400 * MILLISECOND)

/* On a busy machine it cannot, since stops are slow. So the time between its calls counts too. */
#define GAP_WEIGHT 4
#define LONGEST_GAP (50 * MILLISECOND)

#define MAX_CONTACTS 4096

bool followed_is_needed(const struct followed *followed)
{
    return followed->order.is_wanted || followed->order.is_exposed || followed->is_late;
}

bool followed_needs_rest(const struct followed *followed)
{
    return followed->state == FOLLOWED_UNSAFE ||
           (followed_is_traced(followed) && followed->retry_at > duration_now() + GLANCE);
}

static bool needs_shelter(const struct followed *followed)
{
    return followed->has_traced_addressee && followed->facts.risk == RISK_EINTR;
}

void followed_forget(struct followed *followed, duration rest)
{
    duration now = duration_now();

    followed->retry_at = MAX(followed->retry_at, now + rest);
    followed->state = followed->retry_at > now + GLANCE ? FOLLOWED_UNSAFE : FOLLOWED_NEW;
    followed->log.followed_since = followed->counted_at = 0;
    followed->is_late = followed->is_restarting = false;
}

static void note_errand(struct followed *followed, const char *errand)
{
    if (!*errand || !followed->order.is_wanted)
        return;
    snprintf(followed->log.errand, sizeof followed->log.errand, "%s", errand);
    followed->log.sought = followed->facts.sought;
    followed->order.is_wanted = false;
}

static void note_contact(struct followed *followed, const struct contact *contact)
{
    contact_vec *contacts = &followed->log.contacts;

    if (!followed->order.is_wanted)
        return;
    VEC_EACH (known, contacts) {
        if (contact_is_same(known, contact))
            return;
    }
    if (contacts->count < MAX_CONTACTS)
        VEC_PUSH(contacts, *contact);
    else
        followed->log.followed_since = duration_now();
}

static void examine(struct followed *followed, struct clerk *clerk)
{
    struct call_facts *facts = &followed->facts;

    *facts = clerk_examine(clerk, followed->order.pid, followed->order.tid, &followed->call);
    note_errand(followed, facts->errand);
    VEC_EACH (contact, &facts->contacts) {
        note_contact(followed, contact);
        followed->busy_until += CONTACT_COST;
    }
    VEC_FREE(&facts->contacts);
}

static void start_clock(struct followed *followed)
{
    const struct call_facts *facts = &followed->facts;
    bool is_timed = facts->risk == RISK_EINTR && facts->timeout < DURATION_MAX;

    followed->due_at = is_timed ? duration_now() + facts->timeout : 0;
    followed->is_late = false;
}

/* Nothing tells how long a wait has lasted, so one whose timeout would begin again must be new. */
static bool may_attach(const struct followed *followed, duration age)
{
    const struct call_facts *facts = &followed->facts;

    return facts->risk == RISK_NONE || facts->timeout >= DURATION_MAX ||
           MIN(facts->timeout, age) <= LATENESS;
}

static bool read_sleep(struct followed *followed, int tasks)
{
    const struct follow_order *order = &followed->order;
    struct proc_stat stat;

    if (!proc_read_stat(order->pid, order->tid, &stat) || stat.start_time != order->start_time ||
        stat.is_32_bit || (stat.state != 'S' && stat.state != 'R' && stat.state != 'D')) {
        followed_forget(followed, LONG_REST);
        return false;
    }
    followed->call = thread_read_call(tasks, order->tid);
    if (followed->call.status == CALL_REFUSED)
        followed_forget(followed, HOUR); /* Yama logs each refusal */
    return stat.state == 'S' && followed->call.status == CALL_BLOCKED;
}

static duration attach(struct followed *followed, int tasks)
{
    pid_t tid = followed->order.tid;
    const struct counters *counters = &followed->counters;

    if (!thread_is_still(tasks, tid, counters))
        return GLANCE;
    if (!tracee_seize(tid, TRACEE_CALLS)) {
        followed_forget(followed, MINUTE);
        return MINUTE;
    }
    tracee_interrupt(tid);
    followed->state = FOLLOWED_STOPPING;
    followed->log.followed_since = duration_now();
    followed->log.moved_at = thread_counters_are_same(counters, &followed->order.counters)
                                 ? 0
                                 : followed->log.followed_since;
    start_clock(followed);
    return DURATION_MAX;
}

static duration approach(struct followed *followed, struct clerk *clerk)
{
    AUTO_CLOSE int tasks = thread_open_tasks(followed->order.pid);
    struct counters before = followed->counters;
    duration since = followed->counted_at;

    followed->counted_at = duration_now();
    followed->retry_at = followed->counted_at + GLANCE;
    thread_read_counters(tasks, followed->order.tid, &followed->counters);
    if (since && thread_counters_are_same(&before, &followed->counters) &&
        followed->call.status == CALL_BLOCKED && !may_attach(followed, DURATION_MAX))
        return GLANCE;
    if (!read_sleep(followed, tasks)) {
        followed->call.status = CALL_RUNNING;
        return GLANCE;
    }

    examine(followed, clerk);
    if (followed->facts.risk > RISK_EINTR) {
        followed_forget(followed, SHORT_REST);
    } else if (followed->facts.risk == RISK_NONE && !followed->order.is_wanted) {
        followed_forget(followed, SHORT_REST);
        followed->state = FOLLOWED_SAFE;
    } else if (followed_is_needed(followed) && may_attach(followed, duration_now() - since)) {
        return attach(followed, tasks);
    }
    return GLANCE;
}

static bool is_asleep(const struct followed *followed)
{
    struct proc_stat stat;

    return proc_read_stat(followed->order.pid, followed->order.tid, &stat) && stat.state == 'S';
}

static duration keep_deadline(struct followed *followed)
{
    duration now = duration_now();

    if (followed->is_late && now >= followed->due_at)
        tracee_interrupt(followed->order.tid);
    else if (followed->is_late)
        return followed->due_at - now;
    if (followed->facts.risk != RISK_IF_BLOCKED)
        return DURATION_MAX;
    if (now - followed->entered_at >= GLANCE && is_asleep(followed)) {
        followed->retry_at = now + LONG_REST;
        return FOLLOWED_IS_AT_RISK;
    }
    return GLANCE;
}

duration followed_tend(struct followed *followed, struct clerk *clerk)
{
    duration rest = followed->retry_at - duration_now();

    if (followed->state == FOLLOWED_IN_CALL)
        return keep_deadline(followed);
    if (followed_is_traced(followed) || !followed_is_needed(followed))
        return DURATION_MAX;
    return rest > 0 ? rest : approach(followed, clerk);
}

/*
 * The tracer's exit wakes a thread that is stopped, and cannot mend a call that has just failed. So
 * a thread is left to it only in a call, and only if a stop would do more harm.
 */
static bool may_be_left(const struct followed *followed, duration by)
{
    if (followed->facts.risk == RISK_EINTR)
        return followed->due_at >= by && !followed->is_late && is_asleep(followed);
    return followed->facts.risk != RISK_NONE || !followed->order.is_addressee;
}

bool followed_release(struct followed *followed, duration by)
{
    bool is_in_call = followed->state == FOLLOWED_IN_CALL;

    followed->order.is_wanted = followed->order.is_exposed = false;
    if (!followed_is_traced(followed) || (is_in_call && may_be_left(followed, by)))
        return true;
    if (needs_shelter(followed))
        return false;
    if (followed->is_late && followed->due_at >= by) {
        followed->due_at = 0;
        followed->is_late = false;
    }
    if (is_in_call ? !followed->due_at || (followed->is_late && duration_now() >= followed->due_at)
                   : followed->state == FOLLOWED_RUNNING && !followed->is_late)
        tracee_interrupt(followed->order.tid);
    return false;
}

static bool is_same_call(const struct call *now, const struct call *before)
{
    return now->sp == before->sp && now->pc == before->pc &&
           memcmp(now->args, before->args, sizeof now->args) == 0 &&
           (now->number == before->number || now->number == SYS_restart_syscall);
}

/* These are resumed with the time that was left, so that each stop makes them later. */
static bool loses_time(long number)
{
    return number == ARCH_OLD_CALL(select) || number == SYS_pselect6 || number == SYS_ppoll;
}

/* False if it must not be traced through this call. */
static bool enter(struct followed *followed, struct clerk *clerk)
{
    struct call call = arch_entered_call(&followed->user);
    bool is_new = !followed->is_restarting || !is_same_call(&call, &followed->call);
    duration now = duration_now();

    followed->state = FOLLOWED_IN_CALL;
    followed->is_restarting = false;
    followed->lost =
        is_new || !loses_time(call.number) ? 0 : followed->lost + now - followed->left_at;
    followed->entered_at = now;
    followed->busy_until = MAX(followed->busy_until, now) + CALL_COST;
    if (is_new) {
        followed->call = call;
        followed->busy_until += GAP_WEIGHT * MIN(now - followed->left_at, LONGEST_GAP);
        followed->log.moved_at = now;
        note_contact(followed, &(struct contact){ followed->order.tid, .kind = CONTACT_MEMORY });
        examine(followed, clerk);
        start_clock(followed);
    }
    if (followed->busy_until - now > BUSY_LIMIT || followed->lost > LATENESS)
        followed->retry_at = now + LONG_REST;
    if (followed->facts.risk == RISK_ALWAYS)
        note_errand(followed, "makes a call that cannot be followed");
    return followed->facts.risk != RISK_ALWAYS;
}

static void leave(struct followed *followed)
{
    int64_t result = arch_call_result(&followed->user);

    if (result == -EINTR && followed->facts.risk == RISK_EINTR) {
        bool is_due = followed->is_late && duration_now() >= followed->due_at;

        result = is_due ? followed->facts.timeout_result : -ARCH_RESTART_UNLESS_HANDLED;
        arch_end_call(&followed->user, &followed->call, result);
        tracee_write_registers(followed->order.tid, &followed->user);
    }
    followed->state = FOLLOWED_RUNNING;
    followed->left_at = duration_now();
    followed->is_restarting = result >= -ARCH_LAST_RESTART && result <= -ARCH_FIRST_RESTART;
    followed->is_late = followed->is_restarting && followed->due_at;
    if (followed->is_restarting) {
        followed->log.stops++; /* it will fall asleep once more */
        return;
    }
    followed->log.moved_at = followed->left_at;
    if (result < 0 && result != -EINTR)
        note_errand(followed, followed->facts.failure);
}

static void take_first_stop(struct followed *followed)
{
    bool has_failed = arch_restart_failed_call(&followed->user, &followed->call);

    if (has_failed)
        tracee_write_registers(followed->order.tid, &followed->user);
    followed->state = FOLLOWED_RUNNING;
    followed->left_at = duration_now();
    followed->lost = 0;
    followed->is_restarting = has_failed || followed->facts.risk != RISK_EINTR;
    followed->log.stops++;
}

static bool is_caught(const struct tracee_stop *stop)
{
    return stop->signal && proc_status_number(stop->tid, "SigCgt:", 16) & SIGNAL_BIT(stop->signal);
}

/* Job control, or a handler, makes such a call fail whether or not it is traced. */
static void cancel_restart(struct followed *followed, const struct tracee_stop *stop)
{
    if (followed->is_restarting && followed->facts.risk == RISK_EINTR &&
        arch_from_ptrace(&followed->user).value[ARCH_SP] == followed->call.sp &&
        (stop->event == TRACEE_SUSPENDED || is_caught(stop))) {
        arch_end_call(&followed->user, &followed->call, -EINTR);
        tracee_write_registers(stop->tid, &followed->user);
        followed->is_restarting = followed->is_late = false;
    }
}

/* False if it is to be let go. */
static bool take_stop(struct followed *followed, struct clerk *clerk,
                      const struct tracee_stop *stop)
{
    if (!tracee_read_registers(stop->tid, &followed->user))
        return false;
    if (followed->state == FOLLOWED_STOPPING)
        take_first_stop(followed);
    if (stop->event != TRACEE_CALLING)
        cancel_restart(followed, stop);
    else if (followed->state == FOLLOWED_IN_CALL)
        leave(followed);
    else
        return enter(followed, clerk);
    return stop->event != TRACEE_SUSPENDED;
}

/*
 * Detaching wakes a thread as a signal does, which would spoil the call that it is about to make.
 * So it makes a harmless one first, at whose exit it is wound back.
 */
static bool put_off_call(struct followed *followed)
{
    if (followed->state != FOLLOWED_IN_CALL || followed->facts.risk == RISK_NONE ||
        followed->call.number == CALL_UNKNOWN)
        return false;
    followed->state = FOLLOWED_LEAVING;
    return tracee_replace_call(followed->order.tid, SYS_getpid);
}

static bool is_to_stay(const struct followed *followed)
{
    return followed->is_late || needs_shelter(followed) ||
           (followed_is_needed(followed) && !followed_needs_rest(followed));
}

void followed_handle(struct followed *followed, struct clerk *clerk, const struct tracee_stop *stop)
{
    followed->log.stops++;
    followed->log.stopped_at = duration_now();
    if (stop->event == TRACEE_ENDED) {
        tracee_collect(stop);
        followed_forget(followed, LONG_REST);
        return;
    }

    if (followed->state == FOLLOWED_LEAVING) {
        arch_wind_back(&followed->user);
        tracee_write_registers(stop->tid, &followed->user);
    } else {
        bool may_go_on = take_stop(followed, clerk, stop);

        if (!may_go_on && !*followed->facts.errand)
            followed->retry_at = duration_now() + LONG_REST;
        if ((may_go_on && is_to_stay(followed)) || put_off_call(followed)) {
            tracee_step(stop);
            return;
        }
    }
    tracee_detach(stop);
    followed_forget(followed, 0);
}
