/*
 * TCP keeps counts, which belong to a process. Other sockets keep none, but a thread that waits for
 * data is woken only by data, by its timeout or by a signal.
 */
#include "sample/traffic.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "base/alloc.h"
#include "base/text.h"
#include "model/noted.h"
#include "os/proc.h"
#include "sample/arch.h"
#include "sample/sockopt.h"
#include "sample/target.h"
#include "sample/tcp.h"

/* So that a look stays cheap: of each process, and of the job. */
#define MAX_DESCRIPTORS 1024
#define MAX_JOB_DESCRIPTORS 8192

/* A second's keep-alives among a GPU's libraries, and to a rank that keeps the store for all. */
#define KEEP_ALIVE_BYTES 8192
#define KEEP_ALIVE_BYTES_PER_RANK 256

#define TIMER_SIGNALS (SIGNAL_BIT(SIGALRM) | SIGNAL_BIT(SIGVTALRM) | SIGNAL_BIT(SIGPROF))

/* One turn of a loop may also sleep elsewhere, as for an interpreter's lock. */
#define SLEEPS_PER_TIMEOUT 4
#define TIMEOUTS_PER_COUNT 4

enum timeout_place {
    TIMEOUT_NOWHERE,
    TIMEOUT_RECEIVING,    /* the argument is a descriptor, which may have SO_RCVTIMEO */
    TIMEOUT_SENDING,      /* the same with SO_SNDTIMEO */
    TIMEOUT_MILLISECONDS, /* the argument; negative for none */
    TIMEOUT_IN_MEMORY,    /* the argument is its address, or NULL for none */
};

/* The calls that wait for data, or for room for it. One with two timeouts has two rows. */
static const struct data_call {
    long number;
    enum timeout_place place;
    unsigned argument;
} data_calls[] = {
    { SYS_recvfrom, TIMEOUT_RECEIVING, 0 },
    { SYS_recvmsg, TIMEOUT_RECEIVING, 0 },
    { SYS_recvmmsg, TIMEOUT_RECEIVING, 0 },
    { SYS_sendto, TIMEOUT_SENDING, 0 },
    { SYS_sendmsg, TIMEOUT_SENDING, 0 },
    { SYS_sendmmsg, TIMEOUT_SENDING, 0 },
    { SYS_splice, TIMEOUT_RECEIVING, 0 },
    { SYS_splice, TIMEOUT_SENDING, 2 },
    { SYS_tee, TIMEOUT_NOWHERE, 0 },
    { SYS_vmsplice, TIMEOUT_NOWHERE, 0 },
    { SYS_msgrcv, TIMEOUT_NOWHERE, 0 },
    { SYS_msgsnd, TIMEOUT_NOWHERE, 0 },
    { SYS_mq_timedreceive, TIMEOUT_IN_MEMORY, 4 },
    { SYS_mq_timedsend, TIMEOUT_IN_MEMORY, 4 },
    { ARCH_OLD_CALL(poll), TIMEOUT_MILLISECONDS, 2 },
    { ARCH_OLD_CALL(epoll_wait), TIMEOUT_MILLISECONDS, 3 },
    { SYS_epoll_pwait, TIMEOUT_MILLISECONDS, 3 },
    { ARCH_OLD_CALL(select), TIMEOUT_IN_MEMORY, 4 },
    { SYS_pselect6, TIMEOUT_IN_MEMORY, 4 },
    { SYS_ppoll, TIMEOUT_IN_MEMORY, 2 },
};

static bool is_in_call(const struct thread *thread, const struct data_call *call)
{
    return thread->sample.call.status == CALL_BLOCKED && thread->sample.call.number == call->number;
}

static bool waits_for_data(const struct thread *thread)
{
    ARRAY_EACH (call, data_calls) {
        if (is_in_call(thread, call))
            return true;
    }
    return false;
}

/* Where the two cannot be told apart, it is better to take a timeout for data than the reverse. */
static duration read_socket_timeout(pid_t pid, uint64_t fd, enum socket_timeout which)
{
    duration timeout = sockopt_timeout(pid, (int)fd, which);
    return timeout == SOCKOPT_UNKNOWN || timeout == 0 ? DURATION_MAX : timeout;
}

static duration read_one_timeout(pid_t pid, const struct data_call *call, uint64_t argument)
{
    switch (call->place) {
    case TIMEOUT_RECEIVING:
        return read_socket_timeout(pid, argument, TIMEOUT_RECEIVE);
    case TIMEOUT_SENDING:
        return read_socket_timeout(pid, argument, TIMEOUT_SEND);
    case TIMEOUT_MILLISECONDS:
        return (int)argument < 0 ? DURATION_MAX : (int)argument * MILLISECOND;
    case TIMEOUT_IN_MEMORY:
        return argument ? 0 : DURATION_MAX;
    case TIMEOUT_NOWHERE:
        break;
    }
    return DURATION_MAX;
}

/* DURATION_MAX if the thread's call has none, and 0 if it cannot be read. */
static duration read_timeout(pid_t pid, const struct thread *thread)
{
    duration shortest = DURATION_MAX;

    ARRAY_EACH (call, data_calls) {
        if (is_in_call(thread, call)) {
            duration timeout =
                read_one_timeout(pid, call, thread->sample.call.args[call->argument]);
            shortest = MIN(shortest, timeout);
        }
    }
    return shortest;
}

