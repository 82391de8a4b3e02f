#include "judge/work.h"

#include <sys/param.h>

#include "base/hash.h"
#include "model/noted.h"

/* Over less than this, one timer tick of an idle runtime would look like work. */
#define CPU_WINDOW SECOND
#define BUSY_SHARE 100 /* a thread works if it uses more than one part in this of a CPU */
#define BURST_TOTAL (50 * MILLISECOND)
#define BURST_RUN (250 * MICROSECOND) /* more than a timer takes to wake; less than a busy turn */
#define SPINNING_SHARE 20             /* one that yields gets little of the CPU, but many turns */
#define FEW_TURNS 5

/* An idle dask worker uses up to a tenth of a CPU, and reads tens of kilobytes a second of /proc.
 */
#define TICKS_SHARE 5 /* a process that only ticks uses less than one part in this of a CPU */
#define TICKS_BURST (300 * MILLISECOND)
#define COST_OF_A_BYTE MICROSECOND
#define MAX_BYTES (UINT64_C(1) << 40)

/* A progress bar or a log may take so much. More is the work itself. */
#define CLOCK_SHARE 20
#define CLOCK_BURST (200 * MILLISECOND)
#define CLOCK_COST_OF_A_BYTE (6 * MICROSECOND)

#define LINE_BYTES 5120 /* a line, and the page that it dirties */
#define LINE_BYTES_PER_SECOND 1024

/* On a busy machine, one spell of work is cut into as many runs as ticks would take. */
static uint64_t count_wakes(const struct thread *thread)
{
    uint64_t runs = thread->sample.counters.runs - thread->history.window.runs;

    return runs - MIN(runs, thread->sample.preemptions - thread->history.window_preemptions);
}

/* One that ticks waits for a CPU too, but gets its turns, and needs only a moment of each. */
static bool is_starved(const struct thread *thread, duration elapsed)
{
    const struct counters *counters = &thread->sample.counters, *before = &thread->history.window;
    duration used = counters->on_cpu - before->on_cpu;
    uint64_t runs = counters->runs - before->runs;
    bool runnable = thread->sample.state == 'R';

    /* Spinning is no work; but one that hardly gets to spin cannot be seen to be stuck, either. */
    if (thread_spins(thread))
        return runnable && elapsed >= CPU_WINDOW && used < elapsed / SPINNING_SHARE &&
               runs < FEW_TURNS;
    if (runnable && thread->history.was_runnable && !thread->sample.ran)
        return !thread->sample.served_hangdog;
    return counters->queued - before->queued > MAX(elapsed, CPU_WINDOW) / 2 &&
           (runs < FEW_TURNS || (uint64_t)used / BURST_RUN >= runs);
}

bool work_by_cpu(struct thread *thread, duration now)
{
    const struct counters *counters = &thread->sample.counters;
    struct thread_history *history = &thread->history;

    /* What following has made it do is not its own doing. */
    history->window.runs = MIN(history->window.runs + thread->sample.stops, counters->runs);
    history->window.on_cpu =
        MIN(history->window.on_cpu + thread->sample.stops * STOP_COST, counters->on_cpu);

    duration elapsed = now - history->window_start;
    duration used = counters->on_cpu - history->window.on_cpu;
    duration queued = counters->queued - history->window.queued;
    bool worked = used > MAX(elapsed - queued, CPU_WINDOW) / BUSY_SHARE;

    /* Between looks that are minutes apart, a spell of real work can be a small share. */
    worked |= used > BURST_TOTAL && (uint64_t)used / BURST_RUN > count_wakes(thread);
    worked &= !thread_spins(thread) && (!thread->sample.served_hangdog || thread->sample.ran);

    /* Until a window is over, one that was starved in the last is taken to be so still. */
    history->is_starved =
        is_starved(thread, elapsed) ||
        (history->is_starved && elapsed < CPU_WINDOW && thread->sample.state == 'R');
    if (worked || elapsed >= CPU_WINDOW || thread->sample.served_hangdog) {
        history->window_start = now;
        history->window = *counters;
        history->window_preemptions = thread->sample.preemptions;
    }
    history->was_runnable = thread->sample.state == 'R';
    return worked;
}

/* It changes when a thread that spins gets out of its wait. Ranks may poll shared memory. */
static uint64_t mark_spin(const struct process *process, const struct thread *thread)
{
    return thread_disregards(thread, DISREGARD(CPU))
               ? hash_number(HASH_START, process->shared_memory_hash)
               : thread->sample.spin_mark;
}

bool work_by_steps(const struct process *process, struct thread *thread)
{
    struct thread_history *history = &thread->history;
    uint64_t spin_mark = mark_spin(process, thread), backlog = thread->wait.backlog;
    bool has_returned = spin_mark != history->spin_mark;
    bool is_served = backlog && history->backlog && backlog != history->backlog;

    history->spin_mark = spin_mark;
    history->backlog = backlog ?: history->backlog;

    /* One that only wakes to wait again may have to page its code back in. */
    unsigned excuses = DISREGARD(BYTES) | (thread->sample.only_paged ? DISREGARD(DEADLINE) : 0);
    return (thread->sample.progressed && !thread_disregards(thread, excuses)) || has_returned ||
           is_served;
}

bool work_is_over_a_line(const struct thread *thread, duration elapsed)
{
    return thread->sample.bytes > LINE_BYTES + (uint64_t)(elapsed / SECOND) * LINE_BYTES_PER_SECOND;
}

/* Work fills `load`, and time drains it as fast as ticks could fill it. */
bool work_is_over_ticks(struct process *process, duration elapsed)
{
    duration *load = &process->history.load;
    uint64_t bytes = process->sample.new_tcp_bytes;

    VEC_EACH (thread, &process->threads) {
        *load += thread_spins(thread) ? 0 : thread->sample.spent;
        bytes += thread->sample.bytes;
    }
    *load += (duration)MIN(bytes, MAX_BYTES) * COST_OF_A_BYTE;
    *load = MAX(*load - elapsed / TICKS_SHARE, 0);
    if (*load <= TICKS_BURST)
        return false;
    *load = TICKS_BURST / 2;
    return true;
}

duration work_cost_of_turns(const struct process *process, const struct thread *thread)
{
    uint64_t bytes =
        thread->sample.bytes + (thread->sample.ran ? process->sample.new_tcp_bytes : 0);

    return thread->sample.spent + (duration)MIN(bytes, MAX_BYTES) * CLOCK_COST_OF_A_BYTE;
}

bool work_is_over_a_clock(const struct thread *thread)
{
    return thread->history.followed_cost > CLOCK_BURST + thread->history.followed_for / CLOCK_SHARE;
}
