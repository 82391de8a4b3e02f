#include "follow/following.h"

#include <fcntl.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "follow/contacts.h"
#include "os/proc.h"

#define MAX_INSIDE 8192

static void set_errand(struct snapshot *snapshot, struct thread *thread, const char *errand)
{
    if (*errand && !thread->errand)
        thread->errand = catalog_string(snapshot->catalog, errand);
}

/* What hangdog's own stops have made a thread do is not the thread's doing. */
static void record_log(const struct following *following, struct snapshot *snapshot,
                       struct thread *thread, const struct follow_log *log)
{
    struct thread_sample *sample = &thread->sample;

    sample->was_followed = log->followed_since && log->followed_since <= following->recorded_at;
    sample->may_be_traced = true;
    sample->stops = log->stops;
    sample->spent = MAX(sample->spent - log->stops * STOP_COST, 0);
    sample->sleeps_with_stops = log->sleeps;
    sample->sleeps += sample->sleeps ? log->stops : 0;
    if (log->moved_at < following->read_at && log->stopped_at >= following->read_at &&
        !sample->progressed) {
        sample->ran = false;
        sample->spent = 0;
    }
    if (!thread->errand && *log->errand && *log->sought.path)
        thread->polled = (struct polled_file){ catalog_string(snapshot->catalog, log->sought.path),
                                               .is_claimed = log->sought.is_claimed };
    set_errand(snapshot, thread, log->errand);
}

static bool has_contact(const contact_vec *contacts, const struct contact *contact)
{
    VEC_EACH (known, contacts) {
        if (contact_is_same(known, contact))
            return true;
    }
    return false;
}

/* The first `fresh` are new. The rest were the job's own before, and may since have been closed. */
static void record_contacts(struct following *following, struct snapshot *snapshot,
                            const struct job *job, const contact_vec *contacts, size_t fresh)
{
    AUTO_FREE struct contact_result *results = contacts_examine(contacts, snapshot, job);

    /* Memory that might be polled says less than any call does. */
    for (int memory = false; memory <= true; memory++) {
        for (size_t i = 0; i < contacts->count; i++) {
            const struct contact *contact = &contacts->items[i];
            struct thread *thread = snapshot_thread(snapshot, contact->tid, NULL);

            if (!thread || (contact->kind == CONTACT_MEMORY) != memory)
                continue;
            set_errand(snapshot, thread, results[i].errand);
            if (thread->errand)
                follower_dismiss(following->follower, thread->tid);
            thread->sample.was_followed &= results[i].is_known || i >= fresh;
            if (results[i].is_known && !*results[i].errand && following->inside.count < MAX_INSIDE)
                VEC_PUSH(&following->inside, *contact);
        }
    }
}

void following_record(struct following *following, struct snapshot *snapshot, const struct job *job)
{
    if (!following->follower)
        return;

    AUTO_VEC follow_log_vec logs = follower_take_logs(following->follower, following);
    AUTO_VEC contact_vec contacts = { 0 };

    THREAD_EACH (process, thread, snapshot) {
        thread->sample.may_be_traced = thread->sample.was_followed = false;
        thread->sample.sleeps_with_stops = thread->sample.stops = 0;
    }
    VEC_EACH (log, &logs) {
        struct thread *thread = snapshot_thread(snapshot, log->tid, NULL);

        if (thread)
            record_log(following, snapshot, thread, log);
        VEC_EACH (contact, &log->contacts) {
            if (!has_contact(&following->inside, contact))
                VEC_PUSH(&contacts, *contact);
        }
        VEC_FREE(&log->contacts);
    }
    following->read_at = snapshot->history.read_at;
    following->recorded_at = duration_now();

    size_t fresh = contacts.count;
    if (snapshot->depth == DEPTH_CONFIRM) {
        VEC_EACH (contact, &following->inside)
            VEC_PUSH(&contacts, *contact);
        following->inside.count = 0;
    }
    if (contacts.count > 0)
        record_contacts(following, snapshot, job, &contacts, fresh);
}

static bool has_children(const struct process *process, const struct thread *thread)
{
    char children[2];

    return proc_read(AT_FDCWD, children, sizeof children, "/proc/%d/task/%d/children", process->pid,
                     thread->tid) > 0;
}

/* SIGCHLD is offered to the thread that forked, and any other signal to the first thread. */
static void order_process(follow_order_vec *orders, struct process *process, const pid_vec *tids)
{
    size_t first = orders->count, kept = first;
    bool has_addressee = false;

    VEC_EACH (thread, &process->threads) {
        const struct thread_sample *sample = &thread->sample;
        bool is_wanted = !thread->errand && VEC_FIND(tids, &thread->tid, proc_compare_pids);
        struct follow_order order = {
            .tid = thread->tid,
            .pid = process->pid,
            .start_time = sample->start_time,
            .counters = sample->counters,
            .is_wanted = is_wanted,
            .is_exposed = thread_is_live(thread) && sample->last_wait.status == CALL_BLOCKED &&
                          !errand_is_ruled_out(&sample->last_wait),
            .is_addressee =
                thread->tid == process->pid || (is_wanted && has_children(process, thread)),
        };

        has_addressee |= is_wanted && order.is_addressee;
        VEC_PUSH(orders, order);
    }
    for (size_t i = first; i < orders->count; i++) {
        struct follow_order order = orders->items[i];

        order.is_exposed &= has_addressee && !(order.is_wanted && order.is_addressee);
        if (order.is_wanted || order.is_exposed)
            orders->items[kept++] = order;
        process->threads.items[i - first].sample.may_be_traced |=
            order.is_wanted || order.is_exposed;
    }
    orders->count = kept;
}

void following_plan(struct following *following, struct snapshot *snapshot, const pid_vec *tids)
{
    AUTO_VEC follow_order_vec orders = { 0 };

    if (!following->follower)
        return;
    VEC_EACH (process, &snapshot->processes) {
        if (tids->count > 0)
            order_process(&orders, process, tids);
    }
    VEC_SORT(&orders, proc_compare_pids);
    follower_order(following->follower, following, &orders);
}

void following_forget(struct following *following, struct snapshot *snapshot)
{
    following->inside.count = 0;
    THREAD_EACH (process, thread, snapshot) {
        thread->errand = NULL;
        thread->polled = (struct polled_file){ 0 };
    }
}

void following_clear(struct following *following)
{
    if (following->follower) {
        follower_order(following->follower, following, &(follow_order_vec){ 0 });
        follower_let_go(following->follower);
    }
    VEC_FREE(&following->inside);
}
