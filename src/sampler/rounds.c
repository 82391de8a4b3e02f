#include "sampler/rounds.h"

#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "os/threads.h"
#include "sample/thread.h"
#include "sampler/instant.h"

#define WARM_FOR (2 * SECOND)
#define MAX_CATALOG ((size_t)256 << 20)
#define FREE_ROUNDS 20 /* their cost is mostly that of opening files */
#define MOST_DEBT (15 * SECOND)
#define MOST_CREDIT (10 * SECOND)
#define MAX_PACKET 65536
#define MAX_NEW_PIDS 64 /* in one round, beyond which a listing costs less than a look at each */

struct rounds {
    struct bench bench;
    VEC(struct subject *) subjects;
    int loadavg;
    pid_t last_pid;
    bool has_seen_fork, has_lost, is_over;
    duration told_at;
    duration cpu, charged_slot, debt; /* see rest() */
};

/* Each interval has one instant, anywhere in it, so that no period of the job's can match ours. */
static duration instant_of(const struct brief *brief, duration slot)
{
    uint64_t noise = hash_number(hash_number(HASH_START, (uint64_t)slot), (uint64_t)brief->start);

    return brief->start + slot +
           (slot ? (duration)((noise ^ noise >> 32) % (uint64_t)brief->settings.interval) : 0);
}

static duration read_clock(const struct subject *subject)
{
    struct timespec time;

    return clock_gettime(subject->clock, &time) == 0 ? duration_from_timespec(time) : -1;
}

static void cool(struct strand *strand)
{
    pulse_rest(&strand->pulse);
    perf_trap_close(&strand->trap);
    if (strand->pinned)
        memory_free(TAKE(strand->pinned));
}

/* Returns its time on a CPU. */
static duration visit(struct subject *subject, struct strand *strand, bool is_warm)
{
    struct bench *bench = subject->bench;
    struct counters counters;

    instant_settle(subject, strand, false);
    if (!pulse_read_counters(&strand->pulse, &counters)) {
        instant_end(subject, strand);
        subject->is_outdated = true;
        return strand->counters.on_cpu;
    }

    bool is_first = strand->counters.runs == 0;
    bool has_run = !is_first && !thread_counters_are_same(&counters, &strand->counters);
    if (is_warm || is_first || has_run)
        instant_take(subject, strand, &counters);
    if (has_run || (strand->has_sample && strand->sample.posture.activity < ACTIVITY_WAITS))
        strand->warm_until = bench->now + MAX(WARM_FOR, 2 * bench->brief.settings.interval);
    subject->has_run |= has_run;
    if (bench->out->size >= MAX_PACKET)
        link_send(bench->out);
    return counters.on_cpu;
}

/* Sorts its threads into those that each round reads, and the rest. */
static void sort_by_warmth(struct subject *subject)
{
    subject->warm.count = 0;
    subject->cold_time = 0;
    VEC_EACH (strand, &subject->strands) {
        strand->is_warm = strand->warm_until > subject->bench->now || strand->armed_at;
        if (strand->is_warm) {
            VEC_PUSH(&subject->warm, (size_t)(strand - subject->strands.items));
        } else {
            subject->cold_time += strand->counters.on_cpu;
            cool(strand);
        }
    }
}

static bool renew(struct subject *subject)
{
    VEC_EACH (strand, &subject->strands) {
        struct counters counters;

        if (strand->armed_at)
            instant_settle(subject, strand, true);
        if (strand->is_provisional)
            strand->warm_until = MAX(strand->warm_until, subject->bench->now + 1);
        if (strand->is_provisional ||
            (subject->is_outdated && !pulse_read_counters(&strand->pulse, &counters)))
            instant_end(subject, strand);
        strand->is_provisional = false;
    }
    if (!subject_renew(subject))
        return false;
    sort_by_warmth(subject);
    subject->unexplained = -DURATION_MAX;
    return true;
}

/*
 * The process's clock is the sum of its threads'. While the warm ones account for all its growth,
 * no other has run. A thread's is read later than the sum, which can only put off the news.
 */
static bool sample_subject(struct subject *subject)
{
    if (subject_is_due(subject) && !renew(subject))
        return false;

    duration unexplained = read_clock(subject);
    if (unexplained < 0 || (unexplained != subject->clock_was && subject_is_gone(subject)))
        return false;
    subject->clock_was = unexplained;
    VEC_EACH (index, &subject->warm)
        unexplained -= visit(subject, &subject->strands.items[*index], true);
    if (unexplained - subject->cold_time <= subject->unexplained)
        return true;

    VEC_EACH (strand, &subject->strands) {
        if (!strand->is_warm)
            unexplained -= visit(subject, strand, false);
    }
    subject->unexplained = unexplained;
    subject->is_outdated |= subject_has_other_threads(subject);
    sort_by_warmth(subject);
    return true;
}

