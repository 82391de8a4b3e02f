/* What holds for every process: exit(), signal handlers and timers. */
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/text.h"
#include "model/own_code.h"
#include "os/proc.h"
#include "runtime/callback.h"
#include "runtime/libc_exit.h"
#include "stack/candidate.h"
#include "stack/exports.h"

#define SMALL_DATA 65536
#define OBJECT_WORDS 24
#define LAMBDA_CALLERS "std::_Function_handler<*::_M_invoke*|std::*::__function::__func<*"

/* The kernel records no signal number in the frame, but blocks the signal during its handler. */
static bool handles_fault(const struct inspection *inspection, const struct thread *thread,
                          const struct step *trampoline)
{
    char status[8192];
    struct signal_frame frame;

    if (!arch_read_signal_frame(inspection->target->memory, trampoline->registers.value[ARCH_SP],
                                &frame))
        return false;
    proc_read(inspection->target->tasks, status, sizeof status, "%d/status", thread->tid);

    uint64_t blocked = proc_number(status, "SigBlk:", 16) & ~frame.blocked_before;
    if (blocked != 0 && (blocked & (blocked - 1)) == 0)
        return blocked & FATAL_FAULTS;
    if (frame.claimed_signal > 0 && frame.claimed_signal < NSIG)
        return SIGNAL_BIT(frame.claimed_signal) & FATAL_FAULTS;

    /* Without either of those, it is a fault if those are the only signals that it handles. */
    uint64_t caught = proc_number(status, "SigCgt:", 16) & ~LIBC_SIGNALS;
    return (caught & ~FATAL_FAULTS) == 0;
}

static void read_wait(const struct inspection *inspection, struct thread *thread,
                      const struct trace *trace)
{
    const struct frame *handler = stack_find_kind(thread->stack, FRAME_SIGNAL);

    thread->in_crash_handler =
        handler && stack_find_function(thread->stack, "abort|__GI_abort") > handler;
    for (size_t i = 0; i < trace->count; i++) {
        if (trace->steps[i].site->is_signal_return && !trace->steps[i].guessed)
            thread->in_crash_handler |= handles_fault(inspection, thread, &trace->steps[i]);
    }
}

static uint64_t read_caught_signals(const struct inspection *inspection)
{
    uint64_t caught =
        proc_number(inspection->target->status, "SigCgt:", 16) & ~(OWN_FAULTS | LIBC_SIGNALS);
    uint64_t blocked = caught;

    /* A handler cannot run while every thread blocks its signal. */
    VEC_EACH (thread, &inspection->process->threads) {
        char status[8192];

        if (!blocked || !thread_is_live(thread))
            continue;
        proc_read(inspection->target->tasks, status, sizeof status, "%d/status", thread->tid);
        blocked &= proc_number(status, "SigBlk:", 16);
    }
    return caught & ~blocked;
}

/* The last field of `stat` has the signal, unless the parent has already collected the stop. */
static bool is_stopped_by_terminal(const struct process *process)
{
    AUTO_FREE char *stat = process->threads.items->sample.state == 'T'
                               ? proc_slurp(AT_FDCWD, NULL, "/proc/%d/stat", process->pid)
                               : NULL;
    long signal = stat ? strtol(strrchr(stat, ' ') ?: stat, NULL, 10) : 0;

    return signal == SIGTTIN || signal == SIGTTOU;
}

/* Where frames are guessed, the user's may have no name. */
static bool may_run_own_code(const struct stack *stack)
{
    const struct frame *own = stack_find_program(stack);

    for (size_t i = 0; stack && !own && i < stack->count; i++) {
        const struct frame *frame = &stack->frames[i];

        if (frame->guessed && frame->module && frame_may_be_own(frame))
            own = frame;
    }
    return own && own->kind != FRAME_MANAGED;
}

/* Shells and interpreters can all set one, so only a program of the user's own counts. */
static bool may_set_alarm(const struct inspection *inspection)
{
    const struct target *target = inspection->target;
    bool is_own = false;

    VEC_EACH (thread, &inspection->process->threads)
        is_own |= may_run_own_code(thread->stack) && !thread->sample.is_32_bit;
    if (!is_own || !text_matches(inspection->process->runtime, "native"))
        return false;
    VEC_EACH (mapping, &target->maps.mappings) {
        if (strcmp(mapping->path, target->program) == 0) {
            const struct image *image = images_at(&inspection->code->images, mapping->start);

            return image && exports_has_import(target->memory, image, "alarm|ualarm|setitimer");
        }
    }
    return false;
}

