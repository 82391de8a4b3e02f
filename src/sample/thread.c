#include "sample/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "model/fields.h"
#include "model/noted.h"
#include "os/proc.h"
#include "os/syscalls.h"
#include "sample/arch.h"

/* A stop gives a sleeping thread two runs; on a busy machine it may be preempted in each. */
#define RUNS_OF_A_STOP 4
#define TURN_LIMIT (20 * MILLISECOND)
#define TURN_PAUSE (200 * MICROSECOND)
#define BOOKKEEPING_PAGES 8
#define BLOCK_BYTES 4096
#define TICKS_TO_COMPARE 8
#define SPELL_OF_WORK (10 * MILLISECOND) /* far more than a stop or a tick takes */

int thread_open_tasks(pid_t pid)
{
    char path[32];

    snprintf(path, sizeof path, "/proc/%d/task", pid);
    return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static bool read_stat(int tasks, pid_t tid, struct proc_stat *stat)
{
    char text[1024];
    return proc_read(tasks, text, sizeof text, "%d/stat", tid) > 0 && proc_parse_stat(text, stat);
}

/* For kernels that keep no scheduler statistics. */
static bool read_coarse_counters(int tasks, pid_t tid, struct counters *counters)
{
    char status[8192];
    struct proc_stat stat;

    if (!read_stat(tasks, tid, &stat) ||
        proc_read(tasks, status, sizeof status, "%d/status", tid) <= 0)
        return false;
    *counters = (struct counters){
        .on_cpu = (duration)(stat.user_ticks + stat.system_ticks) * (SECOND / sysconf(_SC_CLK_TCK)),
        .runs = proc_number(status, "voluntary_ctxt_switches:", 10) +
                proc_number(status, "nonvoluntary_ctxt_switches:", 10),
    };
    return true;
}

bool thread_parse_counters(const char *text, struct counters *counters)
{
    char *at;

    counters->on_cpu = strtoll(text, &at, 10);
    counters->queued = strtoll(at, &at, 10);
    counters->runs = strtoull(at, &at, 10);
    return counters->runs > 0;
}

bool thread_read_counters(int tasks, pid_t tid, struct counters *counters)
{
    char text[96];

    proc_read(tasks, text, sizeof text, "%d/schedstat", tid);
    return thread_parse_counters(text, counters) || read_coarse_counters(tasks, tid, counters);
}

bool thread_counters_are_same(const struct counters *a, const struct counters *b)
{
    return a->runs == b->runs && a->on_cpu == b->on_cpu;
}

bool thread_is_still(int tasks, pid_t tid, const struct counters *counters)
{
    struct counters now;
    return thread_read_counters(tasks, tid, &now) && thread_counters_are_same(&now, counters);
}

struct call thread_parse_call(const char *text)
{
    struct call call = { .status = CALL_RUNNING, .number = CALL_UNKNOWN };
    char *at;
    long number = strtol(text, &at, 10);

    if (at == text)
        return call;
    for (size_t i = 0; number >= 0 && i < ARRAY_COUNT(call.args); i++)
        call.args[i] = strtoull(at, &at, 16);
    call.sp = strtoull(at, &at, 16);
    call.pc = strtoull(at, &at, 16);
    call.status = call.pc == 0 ? CALL_GONE : number < 0 ? CALL_FAULTED : CALL_BLOCKED;

    /* A 32-bit process numbers its calls differently. No 64-bit one has both below 4 GiB. */
    if (number >= 0 && (call.sp > UINT32_MAX || call.pc > UINT32_MAX))
        call.number = arch_call_number(number, call.args);
    return call;
}

struct call thread_read_call(int tasks, pid_t tid)
{
    char text[256];

    if (proc_read(tasks, text, sizeof text, "%d/syscall", tid) > 0)
        return thread_parse_call(text);
    return (struct call){
        .status = errno == EPERM || errno == EACCES ? CALL_REFUSED : CALL_GONE,
        .number = CALL_UNKNOWN,
    };
}

/* Since glibc 2.41 most calls are made from one place, so the pc and sp alone identify none. */
static bool could_resume(const struct call *call, const struct call *earlier)
{
    long number = earlier->number;

    return (number == SYS_futex || number == ARCH_OLD_CALL(poll) || number == SYS_nanosleep ||
            number == SYS_clock_nanosleep) &&
           call->sp == earlier->sp && call->pc == earlier->pc && call->args[0] == earlier->args[0];
}

/* After any stop, four calls resume as restart_syscall, with their arguments unchanged. */
static long restarted_number(const struct thread_sample *sample, const char *wchan)
{
    if (strstr(wchan, "futex"))
        return SYS_futex;
    if (strstr(wchan, "poll"))
        return ARCH_OLD_CALL(poll);
    if (!*wchan || strcmp(wchan, "0") == 0 || sample->state == 'T' || sample->state == 't')
        return could_resume(&sample->call, &sample->last_wait) ? sample->last_wait.number
                                                               : CALL_UNKNOWN;

    /* wchan skips all of a resumed sleep's functions. Its first argument is a clock, or a time. */
    return (int64_t)sample->call.args[0] < getpagesize() ? SYS_clock_nanosleep : SYS_nanosleep;
}

static bool is_fork(long number)
{
    return number == ARCH_OLD_CALL(vfork) || number == SYS_clone || number == SYS_clone3;
}

void thread_locate_sleep(int tasks, pid_t tid, struct thread_sample *sample)
{
    long number = sample->call.number;
    char wchan[128] = "";

    if (number != SYS_futex && number != SYS_clock_nanosleep && number != SYS_wait4)
        proc_read(tasks, wchan, sizeof wchan, "%d/wchan", tid);
    if (number == SYS_restart_syscall)
        sample->call.number = restarted_number(sample, wchan);

    sample->awaits_request = text_matches(wchan, "fuse_dev_do_read*");

    /* A request to a FUSE daemon sleeps interruptibly, and the parent of a vfork does not. */
    sample->in_filesystem = text_matches(wchan, "request_wait_answer*|fuse_get_req*") ||
                            (sample->state == 'D' && !is_fork(number) && !sample->is_32_bit);
}

static bool same_wait(const struct call *a, const struct call *b)
{
    /* A condition variable alternates between two neighbouring futex words. */
    uint64_t significant = a->number == SYS_futex ? ~UINT64_C(7) : UINT64_MAX;

    /* An interpreter allocates the list of descriptors anew for each poll. */
    if (a->number == ARCH_OLD_CALL(poll) || a->number == SYS_ppoll)
        significant = 0;

    return a->number == b->number && a->sp == b->sp && a->pc == b->pc &&
           ((a->args[0] ^ b->args[0]) & significant) == 0;
}

/*
 * After each writeback, the next write to a file is charged with its page, its inode's and those of
 * any bitmaps, however short it is. Together they count as one block.
 */
static uint64_t count_stored(uint64_t stored, bool has_called)
{
    return has_called && stored <= BOOKKEEPING_PAGES * (uint64_t)getpagesize()
               ? MIN(stored, BLOCK_BYTES)
               : stored;
}

static void read_io(int tasks, pid_t tid, struct thread_sample *sample)
{
    char text[512];

    if (proc_read(tasks, text, sizeof text, "%d/io", tid) <= 0)
        return;

    /* The last two also count pages of mapped files. */
    uint64_t by_calls = proc_number(text, "rchar:", 10) + proc_number(text, "wchar:", 10);
    uint64_t bytes =
        by_calls + proc_number(text, "read_bytes:", 10) + proc_number(text, "write_bytes:", 10);
    uint64_t called = by_calls - sample->call_bytes;

    sample->only_paged =
        (sample->only_paged || (!sample->progressed && bytes != sample->io_bytes)) && !called;
    sample->call_bytes = by_calls;
    sample->progressed |= bytes != sample->io_bytes;
    sample->bytes += called + count_stored(bytes - sample->io_bytes - called, called);
    sample->io_bytes = bytes;
}

/* A runtime's thread that seldom wakes may page its code in by the megabyte, which is no data. */
static void count_io(int tasks, struct thread *thread)
{
    struct thread_sample *sample = &thread->sample;
    uint64_t bytes = sample->bytes, call_bytes = sample->call_bytes;

    read_io(tasks, thread->tid, sample);
    if (thread_role(thread) == ROLE_SERVICE)
        sample->bytes = bytes + (sample->call_bytes - call_bytes);
}

static void drop_wait_and_stack(struct thread *thread)
{
    wait_clear(&thread->wait);
    thread->stack = NULL;
    thread->gap = GAP_NONE;
    thread->in_crash_handler = false;
    thread->sample.detail = DETAIL_OUTLINE;
    thread->sample.spin_mark = 0;
}

/* Returns whether it is asleep in the call that it was last seen in. */
static bool note_position(int tasks, struct thread *thread)
{
    struct thread_sample *sample = &thread->sample;

    sample->in_filesystem = sample->awaits_request = false;
    if (sample->call.status != CALL_BLOCKED && sample->call.status != CALL_FAULTED)
        return false;
    if (sample->state == 'R')
        sample->state = 'S';
    thread_locate_sleep(tasks, thread->tid, sample);

    bool same = same_wait(&sample->call, &sample->last_wait);
    sample->last_wait = sample->call;
    /* A thread that spins in a wait makes many calls, so only its spin_mark shows progress. */
    sample->progressed |= !same && !thread_spins(thread);
    return same;
}

/* A loop around sched_yield spends much of its time in the kernel, and computing hardly any. */
static void note_yielding(struct thread_sample *sample, const struct proc_stat *stat)
{
    uint64_t user = stat->user_ticks - sample->user_ticks;
    uint64_t system = stat->system_ticks - sample->system_ticks;
    bool only_runs = sample->state == 'R' && sample->bytes == 0;

    if (only_runs && user + system < TICKS_TO_COMPARE)
        return;
    sample->may_yield = only_runs && 2 * system > user;
    sample->user_ticks = stat->user_ticks;
    sample->system_ticks = stat->system_ticks;
}

static void read_preemptions(int tasks, pid_t tid, struct thread_sample *sample)
{
    AUTO_FREE char *status = proc_slurp(tasks, NULL, "%d/status", tid);

    if (status)
        sample->preemptions = proc_number(status, "nonvoluntary_ctxt_switches:", 10);
}

/* What it has moved is left out of all that is counted from now on. */
static void pass_over_service(int tasks, pid_t tid, struct thread_sample *sample)
{
    struct thread_sample later = *sample;

    read_io(tasks, tid, &later);
    sample->io_bytes = later.io_bytes;
    sample->call_bytes = later.call_bytes;
    sample->served_hangdog = true;
}

/* A thread can do a whole turn of its own in as few runs as a stop takes. */
static bool was_only_stopped(int tasks, const struct thread *thread, const struct counters *before,
                             const struct proc_stat *stat)
{
    if (!thread->sample.was_stopped ||
        thread->sample.counters.runs - before->runs > RUNS_OF_A_STOP ||
        thread->sample.counters.on_cpu - before->on_cpu >= SPELL_OF_WORK ||
        stat->reaped_faults != thread->sample.reaped_faults)
        return false;

    struct thread_sample later = thread->sample;
    read_io(tasks, thread->tid, &later);
    return later.io_bytes == thread->sample.io_bytes;
}

static void note_run(int tasks, struct thread *thread, enum thoroughness thoroughness,
                     duration used, const struct proc_stat *stat)
{
    struct thread_sample *sample = &thread->sample;

    if (thoroughness != READ_ONCE)
        count_io(tasks, thread);
    if (thoroughness != READ_ONCE && used >= SPELL_OF_WORK)
        read_preemptions(tasks, thread->tid, sample);
    sample->reaped |= stat->reaped_faults != sample->reaped_faults;
    sample->progressed |= sample->reaped;
    sample->spent += used;
    sample->ran = sample->stale = true;
}

static bool has_debugger(pid_t tid)
{
    pid_t tracer = (pid_t)proc_status_number(tid, "TracerPid:", 10);
    AUTO_FREE char *path = alloc_format("/proc/self/task/%d", tracer);

    return tracer && access(path, F_OK) < 0;
}

/*
 * A followed thread that stands at the edge of a call is neither stopped nor waiting. Its turns
 * take longer, and must not be caught more often for that.
 */
static bool read_between_turns(int tasks, pid_t tid, struct counters *counters,
                               struct proc_stat *stat, struct call *call)
{
    for (duration deadline = duration_now() + TURN_LIMIT;; usleep(TURN_PAUSE / MICROSECOND)) {
        if (!thread_read_counters(tasks, tid, counters) || !read_stat(tasks, tid, stat))
            return false;
        *call = thread_read_call(tasks, tid);
        if (stat->state == 't' ? has_debugger(tid)
                               : stat->state != 'R' && thread_is_still(tasks, tid, counters))
            return true;
        if (duration_now() >= deadline)
            break;
    }
    *call = (struct call){ CALL_RUNNING, .number = CALL_UNKNOWN };
    stat->state = 'R';
    return true;
}

bool thread_sample(int tasks, struct thread *thread, enum thoroughness thoroughness)
{
    struct thread_sample *sample = &thread->sample;
    struct counters before = sample->counters;
    bool may_be_traced = sample->may_be_traced;
    struct proc_stat stat;
    struct call call;

    if (may_be_traced ? !read_between_turns(tasks, thread->tid, &sample->counters, &stat, &call)
                      : !thread_read_counters(tasks, thread->tid, &sample->counters))
        return false;

    bool ran = !thread_counters_are_same(&before, &sample->counters);
    if (!ran && thoroughness == READ_CHANGES && sample->call.status != CALL_RUNNING &&
        sample->state != 'R')
        return true;
    if (!may_be_traced && !read_stat(tasks, thread->tid, &stat))
        return false;
    if (stat.start_time != sample->start_time) {
        type_release(&thread_type, thread);
        *thread = (struct thread){
            .tid = thread->tid,
            .sample = { .start_time = stat.start_time,
                        .counters = sample->counters,
                        .is_new = true },
        };
    }
    memcpy(thread->name, stat.name, sizeof thread->name);
    sample->state = stat.state;
    sample->is_32_bit = stat.is_32_bit;

    /* Yama writes every refusal to the kernel's log. */
    if (may_be_traced)
        sample->call = call;
    else if (sample->call.status != CALL_REFUSED || thoroughness != READ_CHANGES)
        sample->call = thread_read_call(tasks, thread->tid);

    bool same = note_position(tasks, thread);
    if (sample->call.status == CALL_RUNNING && sample->state == 'S')
        sample->state = 'R';

    duration used = sample->counters.on_cpu - (sample->is_new ? 0 : before.on_cpu);
    if (ran && sample->is_serving && (same || sample->call.status == CALL_RUNNING)) {
        pass_over_service(tasks, thread->tid, sample);
        ran = false;
    }
    ran = ran && !(same && was_only_stopped(tasks, thread, &before, &stat));
    sample->was_stopped &= sample->call.status == CALL_RUNNING;
    if (ran)
        note_run(tasks, thread, thoroughness, used, &stat);
    sample->reaped_faults = stat.reaped_faults;
    note_yielding(sample, &stat);

    /* A thread that is seen running keeps its wait only if its runtime says that it spins there. */
    if (!same && !thread_spins(thread) && (ran || sample->call.status != CALL_REFUSED))
        drop_wait_and_stack(thread);
    if (sample->is_32_bit)
        thread->gap = GAP_FOREIGN;
    if (stat.is_kernels)
        thread->gap = GAP_KERNEL;
    return true;
}
