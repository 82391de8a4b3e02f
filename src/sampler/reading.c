#include "sampler/reading.h"

#include <sys/syscall.h>

#include "base/alloc.h"
#include "model/call.h"
#include "model/own_code.h"
#include "sample/thread.h"
#include "wait/decode.h"

#define MAX_FD 65536 /* a first argument that is less tells what a call waits for */

static void unwind(struct subject *subject, struct registers registers)
{
    struct trace *trace = &subject->bench->trace;

    unwind_trace(&subject->code, registers, trace);

    /* It may have loaded a library, or its runtime may have made more room for code. */
    ARRAY_EACH (step, trace->steps) {
        if (step == trace->steps + trace->count)
            break;
        subject->is_outdated |= !step->site->is_code;
    }
    if (!trace->complete && !trace->truncated && !subject->is_outdated)
        subject->changed_at = MAX(subject->changed_at, subject->renewed_at - SECOND / 2);
}

static const struct stack *add_frames(struct subject *subject, struct thread *thread,
                                      bool is_pinned)
{
    const struct trace *trace = &subject->bench->trace;

    subject->target.is_pinned = is_pinned;
    thread->stack = unwind_name(&subject->code, trace);
    runtime_add_frames(&subject->inspection, thread, trace);
    subject->target.is_pinned = false;
    return thread->stack;
}

static const struct stack *finish_stack(struct subject *subject, const struct stack *stack)
{
    struct bench *bench = subject->bench;

    if (bench->brief.settings.read.lines)
        stack = source_enrich(&bench->source, stack);
    return runtime_mark_frames(&subject->inspection, stack);
}

/* The line's text names what has no frame, such as an interpreter's built-in. */
static const char *name_call(struct subject *subject, const struct stack *stack,
                             enum wait_kind wait)
{
    if (wait == WAIT_NONE && !stack_find_kind(stack, FRAME_MANAGED))
        return NULL;

    const struct stack *quoted = quote_add(&subject->quotes, stack);
    AUTO_FREE char *name = quoted == stack ? NULL
                                           : call_name(quoted, stack_find_own(quoted, 0),
                                                       &(struct wait){ .kind = wait });
    return catalog_string(subject->bench->catalog, name);
}

/* Runtimes go by the native stack, which has a frame for each step. */
static enum wait_kind find_wait(struct subject *subject, struct thread *thread,
                                const struct stack *whole)
{
    const struct trace *trace = &subject->bench->trace;

    thread->stack = unwind_name(&subject->code, trace);
    decode_wait(&subject->files, &subject->target, thread);
    if (thread->stack && trace->count > 0)
        runtime_read_wait(&subject->inspection, thread, trace);
    thread->stack = whole;
    return runtime_name_wait(&subject->inspection, thread);
}

static struct memo *find_memo(struct subject *subject, const struct memo *key)
{
    struct memo *memo = &subject->memos[((uintptr_t)key->raw + key->fd) % SUBJECT_MEMOS];

    if (memo->raw != key->raw || memo->call != key->call || memo->fd != key->fd)
        *memo = *key;
    return memo;
}

static struct memo key_of(const struct stack *raw, const struct call *call)
{
    return (struct memo){ raw, call->number, call->args[0] < MAX_FD ? call->args[0] : 0, { 0 } };
}

struct posture reading_asleep(struct subject *subject, struct strand *strand, bool is_pinned)
{
    struct thread *thread = subject_thread(subject, strand);
    const struct trace *trace = &subject->bench->trace;

    if (thread->sample.is_32_bit)
        return (struct posture){ ACTIVITY_WAITS, WAIT_OTHER, .gap = GAP_FOREIGN };
    unwind(subject, capture_position(&thread->sample.call));
    strand->stack_top = trace->steps[trace->count - 1].registers.value[ARCH_SP];

    struct memo key = key_of(add_frames(subject, thread, is_pinned), &thread->sample.call);
    struct memo *memo = find_memo(subject, &key);
    char state = thread->sample.state;
    bool is_plain = state == 'S';

    if (!memo->posture.stack) {
        memo->posture.stack = finish_stack(subject, key.raw);
        memo->posture.call = name_call(subject, memo->posture.stack, WAIT_OTHER);
    }
    thread->stack = memo->posture.stack;
    if (state == 'T' || state == 't')
        return (struct posture){ ACTIVITY_STOPPED, .stack = thread->stack };
    if (memo->posture.wait && is_plain)
        return memo->posture;

    thread_locate_sleep(subject->target.tasks, thread->tid, &thread->sample);

    struct posture posture = { ACTIVITY_WAITS, .stack = memo->posture.stack,
                               .call = memo->posture.call };
    posture.wait = find_wait(subject, thread, posture.stack) ?: WAIT_OTHER;

    /* A lock is told by its memory, which is another's once the thread has gone on. */
    if (is_plain && pulse_is_still(&strand->pulse, &thread->sample.counters))
        memo->posture = posture;
    return posture;
}

void reading_note_running(struct thread *thread, const struct capture *capture)
{
    uint64_t sp = capture ? capture->registers.value[ARCH_SP] : thread->sample.call.sp;

    thread->sample.call = (struct call){ CALL_RUNNING, .number = CALL_UNKNOWN, .sp = sp };
    thread->sample.state = 'R';
}

struct posture reading_running(struct subject *subject, struct strand *strand,
                               const struct capture *capture, bool is_pinned)
{
    struct thread *thread = subject_thread(subject, strand);
    struct memory *memory = subject->target.memory;

    if (!capture && !is_pinned)
        return (struct posture){ ACTIVITY_RUNS, .gap = GAP_MOVED };
    reading_note_running(thread, capture);
    subject->bench->trace.count = 0;
    subject->bench->trace.complete = subject->bench->trace.truncated = false;
    if (capture) {
        memory_overlay(memory, capture->stack_address, capture->stack, capture->stack_size);
        unwind(subject, capture->registers);
    }

    /* An interpreter keeps some of its list on the stack, and all must be of the same instant. */
    if (is_pinned)
        memory_overlay(memory, 0, NULL, 0);

    struct memo key = key_of(add_frames(subject, thread, is_pinned), &thread->sample.call);
    struct memo *memo = find_memo(subject, &key);
    struct posture *posture = &memo->posture;

    if (key.raw->count == 0 ||
        (capture && !is_pinned && !subject->bench->trace.steps[0].site->is_code)) {
        *posture = (struct posture){ ACTIVITY_RUNS, .gap = GAP_MOVED };
    } else if (!posture->stack) {
        *posture = (struct posture){ ACTIVITY_RUNS, .stack = finish_stack(subject, key.raw) };
        posture->call = name_call(subject, posture->stack, WAIT_NONE);
        if (!subject->process->never_spins)
            posture->wait = find_wait(subject, thread, posture->stack);
    }
    thread->stack = posture->stack;
    memory_overlay(memory, 0, NULL, 0);
    return *posture;
}
