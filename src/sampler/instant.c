/*
 * The instant is that of one read of the thread's `syscall`. All that could change is copied in the
 * next microseconds, and only then interpreted.
 *
 * A thread that sleeps is read in place, and its counters prove that it stayed. For one that runs a
 * trap is set, which captures it after a few more microseconds of its own time on a CPU, whenever
 * it gets those. Nothing waits for that: the capture is collected in the next round.
 */
#include "sampler/instant.h"

#include <sys/param.h>
#include <unistd.h>

#include "base/alloc.h"
#include "model/own_code.h"
#include "sample/thread.h"
#include "sampler/reading.h"

#define ATTEMPTS 4
#define COPIED_STACK 16384 /* bytes; what is further up hardly changes within microseconds */
#define PAGE 4096

#define TRAP_LIMIT (250 * MILLISECOND) /* for a starved thread to get a CPU */
#define TRAP_RETRY (10 * SECOND)
#define PROMPT (100 * MICROSECOND)       /* a trap springs this soon for a thread that has a CPU */
#define STARVED_AFTER (20 * MILLISECOND) /* a running thread's counters move at each tick */
#define STOPPABLE_FOR (2 * SECOND)
#define LEEWAY 4 /* samples by which those called queued may be ahead of the count, or behind */

static void ask(const struct subject *subject, const struct strand *strand, enum speech speech)
{
    struct wire *out = subject->bench->out;

    wire_number(out, speech, speech);
    wire_number(out, (uint64_t)subject->process->pid, INT32_MAX);
    wire_number(out, (uint64_t)strand->pulse.tid, INT32_MAX);
}

static void warn_of_gap(struct subject *subject, enum stack_gap gap)
{
    pid_t pid = subject->process->pid;

    if (gap == GAP_UNSAFE && !subject->bench->has_warned_of_stops)
        subject_warn(
            subject,
            "no stack for some samples of running threads: perf events are "
            "refused, and a stop could make a system call fail; --stop=always takes that risk");
    if (gap == GAP_FOREIGN && !subject->has_warned_of_32_bit)
        subject_warn(subject,
                     "process %d runs 32-bit code, whose waits and stacks hangdog cannot read",
                     pid);
    subject->bench->has_warned_of_stops |= gap == GAP_UNSAFE;
    subject->has_warned_of_32_bit |= gap == GAP_FOREIGN;
}

/* Once the watcher has no more room, a new stack is cut down to one frame: there are few. */
static const struct stack *fit_stack(struct bench *bench, const struct stack *stack)
{
    if (!stack || numbering_has(&bench->out->pools[POOL_STACKS], stack))
        return stack;

    size_t size = stack->count * sizeof *stack->frames;
    if (size <= bench->brief.room) {
        bench->brief.room -= size;
        return stack;
    }

    struct frame place = *(stack_find_place(stack) ?: stack->frames);
    return catalog_stack(bench->catalog, &(struct stack){ &place, 1, .truncated = true });
}

void instant_send(struct subject *subject, struct strand *strand)
{
    struct bench *bench = subject->bench;
    const struct thread *thread = subject_thread(subject, strand);
    struct sample sample = strand->sample;

    if (!strand->has_sample || strand->armed_at || sample.count == bench->rounds)
        return;
    sample.thread =
        (struct sampled_thread){ subject->process->pid, thread->tid, subject->process->name,
                                 thread_name(thread), thread->role == ROLE_SERVICE };
    sample.posture.stack = fit_stack(bench, sample.posture.stack);
    sample.end = bench->slot;
    sample.count = bench->rounds - sample.count;
    wire_number(bench->out, SPEECH_SAMPLE, SPEECH_SAMPLE);
    wire_value(bench->out, &sample_type, &sample, FROM_WORKER);
    warn_of_gap(subject, sample.posture.gap);
    strand->sample.begin = bench->slot;
    strand->sample.count = bench->rounds;
}

void instant_end(struct subject *subject, struct strand *strand)
{
    instant_settle(subject, strand, true);
    instant_send(subject, strand);
    strand->has_sample = false;
}

static void begin(struct subject *subject, struct strand *strand, struct posture posture)
{
    strand->sample = (struct sample){ .posture = posture,
                                      .begin = subject->bench->slot,
                                      .count = subject->bench->rounds };
    strand->has_sample = true;
}

