#include "worker/examine.h"

#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "runtime/runtime.h"
#include "sample/thread.h"
#include "stack/source.h"
#include "wait/decode.h"
#include "worker/first_fault.h"
#include "worker/wire.h"

#define ATTEMPTS 3
#define PACKET_SIZE 65536

struct examiner {
    struct examination *examination;
    int socket;
    struct wire wire;
    VEC(const struct stack *) sent_stacks;
    struct open_files files;
    struct library library;
    struct source source;
    struct capture_answer answer;
    struct trace trace;
};

/* A worker whose watcher has gone has nothing left to do. */
static void flush(struct examiner *examiner)
{
    uint32_t size = (uint32_t)examiner->wire.size;
    struct iovec parts[] = { { &size, sizeof size }, { examiner->wire.data, size } };

    if (size > 0 && writev(examiner->socket, parts, 2) != (ssize_t)(sizeof size + size))
        _exit(EXIT_FAILURE);
    examiner->wire.size = 0;
}

static void receive(struct examiner *examiner, void *answer, size_t size)
{
    flush(examiner);
    if (size > 0 && recv(examiner->socket, answer, size, MSG_WAITALL) != (ssize_t)size)
        _exit(EXIT_FAILURE);
}

static void put(struct examiner *examiner, int64_t number)
{
    wire_number(&examiner->wire, (uint64_t)number, UINT64_MAX);
}

/* Its place among the stacks sent, counted from 1. Recent ones are the likeliest. */
static size_t send_stack(struct examiner *examiner, const struct stack *stack)
{
    for (size_t i = examiner->sent_stacks.count; i > 0; i--) {
        if (examiner->sent_stacks.items[i - 1] == stack)
            return i;
    }
    put(examiner, MESSAGE_STACK);
    wire_stack(&examiner->wire, &stack);
    VEC_PUSH(&examiner->sent_stacks, stack);
    return examiner->sent_stacks.count;
}

static void send_thread(struct examiner *examiner, const struct process *process,
                        struct thread *thread)
{
    size_t stack = thread->stack ? send_stack(examiner, thread->stack) : 0;

    put(examiner, MESSAGE_THREAD);
    put(examiner, process->pid);
    put(examiner, thread->tid);
    put(examiner, (int64_t)stack);
    wire_thread(&examiner->wire, thread);
    if (examiner->wire.size >= PACKET_SIZE)
        flush(examiner);
}

static void send_process(struct examiner *examiner, struct process *process)
{
    put(examiner, MESSAGE_PROCESS);
    put(examiner, process->pid);
    wire_process(&examiner->wire, process);
}

static bool ask_about_socket(void *context, pid_t pid, int fd, int option)
{
    struct examiner *examiner = context;
    bool may_time_out;

    put(examiner, MESSAGE_SOCKET);
    put(examiner, pid);
    put(examiner, fd);
    put(examiner, option);
    receive(examiner, &may_time_out, sizeof may_time_out);
    return may_time_out;
}

/* Under Yama only the watcher may read `syscall` or stop a thread. */
static enum stack_gap ask_for_capture(struct examiner *examiner, const struct target *target,
                                      struct thread *thread, enum capture_need need)
{
    struct capture_answer *answer = &examiner->answer;

    put(examiner, MESSAGE_CAPTURE);
    put(examiner, target->process->pid);
    put(examiner, thread->tid);
    put(examiner, need);
    receive(examiner, answer, offsetof(struct capture_answer, capture.stack));
    receive(examiner, answer->capture.stack, answer->capture.stack_size);
    thread->sample = answer->sample;
    memory_forget(target->memory);
    return answer->gap;
}

