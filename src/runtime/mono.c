/*
 * Mono exits in this order: it waits for foreground threads; runs ProcessExit handlers; sets its
 * `shutting_down` flag; aborts background threads and waits for them; and waits for the Finalizer.
 * Only the last step has a timeout, of 40 s (2 s in old versions).
 *
 * Distributions strip the binary, so only exported names are used.
 */
#include <string.h>

#include "base/hash.h"
#include "base/text.h"
#include "runtime/runtime.h"

#define RUNTIME_FILES "mono|mono-sgen*|mono-boehm|libmono*-2.0.so*|libmono.so*"
#define PRECOMPILED_FILES "*.dll.so|*.exe.so"

/* mkbundle links the runtime into a program of any name. */
static const struct mapping *find_runtime(const struct subject *subject)
{
    const struct maps *maps = &subject->target->maps;
    const struct mapping *runtime = maps_find_code(maps, RUNTIME_FILES);

    VEC_EACH (thread, &subject->process->threads) {
        if (!runtime && strcmp(thread->name, "SGen worker") == 0)
            runtime = maps_find_code(maps, "*");
    }
    return runtime;
}

static bool recognise(const struct subject *subject)
{
    return find_runtime(subject);
}

static void survey(const struct subject *subject)
{
    struct memory *memory = subject->target->memory;
    uint64_t getter =
        code_find_symbol(subject->code, find_runtime(subject), "mono_runtime_is_shutting_down");
    uint64_t flag = getter ? arch_getter_variable(memory, getter) : 0;

    subject->process->may_spin = flag && memory_u32(memory, flag) == 1;
}

static bool is_managed(const struct stack *stack)
{
    return stack_find_kind(stack, FRAME_MANAGED) || stack_find_module(stack, PRECOMPILED_FILES);
}

static bool is_in_runtime(const struct subject *subject, const struct frame *frame)
{
    return frame && frame->module && strcmp(frame->module->path, find_runtime(subject)->path) == 0;
}

/* The crash handler leaves no signal frame and unblocks the signal. Then it waits for a debugger.
 */
static bool awaits_debugger(const struct subject *subject, const struct thread *thread)
{
    if (thread->wait.kind != WAIT_CHILD ||
        !is_in_runtime(subject, runtime_inner_frame(thread->stack)))
        return false;
    VEC_EACH (holder, &thread->wait.holders) {
        const struct process *child = snapshot_process(subject->snapshot, holder->id);

        if (child &&
            (text_matches(child->name, "gdb*|lldb*") || strcmp(child->name, thread->name) == 0))
            return true;
    }
    return false;
}

static enum thread_role role_of(const struct subject *subject, const struct thread *thread)
{
    bool managed = is_managed(thread->stack);

    if (strcmp(thread->name, "Finalizer") == 0 && managed)
        return ROLE_FINALIZER;
    /* Threads inherit their names, so the pool's native monitor may be called this too. */
    if (strcmp(thread->name, "Timer-Scheduler") == 0 && managed)
        return ROLE_DELEGATE;
    if (managed || thread->tid == subject->process->pid ||
        !is_in_runtime(subject, runtime_root_frame(thread->stack)) ||
        !is_in_runtime(subject, runtime_inner_frame(thread->stack)))
        return ROLE_APPLICATION;

    /* The pool's selector polls the application's sockets. The rest only keep house. */
    return thread->wait.kind == WAIT_POLL ? ROLE_DELEGATE : ROLE_SERVICE;
}

/* Main runs under mono_jit_exec. What follows it runs directly under mono_main. */
static bool has_left_main(const struct stack *stack)
{
    return stack_find_function(stack, "mono_main") && stack->complete &&
           !stack_find_function(stack, "mono_jit_exec|mono_runtime_run_main");
}

static bool has_finalizer(const struct process *process)
{
    VEC_EACH (thread, &process->threads) {
        if (strcmp(thread->name, "Finalizer") == 0)
            return true;
    }
    return false;
}

static void annotate(const struct subject *subject)
{
    struct process *process = subject->process;

    VEC_EACH (thread, &process->threads) {
        if (!thread->stack)
            continue;
        thread->role = role_of(subject, thread);
        thread->in_crash_handler |= awaits_debugger(subject, thread);

        /* The Finalizer exists only once start-up, which also runs under mono_main, is over. */
        if (has_left_main(thread->stack) && has_finalizer(process))
            runtime_set_exiting(process, PHASE_MAIN_RETURNED, thread);
        if (thread->wait.deadline == DEADLINE_APPLICATION && process->may_spin &&
            stack_find_function(thread->stack, "mono_runtime_cleanup|mono_domain_finalize")) {
            thread->wait.deadline = DEADLINE_GIVE_UP;
            if (process->phase == PHASE_RUNNING)
                runtime_set_exiting(process, PHASE_EXITING, thread);
        }
    }
    if (process->phase != PHASE_RUNNING)
        runtime_mark_bystanders(process, is_managed);
}

const struct runtime mono_runtime = {
    .name = "mono",
    .recognise = recognise,
    .survey = survey,
    .annotate = annotate,
};