static void warn_of_frames(const struct subject *subject)
{
    if (subject->process->untranslated && subject->bench->now - subject->changed_at > SECOND)
        subject_warn(subject, "only native frames for process %d: %s", subject->process->pid,
                     subject->process->untranslated);
}

static void drop_subject(struct rounds *rounds, struct subject **subject)
{
    VEC_EACH (strand, &(*subject)->strands)
        instant_end(*subject, strand);
    warn_of_frames(*subject);
    wire_number(rounds->bench.out, SPEECH_LEAVE, SPEECH_LEAVE);
    wire_number(rounds->bench.out, (uint64_t)(*subject)->process->pid, INT32_MAX);
    subject_free(*subject);
    VEC_REMOVE(&rounds->subjects, subject);
    rounds->has_lost = true;
}

static bool is_jobs_child(const struct rounds *rounds, pid_t pid)
{
    struct proc_stat stat;

    if (!proc_read_stat(pid, pid, &stat))
        return false;
    VEC_EACH (subject, &rounds->subjects) {
        if ((*subject)->process->pid == stat.ppid)
            return true;
    }
    return stat.ppid == rounds->bench.brief.reaper;
}

/* The last field of /proc/loadavg is the latest pid that was given out. */
static void look_for_forks(struct rounds *rounds)
{
    char text[128] = "";
    const char *field = rounds->loadavg >= 0 && pread(rounds->loadavg, text, sizeof text - 1, 0) > 0
                            ? strrchr(text, ' ')
                            : NULL;
    pid_t last = field ? (pid_t)strtol(field, NULL, 10) : 0, pid = rounds->last_pid;

    rounds->has_seen_fork |= last < pid || last - pid > MAX_NEW_PIDS;
    while (!rounds->has_seen_fork && pid < last)
        rounds->has_seen_fork = is_jobs_child(rounds, ++pid);
    rounds->last_pid = last;
}

static void send_news(struct rounds *rounds, enum farewell farewell)
{
    struct bench *bench = &rounds->bench;

    wire_number(bench->out, SPEECH_NEWS, SPEECH_NEWS);
    protocol_wire_news(
        bench->out, &(struct news){ bench->rounds, bench->slot, rounds->has_seen_fork, farewell });
    link_send(bench->out);
    rounds->has_seen_fork = rounds->has_lost = false;
}

static void ask_for_roster(struct rounds *rounds)
{
    struct roster roster = { 0 };
    struct link_fds fds;

    do {
        roster.newcomers.count = 0;
        send_news(rounds, FAREWELL_NONE);
        link_receive_order(rounds->bench.in, &fds);
        protocol_wire_roster(rounds->bench.in, &roster);
        if (rounds->bench.in->broken || fds.count != 3 * roster.newcomers.count)
            _exit(EXIT_FAILURE);
        for (size_t i = 0; i < roster.newcomers.count; i++)
            VEC_PUSH(&rounds->subjects,
                     subject_open(&rounds->bench, &roster.newcomers.items[i], &fds.items[3 * i]));
    } while (roster.newcomers.count == WORKER_MAX_PROCESSES);
    rounds->is_over = roster.is_over;
    VEC_FREE(&roster.newcomers);
}

/* A sample that goes on has an `end` only once some of it has been sent. */
static void send_strand(struct subject *subject, struct strand *strand)
{
    const struct bench *bench = subject->bench;

    if (strand->sample.end && bench->brief.settings.tells_only_changes)
        return;
    instant_send(subject, strand);
    if (strand->sample.count == bench->rounds)
        strand->sample.end = bench->slot;
}

static void send_samples(struct rounds *rounds)
{
    VEC_EACH (each, &rounds->subjects) {
        struct subject *subject = *each;

        VEC_EACH (index, &subject->warm)
            instant_settle(subject, &subject->strands.items[*index], false);
        VEC_EACH (strand, &subject->strands) {
            send_strand(subject, strand);
            if (rounds->bench.out->size >= MAX_PACKET)
                link_send(rounds->bench.out);
        }
        sort_by_warmth(subject);
    }
    ask_for_roster(rounds);
    rounds->told_at = rounds->bench.now;
}

static bool has_reached_limit(const struct bench *bench)
{
    const struct sampler_settings *settings = &bench->brief.settings;

    return (settings->rounds && bench->rounds >= settings->rounds) ||
           (settings->length && bench->slot >= settings->length);
}

/*
 * A thread cannot stop until it has a CPU. To drop the rounds that fell due meanwhile would hide
 * its time in the queue, so this round's samples stand for them too.
 */
static void count_round(struct bench *bench, bool has_samples)
{
    do {
        bench->rounds += has_samples;
        bench->slot += bench->brief.settings.interval;
    } while (bench->held_for && !has_reached_limit(bench) &&
             instant_of(&bench->brief, bench->slot) < bench->now + bench->held_for);
    bench->held_for = 0;
}