static bool is_where_it_sleeps(const struct strand *strand, const struct stack *stack)
{
    const struct frame *here = stack ? stack_find_place(stack) : NULL;
    const struct frame *bed = strand->asleep.stack ? stack_find_place(strand->asleep.stack) : NULL;

    return here && bed && here->function == bed->function && here->line == bed->line;
}

/*
 * /proc does not tell a thread on a CPU from one that waits for it, and this worker may just have
 * taken its place. But it does count the time in the queue, so as many samples are called queued
 * as that accounts for. Those come first that find it where it sleeps, as it has just been woken.
 */
static enum activity share_out(const struct subject *subject, struct strand *strand,
                               const struct stack *stack)
{
    const struct bench *bench = subject->bench;
    duration interval = bench->brief.settings.interval;
    duration least = is_where_it_sleeps(strand, stack) ? -LEEWAY * interval
                     : strand->asleep.stack            ? LEEWAY * interval
                                                       : interval / 2;

    if (strand->queue_debt < least && bench->now - strand->moved_at < STARVED_AFTER)
        return ACTIVITY_RUNS;
    strand->queue_debt -= MAX(interval, bench->sighting.stop_length);
    return ACTIVITY_QUEUED;
}

/* A trap tells better: it springs late for a thread that was in the queue, or in the kernel. */
static enum activity judge_delay(struct strand *strand, duration sprung_at, duration round_ended_at)
{
    struct counters now;
    duration delay = sprung_at - MAX(strand->armed_at, round_ended_at);

    return delay > PROMPT && pulse_read_counters(&strand->pulse, &now) &&
                   now.queued - strand->counters.queued >= delay / 2
               ? ACTIVITY_QUEUED
               : ACTIVITY_RUNS;
}

void instant_settle(struct subject *subject, struct strand *strand, bool is_final)
{
    struct bench *bench = subject->bench;
    struct capture *capture = &bench->sighting.capture;
    duration sprung_at;

    if (!strand->armed_at)
        return;

    bool has_sprung = perf_trap_collect(&strand->trap, capture, &sprung_at);
    if (!has_sprung && !is_final && bench->now - strand->armed_at < TRAP_LIMIT)
        return;

    enum activity activity = has_sprung ? judge_delay(strand, sprung_at, strand->round_ended_at)
                             : pulse_is_still(&strand->pulse, &strand->counters) &&
                                     bench->now - strand->armed_at >= STARVED_AFTER
                                 ? ACTIVITY_QUEUED
                                 : ACTIVITY_RUNS;
    if (strand->pinned)
        memory_swap(subject->target.memory, strand->pinned);
    else
        memory_forget(subject->target.memory);
    strand->sample.posture =
        reading_running(subject, strand, has_sprung ? capture : NULL, strand->is_pinned);
    strand->sample.posture.activity = activity;
    strand->armed_at = 0;
}

static bool has_trap(struct subject *subject, struct strand *strand)
{
    struct bench *bench = subject->bench;
    struct link_fds fds;

    if (strand->trap.ring || bench->now < strand->trap_refused_until)
        return strand->trap.ring;
    ask(subject, strand, SPEECH_TRAP);
    link_send(bench->out);
    link_receive_order(bench->in, &fds);
    strand->is_leaving = wire_number(bench->in, 0, true);
    if (!strand->is_leaving && (fds.count != 1 || !perf_trap_map(&strand->trap, fds.items[0])))
        strand->trap_refused_until = bench->now + TRAP_RETRY;
    return strand->trap.ring;
}

/* Fills in the bench's sighting, by way of the watcher if it takes that. */
static void sight(struct subject *subject, struct strand *strand, bool may_stop)
{
    struct bench *bench = subject->bench;
    struct sighting *sighting = &bench->sighting;

    sighting->stop_length = 0;
    if (!may_stop && !subject->must_ask) {
        sighting->call = pulse_read_call(&strand->pulse);
        sighting->gap = GAP_UNSAFE;
        subject->must_ask = sighting->call.status == CALL_REFUSED;
        if (!subject->must_ask)
            return;
    }
    ask(subject, strand, SPEECH_SIGHT);
    wire_number(bench->out, may_stop, true);
    link_send(bench->out);
    link_receive(bench->in);
    protocol_wire_sighting(bench->in, sighting);
    bench->held_for += sighting->stop_length;
    subject->is_disowned |= sighting->is_disowned && sighting->call.status == CALL_REFUSED &&
                            strand->pulse.tid == subject->target.tid;
    if (sighting->hit_call)
        habits_note_hit(&strand->habits);
}

