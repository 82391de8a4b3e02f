/* HotSpot. A hung JVM keeps waking many times a second, on its own service threads. */
#include <string.h>

#include "base/text.h"
#include "runtime/perfmap.h"

#define RUNTIME_FILE "libjvm.so"

static bool is_managed(const struct stack *stack)
{
    return stack_find_kind(stack, FRAME_MANAGED);
}

static enum thread_role role_of(const struct thread *thread)
{
    const struct stack *stack = thread->stack;
    bool is_idle = thread->wait.kind == WAIT_COND && thread->wait.deadline != DEADLINE_RETRY &&
                   !stack_find_function(stack, "JVM_Sleep*");

    /* These are written in Java. The first two also run the application's code. */
    if (strcmp(thread->name, "Finalizer") == 0)
        return is_idle && thread->wait.deadline == DEADLINE_NONE ? ROLE_SERVICE : ROLE_FINALIZER;
    if (text_matches(thread->name, "Common-Cleaner|Cleaner-*|Reference Handl*|process reaper*"))
        return is_idle ? ROLE_SERVICE : ROLE_DELEGATE;
    return stack->complete && runtime_stays_within(stack, RUNTIME_FILE) ? ROLE_SERVICE
                                                                        : ROLE_APPLICATION;
}

/* "void Job.main(java.lang.String[])", or one of the JVM's own, such as "StubRoutines (1)". */
static void read_name(char *name, struct frame *frame, struct catalog *catalog)
{
    if (text_matches(name, "* *.*(*)")) {
        name = strchr(name, ' ') + 1;
        *strchr(name, '(') = '\0';
    }
    frame->function = catalog_string(catalog, name);
}

static void add_frames(const struct inspection *inspection, struct thread *thread,
                       const struct trace *trace)
{
    perfmap_name_frames(inspection, thread, trace, read_name, NULL);
}

static void classify(const struct inspection *inspection)
{
    struct process *process = inspection->process;

    VEC_EACH (thread, &process->threads) {
        if (!thread->stack)
            continue;

        /* A thread blocked on a monitor wakes once a second, in case it missed a wake-up. */
        if (runtime_is_called_from(
                thread->stack,
                "ObjectMonitor::EnterI*|ObjectMonitor::ReenterI*|ObjectMonitor::*enter*")) {
            thread->wait.kind = WAIT_MUTEX;
            if (thread->wait.deadline == DEADLINE_APPLICATION)
                thread->wait.deadline = DEADLINE_RETRY;
        }
        thread->role = role_of(thread);
        thread->in_crash_handler |=
            stack_find_function(thread->stack, "VMError::report_and_die*") != NULL;

        /* The launcher's thread runs main, and then waits in the JVM for the other threads. */
        const struct frame *root = runtime_root_frame(thread->stack);
        if (stack_find_function(thread->stack, "jni_DestroyJavaVM*") ||
            (root && thread->tid != process->pid &&
             text_matches(frame_module_name(root), "libjli.so") && thread->wait.kind == WAIT_COND &&
             !is_managed(thread->stack)))
            runtime_set_exiting(process, PHASE_MAIN_RETURNED, thread);
    }
    if (process->phase != PHASE_RUNNING)
        runtime_mark_bystanders(process, is_managed);
}

const struct runtime jvm_runtime = {
    .name = "jvm",
    .libraries = RUNTIME_FILE,
    .functions = "os::*|Unsafe_*|Parker::*|ObjectMonitor::*|ObjectSynchronizer::*|JVM_*|"
                 "PosixSemaphore::*|Monitor::*|Threads::*|InterpreterRuntime::*|SharedRuntime::*|"
                 "ContinueInNewThread|JLI_*|CallJavaMain*",
    .reserved_signals = SIGNAL_BIT(SIGUSR2) | SIGNAL_BIT(SIGHUP) | END_REQUESTS | REALTIME_SIGNALS,
    .state_size = sizeof(struct perfmap),
    .frames = add_frames,
    .classify = classify,
    .close = perfmap_close,
};
