#include "worker/examine.h"

#include <sys/param.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/secret.h"
#include "model/noted.h"
#include "runtime/runtime.h"
#include "sample/thread.h"
#include "stack/quote.h"
#include "stack/source.h"
#include "wait/decode.h"
#include "wait/polled_file.h"
#include "worker/examination.h"
#include "worker/first_fault.h"
#include "worker/process_input.h"

#define SPIN_TRIES 4       /* a thread that spins may be caught where it cannot be unwound */
#define SHOWN_COMMAND 8192 /* bytes */

#define ATTEMPTS 3
#define PACKET_SIZE 65536
#define MAX_KEPT_FILES 256 /* each takes a descriptor or two */

struct examiner {
    struct examination examination;
    struct snapshot snapshot;
    struct job job;
    struct wire *in, *out;
    struct open_files files;
    struct library library;
    struct source source;
    struct capture capture;
    struct trace trace;
};

static void put(struct examiner *examiner, int64_t number)
{
    wire_number(examiner->out, (uint64_t)number, UINT64_MAX);
}

static void send_thread(struct examiner *examiner, const struct process *process,
                        struct thread *thread)
{
    put(examiner, MESSAGE_THREAD);
    put(examiner, process->pid);
    put(examiner, thread->tid);
    wire_value(examiner->out, &thread_type, thread, FROM_WORKER);
    if (examiner->out->size >= PACKET_SIZE)
        link_send(examiner->out);
}

static void send_process(struct examiner *examiner, struct process *process)
{
    put(examiner, MESSAGE_PROCESS);
    put(examiner, process->pid);
    wire_value(examiner->out, &process_type, process, FROM_WORKER);
}

static duration ask_about_socket(void *context, pid_t pid, int fd, enum socket_timeout which)
{
    struct examiner *examiner = context;

    put(examiner, MESSAGE_SOCKET);
    put(examiner, pid);
    put(examiner, fd);
    put(examiner, which);
    link_send(examiner->out);
    link_receive(examiner->in);
    return (duration)wire_number(examiner->in, 0, SOCKOPT_UNKNOWN);
}

/* Under Yama only the watcher may read `syscall` or stop a thread. */
static enum stack_gap ask_for_capture(struct examiner *examiner, const struct target *target,
                                      struct thread *thread, enum capture_need need)
{
    put(examiner, MESSAGE_CAPTURE);
    put(examiner, target->process->pid);
    put(examiner, thread->tid);
    put(examiner, need);
    link_send(examiner->out);
    link_receive(examiner->in);
    memory_forget(target->memory);
    return examination_wire_capture(examiner->in, GAP_NONE, thread, &examiner->capture);
}

/* Unwinds the capture, and says whether the trace is of one instant. */
static bool trace_capture(struct examiner *examiner, const struct inspection *inspection,
                          const struct thread *thread)
{
    const struct capture *capture = &examiner->capture;
    const struct target *target = inspection->target;

    memory_overlay(target->memory, capture->stack_address, capture->stack, capture->stack_size);
    unwind_trace(inspection->code, capture->registers, &examiner->trace);
    memory_overlay(target->memory, 0, NULL, 0);
    return capture->stack_size > 0 ||
           thread_is_still(target->tasks, thread->tid, &thread->sample.counters);
}

static enum stack_gap trace_thread(struct examiner *examiner, const struct inspection *inspection,
                                   struct thread *thread, enum capture_need need)
{
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        enum stack_gap gap = GAP_NONE;

        if (attempt == 0 && need == NEED_POSITION && thread_is_asleep(thread)) {
            examiner->capture.registers = capture_position(&thread->sample.call);
            examiner->capture.stack_size = 0;
        } else {
            gap = ask_for_capture(examiner, inspection->target, thread, need);
        }
        if (gap == GAP_NONE && trace_capture(examiner, inspection, thread))
            return GAP_NONE;
        if (gap != GAP_NONE && gap != GAP_MOVED)
            return gap;
    }
    return GAP_MOVED;
}

static bool may_be_spinning(const struct inspection *inspection, const struct thread *thread)
{
    return inspection->process->may_spin && thread->sample.ran;
}

