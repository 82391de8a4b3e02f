#include "runtime/jvm/exit.h"

#include <string.h>

#include "runtime/jvm/walk.h"
#include "runtime/reader.h"

static struct holder holder_for(const struct thread *thread, unsigned group)
{
    return (struct holder){ .kind = HOLDER_THREAD, .id = thread->tid, .group = group };
}

/* It needs all of them, so each is a group of its own. */
static void await_non_daemons(const java_thread_vec *threads, struct thread *destroyer)
{
    unsigned count = 0;

    VEC_EACH (java, threads) {
        const struct thread *thread = java->thread;

        if (!thread || thread == destroyer || thread->is_daemon || !*thread->runtime_name)
            continue;
        if (count == 0)
            reader_set_owner(&destroyer->wait, WAIT_JOIN, holder_for(thread, 0),
                             "non-daemon threads");
        wait_add_holder(&destroyer->wait, holder_for(thread, count++));
    }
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
        await_non_daemons(threads, destroyer);
}
