#include "sampler/subject.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "sample/thread.h"

#define MOST_QUOTES 1024
#define LEAST_RENEWAL (10 * MILLISECOND)
#define MOST_RENEWAL (20 * SECOND)
#define RENEWAL_SHARE 4 /* one part in so many of the time, at most */

static duration tell_no_timeout(void *context, pid_t pid, int fd, enum socket_timeout which)
{
    (void)context, (void)pid, (void)fd, (void)which;
    return SOCKOPT_UNKNOWN;
}

/* By duration_now(). */
static duration find_start(const struct proc_stat *stat)
{
    struct timespec boot;

    clock_gettime(CLOCK_BOOTTIME, &boot);
    return duration_now() - duration_from_timespec(boot) +
           (duration)stat->start_time * (SECOND / sysconf(_SC_CLK_TCK));
}

struct subject *subject_open(struct bench *bench, struct newcomer *newcomer, const int *fds)
{
    struct subject *subject = alloc_zeroed(1, sizeof *subject);
    struct proc_stat stat = { 0 };

    subject->bench = bench;
    subject->must_ask = bench->brief.must_ask;
    subject->snapshot.catalog = catalog_share(bench->catalog);
    subject->process = VEC_PUSH(&subject->snapshot.processes,
                                (struct process){ .pid = newcomer->pid,
                                                  .rank = NO_RANK,
                                                  .exit = OWN_EXIT_UNREAD,
                                                  .sample.live_tid = newcomer->live_tid });
    subject->target = (struct target){ subject->process, newcomer->live_tid,
                                       fds[0],           fds[1],
                                       fds[2],           .status = TAKE(newcomer->status) };
    target_load(&subject->target);
    code_init(&subject->code, &subject->target, &bench->library, bench->catalog);
    subject->quotes = (struct quotes){ &subject->code, .most = MOST_QUOTES };
    clock_getcpuclockid(newcomer->pid, &subject->clock);
    proc_read_stat(newcomer->pid, newcomer->pid, &stat);
    subject->process->sample.start_time = stat.start_time;
    subject->changed_at = find_start(&stat);
    subject->is_outdated = true;
    return subject;
}

/* A read fails where nothing is mapped, and gives nothing once the whole has gone. */
bool subject_is_gone(const struct subject *subject)
{
    char byte;

    return pread(subject->target.memory_fd, &byte, 1, 0) == 0;
}

bool subject_has_other_threads(const struct subject *subject)
{
    struct stat tasks;

    return fstat(subject->target.tasks, &tasks) < 0 || tasks.st_nlink != 2 + subject->strands.count;
}

bool subject_is_due(const struct subject *subject)
{
    duration since = subject->bench->now - subject->renewed_at;
    duration settled = subject->renewed_at - subject->changed_at;

    if (since < RENEWAL_SHARE * subject->renewal_cost)
        return false;
    return subject->is_outdated ||
           (subject->has_run && since >= MIN(MAX(2 * settled, LEAST_RENEWAL), MOST_RENEWAL));
}

static void clear_strand(struct strand *strand)
{
    pulse_close(&strand->pulse);
    perf_trap_close(&strand->trap);
    if (strand->pinned)
        memory_free(strand->pinned);
}

/* A thread that has gone may leave its id to a new one, so its strand is never used again. */
static void merge_threads(struct subject *subject)
{
    struct process *process = subject->process;
    __typeof__(process->threads) threads = { 0 };
    __typeof__(subject->strands) strands = { 0 };
    AUTO_VEC pid_vec tids = { 0 };
    struct counters counters;

    proc_list(subject->target.tasks, &tids, ".");
    VEC_EACH (tid, &tids) {
        struct thread *known = process_thread(process, *tid);
        struct strand *strand =
            known ? &subject->strands.items[known - process->threads.items] : NULL;

        if (strand && (strand->has_sample || pulse_read_counters(&strand->pulse, &counters))) {
            VEC_PUSH(&threads, *known);
            VEC_PUSH(&strands, *strand);
            strand->pulse.tid = 0;
            continue;
        }
        VEC_PUSH(&threads, (struct thread){ .tid = *tid });
        VEC_PUSH(&strands, (struct strand){ .pulse = pulse_make(subject->target.tasks, *tid) });
        if (subject->renewed_at)
            subject->changed_at = subject->bench->now;
    }
    VEC_EACH (strand, &subject->strands) {
        if (strand->pulse.tid) {
            type_release(&thread_type, subject_thread(subject, strand));
            clear_strand(strand);
        }
    }
    VEC_FREE(&process->threads);
    VEC_FREE(&subject->strands);
    process->threads = threads;
    subject->strands = strands;
}