static enum stack_gap trace_as_needed(struct examiner *examiner,
                                      const struct inspection *inspection, struct thread *thread,
                                      enum detail detail)
{
    enum stack_gap gap = GAP_MOVED;

    if (thread->gap == GAP_KERNEL)
        return GAP_KERNEL;
    if (decode_is_foreign(inspection->target, thread))
        return GAP_FOREIGN;
    if (detail < DETAIL_SHOWN && !inspection->process->may_spin && !thread_is_asleep(thread))
        return trace_thread(examiner, inspection, thread, NEED_SAMPLE);
    if (!may_be_spinning(inspection, thread) || !thread_spins(thread))
        gap = trace_thread(examiner, inspection, thread, NEED_POSITION);

    /* Guesses are good enough to judge by. For a stack that is shown, a safe stop is worth it. */
    bool wants_registers = gap == GAP_NONE
                               ? examiner->trace.lacked_registers && detail == DETAIL_SHOWN &&
                                     examiner->examination.stop != STOP_NEVER
                               : gap == GAP_MOVED && may_be_spinning(inspection, thread);
    if (!wants_registers)
        return gap;
    if (trace_thread(examiner, inspection, thread, NEED_REGISTERS) == GAP_NONE)
        return GAP_NONE;
    return trace_thread(examiner, inspection, thread, NEED_POSITION);
}

static void take_stack(struct examiner *examiner, const struct inspection *inspection,
                       struct thread *thread, enum detail detail)
{
    const struct examination *examination = &examiner->examination;
    enum stack_gap gap =
        examination->crashed
            ? first_fault_trace(examination->crashed, inspection->code, thread, &examiner->trace)
            : trace_as_needed(examiner, inspection, thread, detail);

    /* A spinning thread that was missed keeps its last stack, unless a new one is required. */
    bool is_required = detail == DETAIL_SHOWN && (examination->stop != STOP_NEVER ||
                                                  examination->plan.depth == DEPTH_CONFIRM);
    if (gap != GAP_NONE && !is_required && thread_spins(thread) &&
        (inspection->process->may_spin || thread->sample.may_yield))
        return;
    thread->gap = gap;
    thread->stack = gap == GAP_NONE ? unwind_name(inspection->code, &examiner->trace) : NULL;
    thread->sample.detail = gap == GAP_NONE ? detail : DETAIL_WAIT;
    thread->sample.spin_mark = 0;
    decode_wait(&examiner->files, inspection->target, thread);
    if (thread->stack)
        runtime_read_wait(inspection, thread, &examiner->trace);
    thread->sample.stale = false;
    if (thread->stack && detail >= DETAIL_FRAMES)
        runtime_add_frames(inspection, thread, &examiner->trace);
    if (thread->stack && detail == DETAIL_SHOWN && examination->lines)
        thread->stack = source_enrich(&examiner->source, thread->stack);
    thread->stack = runtime_mark_frames(inspection, thread->stack);
}

static void take_wait(struct examiner *examiner, const struct target *target, struct thread *thread)
{
    struct thread_sample *sample = &thread->sample;

    decode_wait(&examiner->files, target, thread);
    if (sample->detail == DETAIL_OUTLINE)
        sample->detail = DETAIL_WAIT;
    if (sample->stale && sample->detail > DETAIL_STACK)
        sample->detail = DETAIL_STACK;
    sample->stale = false;
}

/* Waits in a file system are sent first, as opening the job's files may block on the same one. */
static void examine_stalls(struct examiner *examiner, const struct target *target)
{
    VEC_EACH (thread, &target->process->threads) {
        if (thread->sample.in_filesystem) {
            decode_wait(&examiner->files, target, thread);
            send_thread(examiner, target->process, thread);
            link_send(examiner->out);
        }
    }
}

static void add_quotes(const struct code *code, struct process *process)
{
    AUTO(quotes_clear) struct quotes quotes = { .code = code };

    VEC_EACH (thread, &process->threads)
        thread->stack = quote_add(&quotes, thread->stack);
    VEC_EACH (task, &process->tasks)
        task->stack = quote_add(&quotes, task->stack);
}

