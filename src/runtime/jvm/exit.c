#include "runtime/jvm/exit.h"

#include <string.h>

#include "base/text.h"
#include "runtime/jvm/owners.h"
#include "runtime/jvm/walk.h"
#include "runtime/reader.h"
#include "stack/foresee.h"

static struct holder holder_for(const struct thread *thread, unsigned group)
{
    return (struct holder){ .kind = HOLDER_THREAD, .id = thread->tid, .group = group };
}

static bool is_awaited(const struct thread *thread, const struct thread *destroyer)
{
    return thread && thread != destroyer && !thread->is_daemon && *thread->runtime_name;
}

static bool is_locked_out(const struct thread *thread)
{
    return thread->wait.is_managed && thread->wait.kind == WAIT_MUTEX &&
           thread->wait.reach == REACH_HOLDERS && thread->wait.deadline != DEADLINE_APPLICATION;
}

/*
 * Each thread that waits for a lock must get it first, so each is a group of its own. Any other
 * may well be meant to run until somebody calls System.exit().
 */
static void await_non_daemons(const struct process *process, const java_thread_vec *threads,
                              struct thread *destroyer)
{
    bool has_locks = false;
    unsigned count = 0;

    VEC_EACH (java, threads)
        has_locks |= is_awaited(java->thread, destroyer) && is_locked_out(java->thread);
    VEC_EACH (java, threads) {
        if (!is_awaited(java->thread, destroyer) || (has_locks && !is_locked_out(java->thread)))
            continue;

        struct holder holder = holder_for(java->thread, has_locks ? count : 0);
        if (count++ == 0)
            reader_set_owner(&destroyer->wait, WAIT_JOIN, holder, "non-daemon threads");
        wait_add_holder(&destroyer->wait, holder);
    }
    if (!has_locks)
        owners_allow_anyone(process, &destroyer->wait);
}

/* The process ends when that thread is done, whatever has become of Java's main thread. */
static void await_exit(struct process *process, const struct thread *exiting)
{
    struct thread *launcher = process_thread(process, process->pid);

    runtime_set_exiting(process, PHASE_EXITING, exiting);
    if (launcher && launcher != exiting && launcher->wait.kind == WAIT_JOIN)
        reader_set_owner(&launcher->wait, WAIT_JOIN, holder_for(exiting, 0), "System.exit");
}

void exit_classify(const struct inspection *inspection, struct vm *vm,
                   const java_thread_vec *threads)
{
    struct thread *destroyer = NULL;

    VEC_EACH (java, threads) {
        struct thread *thread = java->thread;

        if (thread && thread->wait.kind == WAIT_JOIN &&
            walk_thread_is_in(vm, java->address, "java.lang.Shutdown.exit") &&
            walk_thread_is_in(vm, java->address, "java.lang.Shutdown.runHooks")) {
            await_exit(inspection->process, thread);
            return;
        }
        if (thread && strcmp(thread->runtime_name, "DestroyJavaVM") == 0) {
            runtime_set_exiting(inspection->process, PHASE_MAIN_RETURNED, thread);

            /* Once it is back in Java, it has gone on to the hooks. */
            if (thread->wait.kind != WAIT_NONE && reader_futex(thread) &&
                walk_anchor(vm, java->address).sp == 0)
                destroyer = thread;
        }
    }
    if (destroyer)
        await_non_daemons(inspection->process, threads, destroyer);
}

/*
 * System.exit() has its status as an argument, which can be read while it is interpreted. Once main
 * has returned or thrown, only the launcher knows which.
 */
int exit_read_status(const struct inspection *inspection, struct vm *vm,
                     const struct java_thread *java, const struct trace *trace)
{
    struct walk walk;
    uint8_t status;

    walk_from(vm, walk_anchor(vm, java->address), false, &walk);
    for (const struct java_call *call = walk.calls; call < walk.calls + walk.count; call++) {
        if (call->method && text_matches(call->method->function, "java.lang.Shutdown.exit"))
            return call->locals && memory_read(vm->memory, call->locals, &status, sizeof status)
                       ? status
                       : NO_EXIT_STATUS;
    }
    if (strcmp(java->thread->runtime_name, "DestroyJavaVM") != 0)
        return NOT_EXITING;
    for (size_t i = 0; i < trace->count; i++) {
        struct frame frame = code_frame(inspection->code, trace->steps[i].site);

        if (!text_matches(frame_module_name(&frame), "libjli.so"))
            continue;

        /* A main that has returned leaves the status to a thread that runs System.exit's hooks. */
        int own = foresee_status(inspection->code, trace, i, FORESEE_RESULT);
        return own == 0 && inspection->process->exiting_thread != java->thread->tid ? NOT_EXITING
                                                                                    : own;
    }
    return NO_EXIT_STATUS;
}