/* Unwinds the capture, and says whether the trace is of one instant. */
static bool trace_capture(struct examiner *examiner, const struct inspection *inspection,
                          const struct thread *thread)
{
    const struct capture *capture = &examiner->answer.capture;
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
            examiner->answer.capture.registers = capture_position(&thread->sample.call);
            examiner->answer.capture.stack_size = 0;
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

static bool is_restless(const struct inspection *inspection, const struct thread *thread)
{
    return inspection->process->may_spin && thread->sample.ran;
}

static enum stack_gap trace_as_needed(struct examiner *examiner,
                                      const struct inspection *inspection, struct thread *thread,
                                      enum detail detail)
{
    enum stack_gap gap = GAP_MOVED;

    if (decode_is_foreign(inspection->target, thread))
        return GAP_FOREIGN;
    if (!is_restless(inspection, thread) || !thread->sample.spin_mark)
        gap = trace_thread(examiner, inspection, thread, NEED_POSITION);

    /* Guesses are good enough to judge by. For a stack that is shown, a safe stop is worth it. */
    bool wants_registers = gap == GAP_NONE
                               ? examiner->trace.lacked_registers && detail == DETAIL_SHOWN &&
                                     examiner->examination->stop != STOP_NEVER
                               : gap == GAP_MOVED && is_restless(inspection, thread);
    if (!wants_registers)
        return gap;
    if (trace_thread(examiner, inspection, thread, NEED_REGISTERS) == GAP_NONE)
        return GAP_NONE;
    return trace_thread(examiner, inspection, thread, NEED_POSITION);
}

static void take_stack(struct examiner *examiner, const struct inspection *inspection,
                       struct thread *thread, enum detail detail)
{
    const struct examination *examination = examiner->examination;
    enum stack_gap gap =
        examination->crashed
            ? first_fault_trace(examination->crashed, inspection->code, thread, &examiner->trace)
            : trace_as_needed(examiner, inspection, thread, detail);

    /* To miss a spinning thread once says nothing. The look that confirms a finding must not. */
    if (gap != GAP_NONE && detail == DETAIL_STACK && thread->sample.spin_mark &&
        inspection->process->may_spin)
        return;
    thread->gap = gap;
    thread->stack = gap == GAP_NONE ? unwind_name(inspection->code, &examiner->trace) : NULL;
    thread->sample.detail = gap == GAP_NONE ? detail : DETAIL_WAIT;
    thread->sample.stale = false;
    thread->sample.spin_mark = 0;
    decode_wait(&examiner->files, inspection->target, thread);
    if (thread->stack)
        runtime_read_wait(inspection, thread, &examiner->trace);
    if (thread->stack && detail == DETAIL_SHOWN)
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
    if (sample->stale && sample->detail == DETAIL_SHOWN)
        sample->detail = DETAIL_STACK;
    sample->stale = false;
}

/* A thread that is stuck in a file system is told of before any file is opened that may be too. */
static void examine_stalls(struct examiner *examiner, const struct target *target)
{
    VEC_EACH (thread, &target->process->threads) {
        if (thread->sample.in_filesystem) {
            decode_wait(&examiner->files, target, thread);
            send_thread(examiner, target->process, thread);
            flush(examiner);
        }
    }
}

static void examine_process(struct examiner *examiner, const struct target *target)
{
    const struct examination *examination = examiner->examination;
    struct snapshot *snapshot = examination->snapshot;
    struct process *process = target->process;
    AUTO(code_clear) struct code code;

    code_init(&code, target, &examiner->library, snapshot->catalog);
    struct inspection inspection = {
        process, target, &code, snapshot, examination->job, NULL, NULL
    };
    runtime_open(&inspection);
    send_process(examiner, process);

    VEC_EACH (thread, &process->threads) {
        enum detail detail = plan_thread(&examination->plan, process, thread);

        if (detail >= DETAIL_STACK)
            take_stack(examiner, &inspection, thread, detail);
        else if (detail == DETAIL_WAIT)
            take_wait(examiner, target, thread);
    }

    runtime_classify(&inspection);
    runtime_close(&inspection);
    VEC_EACH (thread, &process->threads)
        send_thread(examiner, process, thread);
    send_process(examiner, process);
    if (process->pid == examination->job->root && examination->snapshot->job.command.count == 0) {
        target_read_command(target, &examination->snapshot->job.command);
        put(examiner, MESSAGE_COMMAND);
        wire_strings(&examiner->wire, &examination->snapshot->job.command);
    }
    flush(examiner);
}

void examine_targets(struct examination *examination, int socket)
{
    AUTO_FREE struct examiner *examiner = alloc_zeroed(1, sizeof *examiner);

    examiner->examination = examination;
    examiner->socket = socket;
    examiner->library.closed = examination->avoid_files;
    examiner->library.debuginfod = examination->debuginfod;
    examiner->source =
        (struct source){ .library = &examiner->library, .catalog = examination->snapshot->catalog };
    examiner->files = (struct open_files){
        .snapshot = examination->snapshot,
        .job = examination->job,
        .search_machine = examination->plan.depth == DEPTH_CONFIRM,
        .socket_may_time_out = ask_about_socket,
        .context = examiner,
    };
    VEC_EACH (target, &examination->targets) {
        target_load(target);
        examine_stalls(examiner, target);
    }
    VEC_EACH (target, &examination->targets)
        examine_process(examiner, target);
    put(examiner, MESSAGE_DONE);
    flush(examiner);

    open_files_clear(&examiner->files);
    source_clear(&examiner->source);
    library_clear(&examiner->library);
    VEC_FREE(&examiner->sent_stacks);
    free(examiner->wire.data);
}