static bool is_same_place(const struct call *a, const struct call *b)
{
    return a->status == b->status && a->sp == b->sp && a->pc == b->pc && a->number == b->number;
}

static void copy_stack(struct memory *memory, uint64_t sp, uint64_t top)
{
    uint64_t size = top - sp < COPIED_STACK            ? top - sp
                    : top > sp && top - sp < (1 << 23) ? COPIED_STACK
                                                       : PAGE;

    for (uint64_t at = sp; at <= ((sp + size) | (PAGE - 1)); at += PAGE)
        memory_u64(memory, at & ~UINT64_C(7));
}

static void read_state(struct strand *strand, struct thread *thread)
{
    struct proc_stat stat;

    thread->sample.state = 'S';
    if (!pulse_read_stat(&strand->pulse, &stat))
        return;
    memcpy(thread->name, stat.name, sizeof thread->name);
    if (stat.state != 'R')
        thread->sample.state = stat.state;
}

/* These two return false if the thread went on before it could be copied. */

static bool take_asleep(struct subject *subject, struct strand *strand)
{
    const struct sighting *sighting = &subject->bench->sighting;
    struct thread *thread = subject_thread(subject, strand);

    thread->sample.call = sighting->call;
    thread->sample.counters = sighting->counters;
    thread->sample.in_filesystem = false;
    memory_forget(subject->target.memory);

    bool is_pinned = runtime_pin(&subject->inspection, thread) == PIN_FRAMES;
    copy_stack(subject->target.memory, sighting->call.sp, strand->stack_top);
    habits_note_sleep(&strand->habits, &sighting->call);
    if (!pulse_is_still(&strand->pulse, &sighting->counters)) {
        /* To try again would favour running. Without an interpreter, the place tells the stack. */
        if (is_pinned || !is_same_place(&sighting->call, &strand->sleep))
            return false;
        begin(subject, strand, strand->asleep);
        return true;
    }
    read_state(strand, thread);
    strand->sleep = sighting->call;
    strand->asleep = reading_asleep(subject, strand, is_pinned);
    begin(subject, strand, strand->asleep);
    return true;
}

/* `syscall` costs less than `stat`, where it can be had. */
static bool still_runs(const struct subject *subject, struct strand *strand)
{
    struct proc_stat stat;

    return subject->must_ask ? pulse_read_stat(&strand->pulse, &stat) && stat.state == 'R'
                             : pulse_read_call(&strand->pulse).status == CALL_RUNNING;
}

static bool take_running(struct subject *subject, struct strand *strand)
{
    struct bench *bench = subject->bench;
    const struct sighting *sighting = &bench->sighting;
    struct thread *thread = subject_thread(subject, strand);
    struct memory *memory = subject->target.memory;

    reading_note_running(thread, sighting->gap == GAP_NONE ? &sighting->capture : NULL);
    memory_forget(memory);
    if (strand->trap.ring)
        perf_trap_arm(&strand->trap);

    duration armed_at = duration_now();
    enum pin pin = runtime_pin(&subject->inspection, thread);
    strand->is_pinned = pin == PIN_FRAMES;

    /* This tries again as often as take_asleep() does, so that neither state gains by it. */
    if (strand->is_pinned && sighting->gap != GAP_NONE && !still_runs(subject, strand))
        return false;
    if (strand->trap.ring) {
        if (pin != PIN_NOTHING || strand->pinned)
            memory_swap(memory,
                        strand->pinned = strand->pinned ?: memory_new(subject->target.memory_fd));
        strand->armed_at = armed_at;
        strand->round_ended_at = 0;
        begin(subject, strand, (struct posture){ ACTIVITY_RUNS, .gap = GAP_MOVED });
        return true;
    }

    struct posture posture = reading_running(
        subject, strand, sighting->gap == GAP_NONE ? &sighting->capture : NULL, strand->is_pinned);
    posture.activity = share_out(subject, strand, posture.stack);
    if (!posture.stack && sighting->gap != GAP_NONE)
        posture.gap = strand->is_leaving ? GAP_MOVED : sighting->gap;
    begin(subject, strand, posture);
    return true;
}