static void read_names(struct subject *subject)
{
    struct process *process = subject->process;
    struct proc_stat stat;

    VEC_EACH (thread, &process->threads) {
        if ((thread->name[0] && thread->tid != process->pid) ||
            !proc_read_stat(process->pid, thread->tid, &stat))
            continue;
        memcpy(thread->name, stat.name, sizeof thread->name);
        thread->sample.state = stat.state;
        thread->sample.is_32_bit = stat.is_32_bit;
        thread->gap = stat.is_kernels ? GAP_KERNEL : GAP_NONE;
        if (thread->tid == process->pid)
            memcpy(process->name, stat.name, sizeof process->name);
    }
}

static bool has_same_program(const struct target *target)
{
    AUTO_FREE char *program = proc_link(AT_FDCWD, "/proc/%d/exe", target->tid);

    if (program)
        maps_strip_deleted(program);
    return !program || strcmp(program, target->program) == 0;
}

static bool has_same_user(const struct target *target)
{
    AUTO_FREE char *status = proc_slurp(target->tasks, NULL, "%d/status", target->tid);

    return !status || proc_number(status, "Uid:", 10) == proc_number(target->status, "Uid:", 10);
}

static void open_runtimes(struct subject *subject)
{
    subject->files =
        (struct open_files){ &subject->snapshot, &subject->job, .socket_timeout = tell_no_timeout };
    subject->inspection = (struct inspection){
        .process = subject->process,
        .target = &subject->target,
        .code = &subject->code,
        .snapshot = &subject->snapshot,
        .job = &subject->job,
        .rules = &subject->rules,
        .files = &subject->files,
        .is_shown = true,
    };
    subject->process->untranslated = NULL;
    runtime_open(&subject->inspection);
}

static void close_runtimes(struct subject *subject)
{
    if (subject->inspection.opened)
        runtime_close(&subject->inspection);
    open_files_clear(&subject->files);
}

bool subject_renew(struct subject *subject)
{
    struct target *target = &subject->target;
    duration began = duration_now();

    if (!has_same_program(target) || !has_same_user(target))
        return false;
    close_runtimes(subject);
    merge_threads(subject);
    read_names(subject);
    memory_forget(target->memory);
    if (subject->renewed_at) {
        AUTO(maps_clear) struct maps old = target->maps;

        lseek(target->maps_fd, 0, SEEK_SET);
        target->maps = (struct maps){ 0 };
        maps_parse(&target->maps, proc_slurp_fd(target->maps_fd, NULL));
        code_remap(&subject->code);
    }
    open_runtimes(subject);
    memset(subject->memos, 0, sizeof subject->memos);

    /* The first one's cost is mostly that of opening files. */
    subject->renewal_cost = subject->renewed_at ? duration_now() - began : 0;
    subject->renewed_at = duration_now();
    subject->is_outdated = subject->has_run = false;
    subject->wants_names = true;
    return true;
}

void subject_name_threads(struct subject *subject)
{
    duration began = duration_now();

    memory_forget(subject->target.memory);
    runtime_name_threads(&subject->inspection);
    subject->renewal_cost += MIN(duration_now() - began, subject->renewal_cost);
    subject->wants_names = false;
}

void subject_warn(const struct subject *subject, const char *format, ...)
{
    AUTO_FREE char *warning = ALLOC_FORMAT_OWN(format);

    wire_number(subject->bench->out, SPEECH_WARNING, SPEECH_WARNING);
    wire_string(subject->bench->out, &warning, WIRE_MAX_STRING);
}

void subject_free(struct subject *subject)
{
    close_runtimes(subject);
    VEC_EACH (strand, &subject->strands)
        clear_strand(strand);
    VEC_FREE(&subject->strands);
    VEC_FREE(&subject->warm);
    quotes_clear(&subject->quotes);
    code_clear(&subject->code);
    target_close(&subject->target);
    snapshot_clear(&subject->snapshot);
    free(subject);
}