/* The C library keeps the start argument above the stack. A library's small data count too. */
static void start_search(struct callback_search *search, const struct thread *thread)
{
    const struct inspection *inspection = search->inspection;
    uint64_t sp = thread->sample.call.sp;

    callback_add_words(search, sp, (candidate_scan_end(inspection->code, sp) - sp) / WORD);
    VEC_EACH (mapping, &inspection->target->maps.mappings) {
        const struct frame *frame = stack_find_module(thread->stack, text_basename(mapping->path));
        const struct image *image = frame && !frame_is_system(frame) && mapping->writable
                                        ? images_at(&inspection->code->images, mapping->start)
                                        : NULL;
        uint64_t end = image ? MAX(mapping->end, image->zeroed_start + image->zeroed_size) : 0;

        if (image && end - mapping->start <= SMALL_DATA)
            callback_add_words(search, mapping->start, (end - mapping->start) / WORD);
    }
}

/* An address within a function is one to return to. Unwind tables tell, also if it has no name. */
static const char *name_if_own(const struct inspection *inspection, const struct module *module,
                               uint64_t address)
{
    struct code *code = inspection->code;
    const struct stack file = { &(struct frame){ .module = module }, .count = 1 };

    if (!frame_may_be_own(runtime_mark_frames(inspection, &file)->frames))
        return NULL;

    struct site *site = code_site(code, address, false);
    if (site->rule.kind == RULE_OUTERMOST ||
        (site->rule.function_start ? site->rule.function_start != address
                                   : !code_frame(code, site).function))
        return NULL;

    const struct frame frame = code_frame(code, site);
    bool is_own =
        !frame.function || frame_is_own(&frame) || text_matches(frame.function, LAMBDA_CALLERS);
    return is_own && !text_matches(frame.function, "main")
               ? catalog_string(code->images.catalog, frame.function ?: "??")
               : NULL;
}

/* The size of an object is not known. The C library's own data lead to every thread and file. */
static const char *visit(struct callback_search *search, uint64_t address)
{
    const struct inspection *inspection = search->inspection;
    const struct image *image = images_at(&inspection->code->images, address);

    if (image && image->module->is_system)
        return NULL;
    if (image && maps_at(&inspection->target->maps, address)->executable)
        return name_if_own(inspection, image->module, address);
    if (address % WORD == 0)
        callback_add_words(search, address, OBJECT_WORDS);
    return NULL;
}

static void classify(const struct inspection *inspection)
{
    struct process *process = inspection->process;
    char timers[8];

    process->caught_signals = read_caught_signals(inspection);
    process->stopped_by_terminal = is_stopped_by_terminal(process);
    process->has_timer =
        proc_read(AT_FDCWD, timers, sizeof timers, "/proc/%d/timers", inspection->target->tid) > 0;
    if (runtime_alarm_would_kill(inspection) && may_set_alarm(inspection))
        runtime_allow_for_alarm(process);
    if (!process->language)
        callback_find(inspection, &(struct callback_reader){ 4, start_search, visit });

    VEC_EACH (thread, &process->threads) {
        /* To await a signal is to catch it, though it is blocked and has no handler. */
        process->caught_signals |= thread->wait.signals;
        if (thread->tid == process->pid && !thread_is_live(thread))
            runtime_set_exiting(process, PHASE_MAIN_RETURNED, thread);
        if (stack_find_function(thread->stack, LIBC_EXITS))
            runtime_set_exiting(process, PHASE_EXITING, thread);
    }
}

const struct runtime native_runtime = {
    .name = "native",
    .functions = "_[_sP]*|std::*|void std::*|*pthread_*|sem_*|futex_*|syscall|Perl_*",
    .allows_32_bit = true,
    .wait = read_wait,
    .classify = classify,
    .exit_status = libc_exit_status,
    .buffers = libc_exit_read_buffers,
};