/* Of a thread that has run, and is back in the same wait: whether nothing else explains that. */
static bool was_woken_by_data(pid_t pid, struct thread *thread, duration now)
{
    struct thread_sample *sample = &thread->sample;
    duration timeout = read_timeout(pid, thread), elapsed = now - sample->sleeps_counted_at;
    char status[8192];

    if (timeout == 0 ||
        proc_read(AT_FDCWD, status, sizeof status, "/proc/%d/task/%d/status", pid, thread->tid) <=
            0 ||
        (proc_number(status, "SigCgt:", 16) & TIMER_SIGNALS))
        return false;
    if (timeout == DURATION_MAX)
        return true;

    uint64_t sleeps =
        sample->sleeps_with_stops ?: proc_number(status, "voluntary_ctxt_switches:", 10);
    duration timeouts = elapsed / timeout;
    bool is_too_often =
        sample->sleeps && sleeps > sample->sleeps + SLEEPS_PER_TIMEOUT * (uint64_t)(timeouts + 1);

    if (!sample->sleeps || is_too_often || timeouts >= TIMEOUTS_PER_COUNT) {
        sample->sleeps = sleeps;
        sample->sleeps_counted_at = now;
    }
    return is_too_often;
}

static uint64_t count_tcp_bytes(const struct process *process, struct tcp_totals *totals,
                                size_t *descriptors)
{
    pid_t tid = process->sample.live_tid;
    AUTO_VEC pid_vec fds = { 0 };
    uint64_t bytes = 0;

    proc_list(AT_FDCWD, &fds, "/proc/%d/fd", tid);
    fds.count = MIN(fds.count, MAX_DESCRIPTORS);
    *descriptors += fds.count;
    VEC_EACH (fd, &fds) {
        uint64_t inode = proc_socket_inode(tid, *fd);

        bytes += inode ? tcp_totals_find(totals, inode).bytes : 0;
    }
    return bytes;
}

/* A process that computes is working anyway. Its sockets are read again once it comes to rest. */
static bool is_worth_counting(const struct process *process)
{
    bool ran = false;

    VEC_EACH (thread, &process->threads) {
        if (thread->sample.state == 'R' && thread->history.was_runnable && !process->may_spin)
            return false;
        ran |= thread->sample.ran;
    }
    return ran;
}

/* Any thread that ran may have moved the data, unless a library's heartbeat explains it. */
static void credit_threads(struct process *process)
{
    bool may_be_heartbeat = false;

    VEC_EACH (thread, &process->threads)
        may_be_heartbeat |=
            thread->sample.ran && (thread_is_launcher(thread) ||
                                   (thread_role(thread) == ROLE_SERVICE && waits_for_data(thread)));
    VEC_EACH (thread, &process->threads)
        thread->sample.progressed |=
            thread->sample.ran && (!may_be_heartbeat || thread_spins(thread));
}

/* Itself, or the parent that forked it, as for a DataLoader, and whose sockets it has; or NULL. */
static const struct process *find_device_user(const struct snapshot *snapshot,
                                              const struct process *process)
{
    const struct process *parent = snapshot_process(snapshot, process->ppid);

    if (process->devices.is_open)
        return process;
    return parent && parent->devices.is_open && parent->program == process->program ? parent : NULL;
}

static bool has_keep_alives(const struct process *user)
{
    return user && (user->communicators.count > 0 || user->world_size > 0);
}

/* The data of a process with a GPU are moved for whoever awaits the GPU. */
static void credit_beyond_keep_alives(struct process *process, int ranks, duration elapsed)
{
    uint64_t rate = KEEP_ALIVE_BYTES + (uint64_t)ranks * KEEP_ALIVE_BYTES_PER_RANK;

    if (process->sample.new_tcp_bytes / (uint64_t)(1 + elapsed / SECOND) <= rate)
        return;
    VEC_EACH (thread, &process->threads)
        thread->sample.progressed |= thread->sample.ran || thread->wait.kind == WAIT_DEVICE;
}

void traffic_sample(struct snapshot *snapshot)
{
    AUTO(tcp_totals_clear) struct tcp_totals totals = { 0 };
    const struct job_history *job = &snapshot->history;
    size_t descriptors = 0;

    VEC_EACH (process, &snapshot->processes) {
        if (!is_worth_counting(process))
            continue;
        if (descriptors > MAX_JOB_DESCRIPTORS) {
            credit_threads(process);
            continue;
        }

        const struct process *user = find_device_user(snapshot, process);
        uint64_t bytes = count_tcp_bytes(process, &totals, &descriptors);
        process->sample.new_tcp_bytes = bytes - MIN(bytes, process->sample.tcp_bytes);
        if (user)
            credit_beyond_keep_alives(process, user->world_size, MAX(job->now - job->looked_at, 0));
        if (!has_keep_alives(user) && bytes != process->sample.tcp_bytes)
            credit_threads(process);
        process->sample.tcp_bytes = bytes;

        VEC_EACH (thread, &process->threads) {
            struct thread_sample *sample = &thread->sample;

            if (sample->progressed)
                sample->sleeps = 0;
            else if (sample->ran && !thread_spins(thread) && waits_for_data(thread))
                sample->progressed = was_woken_by_data(process->pid, thread, snapshot->history.now);
        }
    }
}