/* An interpreter's frames can be had without a stop, and are the ones that matter. */
static bool may_stop(struct subject *subject, struct strand *strand)
{
    enum stop_policy policy = subject->bench->brief.settings.read.stop;

    if (strand->trap.ring || strand->is_leaving || subject->bench->now >= strand->stoppable_until ||
        policy == STOP_NEVER)
        return false;
    return policy == STOP_ALWAYS ||
           (!strand->is_pinned &&
            habits_allow_stop(&strand->habits, &strand->pulse, &strand->counters));
}

/* Whether a thread that has been found running needs something that was not made ready for it. */
static bool prepare(struct subject *subject, struct strand *strand)
{
    duration now = subject->bench->now;
    bool was_ready = strand->trap.ring || now < strand->stoppable_until;

    strand->stoppable_until = now + STOPPABLE_FOR;
    return !strand->trap.ring && (has_trap(subject, strand) || !was_ready);
}

static void take_kernels(struct subject *subject, struct strand *strand)
{
    struct proc_stat stat;

    if (pulse_read_stat(&strand->pulse, &stat))
        begin(subject, strand,
              stat.state == 'R'
                  ? (struct posture){ share_out(subject, strand, NULL), .gap = GAP_KERNEL }
                  : (struct posture){ ACTIVITY_WAITS, WAIT_OTHER, .gap = GAP_KERNEL });
}

static void read_afresh(struct subject *subject, struct strand *strand)
{
    struct sighting *sighting = &subject->bench->sighting;
    enum call_status status = CALL_GONE;

    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        bool stops = may_stop(subject, strand);

        if (attempt > 0 && !pulse_read_counters(&strand->pulse, &strand->counters))
            return;
        sighting->counters = strand->counters;
        sight(subject, strand, stops);
        strand->counters = sighting->counters;
        status = sighting->call.status;
        if (status == CALL_GONE || subject->is_disowned)
            return;
        if (status == CALL_REFUSED)
            break;
        if (status != CALL_RUNNING) {
            if (take_asleep(subject, strand))
                return;
        } else if (subject_thread(subject, strand)->sample.is_32_bit) {
            begin(subject, strand,
                  (struct posture){ share_out(subject, strand, NULL), .gap = GAP_FOREIGN });
            return;
        } else if (!prepare(subject, strand) && take_running(subject, strand)) {
            return;
        }
    }
    begin(subject, strand,
          (struct posture){ ACTIVITY_UNREAD,
                            .gap = status == CALL_REFUSED ? GAP_REFUSED : GAP_MOVED });
}

static void note_counters(const struct subject *subject, struct strand *strand,
                          const struct counters *counters)
{
    duration most = MAX(4 * LEEWAY * subject->bench->brief.settings.interval, 100 * MILLISECOND);

    if (strand->moved_at)
        strand->queue_debt = MIN(strand->queue_debt + counters->queued - strand->queued, most);
    strand->queued = counters->queued;
    strand->moved_at = subject->bench->now;
}

void instant_take(struct subject *subject, struct strand *strand, const struct counters *counters)
{
    const struct posture *posture = &strand->sample.posture;
    bool has_run = !strand->has_sample || !thread_counters_are_same(counters, &strand->counters);

    if (has_run) {
        note_counters(subject, strand, counters);
    } else if (strand->armed_at) {
        return;
    } else if (strand->is_unwoken) {
        /* It may have been woken, and wait for a CPU just where it slept. */
        if (posture->activity == ACTIVITY_QUEUED || !still_runs(subject, strand))
            return;
        if (pulse_is_still(&strand->pulse, counters)) {
            instant_end(subject, strand);
            begin(subject, strand,
                  (struct posture){ ACTIVITY_QUEUED, .stack = strand->asleep.stack,
                                    strand->asleep.gap, strand->asleep.call });
            strand->queue_debt -= subject->bench->brief.settings.interval;
            return;
        }
    }
    instant_end(subject, strand);
    strand->counters = *counters;
    if (subject_thread(subject, strand)->gap == GAP_KERNEL) {
        take_kernels(subject, strand);
        return;
    }
    read_afresh(subject, strand);
    strand->is_unwoken = strand->has_sample && posture->activity >= ACTIVITY_WAITS;
    strand->is_provisional =
        strand->is_unwoken && (subject->is_outdated || subject->renewed_at < subject->bench->now);
}