/* The job's orphans count as the root's children. */
static bool has_hidden_child(const struct job *job, const struct process *process)
{
    VEC_EACH (thread, &process->threads) {
        if (target_has_hidden_child(process->pid, thread->tid))
            return true;
    }
    return process->pid == job->root && job->reaper &&
           target_has_hidden_child(job->reaper, job->reaper);
}

/* Whether any thread keeps frames from an earlier look, and with them the reason for missing ones.
 */
static bool keeps_frames(const struct plan *plan, const struct process *process)
{
    VEC_EACH (thread, &process->threads) {
        if (thread->sample.detail >= DETAIL_FRAMES &&
            plan_thread(plan, process, thread) < DETAIL_STACK)
            return true;
    }
    return false;
}

/* A stop is made only for a status that is in a register which no call has saved. */
static int read_exit_status(struct examiner *examiner, const struct inspection *inspection,
                            struct thread *thread)
{
    int status = thread->tid == inspection->process->exiting_thread ? NO_EXIT_STATUS : NOT_EXITING;

    if (trace_as_needed(examiner, inspection, thread, DETAIL_SHOWN) == GAP_NONE)
        status = runtime_read_exit_status(inspection, thread, &examiner->trace);
    for (int tries = thread->sample.spin_mark ? SPIN_TRIES : 1;
         status == NO_EXIT_STATUS && tries > 0; tries--) {
        if (trace_thread(examiner, inspection, thread, NEED_REGISTERS) == GAP_NONE)
            status = MAX(runtime_read_exit_status(inspection, thread, &examiner->trace), status);
    }
    return status;
}

/* If several threads are ending the process, either might win, so they must agree. */
static void read_exit(struct examiner *examiner, const struct inspection *inspection)
{
    struct own_exit exit = { .was_read = true, .status = NOT_EXITING };

    VEC_EACH (thread, &inspection->process->threads) {
        int status =
            thread_is_live(thread) ? read_exit_status(examiner, inspection, thread) : NOT_EXITING;

        exit.has_failed |= status > 0;
        if (status != NOT_EXITING)
            exit.status =
                exit.status == NOT_EXITING || exit.status == status ? status : NO_EXIT_STATUS;
    }
    exit.status = MAX(exit.status, NO_EXIT_STATUS);
    exit.has_failed |= exit.status == NO_EXIT_STATUS && runtime_has_failed(inspection);
    exit.unwritten = runtime_find_unwritten(inspection);
    inspection->process->exit = exit;
}

static void examine_process(struct examiner *examiner, const struct target *target)
{
    const struct examination *examination = &examiner->examination;
    struct snapshot *snapshot = examination->snapshot;
    struct process *process = target->process;
    AUTO(code_clear) struct code code;

    code_init(&code, target, &examiner->library, snapshot->catalog);
    struct inspection inspection = {
        .process = process,
        .target = target,
        .code = &code,
        .snapshot = snapshot,
        .job = examination->job,
        .rules = &examination->rules,
        .files = &examiner->files,
        .is_shown = examination->plan.depth >= DEPTH_FRAMES,
        .wants_source = examination->plan.depth >= DEPTH_STACKS && examination->lines &&
                        !examination->avoid_files,
        .wants_locals = examination->plan.depth >= DEPTH_STACKS && examination->locals,
    };
    if (!keeps_frames(&examination->plan, process))
        process->untranslated = NULL;
    runtime_open(&inspection);
    send_process(examiner, process);

    VEC_EACH (thread, &process->threads) {
        enum detail detail = plan_thread(&examination->plan, process, thread);

        if (detail >= DETAIL_STACK)
            take_stack(examiner, &inspection, thread, detail);
        else if (detail == DETAIL_WAIT)
            take_wait(examiner, target, thread);
    }

    process->is_forked = runtime_is_forked(&inspection);
    runtime_classify(&inspection);
    if (examination->plan.depth >= DEPTH_STACKS) {
        runtime_read_assignments(&inspection);
        process_input_read(&inspection);
    }
    if (process->pid == examination->exit_of)
        read_exit(examiner, &inspection);
    runtime_close(&inspection);
    if (examination->plan.depth >= DEPTH_STACKS && examination->lines)
        add_quotes(&code, process);
    if (examination->plan.depth == DEPTH_CONFIRM)
        process->has_hidden_child = has_hidden_child(examination->job, process);
    send_process(examiner, process);
    VEC_EACH (thread, &process->threads)
        send_thread(examiner, process, thread);
    if (process->pid == examination->job->root && examination->wants_command) {
        target_read_command(target, SHOWN_COMMAND, &examination->snapshot->job.command);
        secret_mask_arguments(&examination->snapshot->job.command);
        put(examiner, MESSAGE_COMMAND);
        put(examiner, process->pid);
        wire_value(examiner->out, &string_vec_type, &examination->snapshot->job.command,
                   FROM_WORKER);
    }
    link_send(examiner->out);
}