static void take_round(struct rounds *rounds)
{
    struct bench *bench = &rounds->bench;

    look_for_forks(rounds);
    if (rounds->has_seen_fork)
        ask_for_roster(rounds);
    for (size_t i = rounds->subjects.count; i-- > 0;) {
        if (!sample_subject(rounds->subjects.items[i]) || rounds->subjects.items[i]->is_disowned)
            drop_subject(rounds, &rounds->subjects.items[i]);
    }
    count_round(bench, rounds->subjects.count > 0);
    VEC_EACH (subject, &rounds->subjects) {
        if ((*subject)->wants_names)
            subject_name_threads(*subject);
    }
    if (rounds->has_lost)
        ask_for_roster(rounds);

    duration ended_at = duration_now();
    VEC_EACH (subject, &rounds->subjects) {
        VEC_EACH (index, &(*subject)->warm) {
            struct strand *strand = &(*subject)->strands.items[*index];

            strand->round_ended_at = strand->round_ended_at ?: ended_at;
        }
    }
}

static void sleep_until(struct bench *bench, duration time)
{
    struct timespec until = duration_to_timespec(time);

    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
    bench->now = duration_now();
}

/* A round that is overdue falls out, since the job had a hand in when it could be taken. */
static void skip_missed(struct bench *bench)
{
    duration now = duration_now(), interval = bench->brief.settings.interval;
    duration current = (now - bench->brief.start) / interval * interval;

    if (bench->rounds > 0 && current <= bench->slot)
        return;
    bench->slot =
        current + (bench->rounds > 0 && instant_of(&bench->brief, current) < now ? interval : 0);
}

/*
 * The credit evens out the cost, so that when a round is taken hardly depends on the last one. Only
 * a cost that lasts makes long rests, and not the opening of a large library.
 */
static void rest(struct rounds *rounds)
{
    struct bench *bench = &rounds->bench;
    const struct sampler_settings *settings = &bench->brief.settings;
    struct timespec used;

    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);

    duration cost = bench->rounds > FREE_ROUNDS ? duration_from_timespec(used) - rounds->cpu : 0;
    duration debt = rounds->debt + settings->thrift * cost - (bench->slot - rounds->charged_slot);
    duration most = MIN(2 * MAX(rounds->debt, 0) + SECOND, MOST_DEBT);
    rounds->debt = MAX(MIN(debt, most), -MOST_CREDIT);
    rounds->cpu = duration_from_timespec(used);
    rounds->charged_slot = bench->slot;
    bench->slot += MAX(rounds->debt, 0) / settings->interval * settings->interval;
}

static enum farewell run(struct rounds *rounds)
{
    struct bench *bench = &rounds->bench;

    for (ask_for_roster(rounds); !rounds->is_over && !has_reached_limit(bench);) {
        duration due = bench->rounds ? instant_of(&bench->brief, bench->slot) : bench->now;
        duration told_by = rounds->told_at + bench->brief.settings.latency;

        if (catalog_size(bench->catalog) > MAX_CATALOG)
            return FAREWELL_WORN;

        /* Samples that are almost due go with a round, and cost no waking of their own. */
        if (due > told_by + bench->brief.settings.latency / 2) {
            sleep_until(bench, told_by);
        } else {
            sleep_until(bench,
                        rounds->subjects.count ? due : bench->now + bench->brief.settings.interval);
            take_round(rounds);
            if (bench->brief.settings.thrift)
                rest(rounds);
        }
        if (bench->now >= told_by ||
            bench->brief.settings.interval >= bench->brief.settings.latency)
            send_samples(rounds);
        if (!has_reached_limit(bench))
            skip_missed(bench);
    }
    return FAREWELL_DONE;
}

void rounds_serve(struct wire *in, struct wire *out)
{
    struct rounds *rounds = alloc_zeroed(1, sizeof *rounds);
    struct bench *bench = &rounds->bench;
    const struct read_settings *read = &bench->brief.settings.read;

    protocol_wire_brief(in, &bench->brief);
    bench->in = in;
    bench->out = out;
    bench->catalog = in->catalog;
    bench->library =
        (struct library){ .closed = bench->brief.avoid_files, .debuginfod = read->debuginfod };
    bench->source = (struct source){ &bench->library, bench->catalog,
                                     .only_own = read->only_own_lines, .skips_runtimes = true };
    rounds->told_at = bench->now = duration_now();
    rounds->loadavg = bench->brief.has_children ? open("/proc/loadavg", O_RDONLY | O_CLOEXEC) : -1;
    look_for_forks(rounds);
    threads_ask_for_punctuality();
    skip_missed(bench);

    enum farewell farewell = run(rounds);

    /* The last round's traps have yet to spring. */
    sleep_until(bench, duration_now() + MILLISECOND);
    while (rounds->subjects.count > 0)
        drop_subject(rounds, &rounds->subjects.items[rounds->subjects.count - 1]);
    send_news(rounds, farewell);
    _exit(EXIT_SUCCESS);
}