/* These come last, so that a file system which does not answer costs nothing else. */
static void examine_polled_files(struct examiner *examiner, struct process *process)
{
    VEC_EACH (thread, &process->threads) {
        if (thread->polled.path && !thread->sample.in_filesystem) {
            polled_file_read(&examiner->files, thread);
            send_thread(examiner, process, thread);
        }
    }
}

/* Without a build id, the next job's file of the same name could be taken for this one. */
static bool may_keep(const struct library *library)
{
    VEC_EACH (file, &library->files) {
        if (!(*file)->module->build_id || !(*file)->file)
            return false;
    }
    return library->files.count <= MAX_KEPT_FILES && !library->closed;
}

struct examiner *examine_begin(struct catalog *catalog)
{
    struct examiner *examiner = alloc_zeroed(1, sizeof *examiner);

    examiner->source = (struct source){ .library = &examiner->library, .catalog = catalog };
    return examiner;
}

static void begin_pass(struct examiner *examiner)
{
    struct examination *examination = &examiner->examination;

    open_files_clear(&examiner->files);
    snapshot_clear(&examiner->snapshot);
    job_clear(&examiner->job);
    rule_vec_clear(&examination->rules);
    if (!may_keep(&examiner->library)) {
        source_clear(&examiner->source);
        library_clear(&examiner->library);
    }
    examination_read(examiner->in, examination, &examiner->job, &examiner->snapshot);
    examiner->library.closed = examination->avoid_files;
    examiner->library.debuginfod = examination->debuginfod;
    examiner->source.only_own = examination->only_own_lines;
    examiner->files = (struct open_files){
        .snapshot = examination->snapshot,
        .job = examination->job,
        .search_machine = examination->plan.depth == DEPTH_CONFIRM,
        .wants_clues = examination->plan.depth >= DEPTH_STACKS,
        .socket_timeout = ask_about_socket,
        .context = examiner,
    };
}

static void give_descriptors(const struct examination *examination, const int *fd)
{
    VEC_EACH (target, &examination->targets) {
        target->tasks = *fd++;
        target->memory_fd = *fd++;
        target->maps_fd = *fd++;
    }
}

void examine_serve(struct examiner *examiner, struct wire *in, struct wire *out,
                   const struct link_fds *fds)
{
    struct examination *examination = &examiner->examination;

    examiner->in = in;
    examiner->out = out;
    if (wire_number(in, 0, true))
        begin_pass(examiner);
    examination_wire_targets(in, examination);
    if (in->broken || fds->count != 3 * examination->targets.count)
        _exit(EXIT_FAILURE);
    give_descriptors(examination, fds->items);
    VEC_EACH (target, &examination->targets) {
        target_load(target);
        examine_stalls(examiner, target);
    }
    VEC_EACH (target, &examination->targets) {
        examine_process(examiner, target);
        memory_free(TAKE(target->memory));
    }
    VEC_EACH (target, &examination->targets) {
        if (examiner->files.wants_clues && !examination->avoid_files)
            examine_polled_files(examiner, target->process);
    }
    put(examiner, MESSAGE_DONE);
    link_send(examiner->out);
    VEC_EACH (target, &examination->targets)
        target_close(target);
    VEC_FREE(&examination->targets);
}
