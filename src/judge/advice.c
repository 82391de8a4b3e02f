#include "judge/advice.h"

static const char *const advice[FINDING_NO_PROGRESS + 1] = {
    [FINDING_STOPPED] =
        "Continue the process with kill -CONT, and find out what stopped it: a stray SIGSTOP, or "
        "a background process that touched the terminal.",
    [FINDING_IO_STALL] =
        "Check the server, daemon or disk behind that mount. The job may go on by itself once it "
        "answers, and until then even SIGKILL may not end it.",
    [FINDING_CRASH_HANDLER_HANG] =
        "The program has already crashed, so its results are not to be trusted. Fix the fault "
        "under the handler, and keep the handler to async-signal-safe calls, or turn it off "
        "(Mono: MONO_DEBUG=no-gdb-backtrace).",
    [FINDING_FINALIZER_HANG] =
        "A finalizer must not take a lock or wait for another thread. Release the resource in "
        "Dispose or close instead, and hold no lock while waiting for finalizers.",
    [FINDING_MPI_STALL] =
        "Start with the first rank listed. Every rank must make the same collective calls in the "
        "same order, and every receive needs a send that does not itself wait for it.",
    [FINDING_COLLECTIVE_STALL] =
        "Start with the first rank listed. Every rank must make the same collective calls in the "
        "same order, and under DistributedDataParallel each backward pass is one.",
    [FINDING_DEVICE_STALL] =
        "Look at what was launched before that line: a kernel that waits for a flag, or a stream's "
        "callback that needs a lock. If the GPU does not answer, check the node's log for Xid "
        "errors.",
    [FINDING_ABANDONED_LOCK] =
        "Unlock on every path out of a thread. After fork in a threaded program, call only "
        "async-signal-safe functions until exec, or guard the lock with pthread_atfork.",
    [FINDING_PIPE_DEADLOCK] =
        "Read a child's output before waiting for it, and close unused ends in every process. "
        "Give a daemon its own standard streams.",
    [FINDING_LOCK_CYCLE] =
        "Take these locks in the same order everywhere, and hold none while waiting for a thread "
        "or process that needs it.",
    [FINDING_SHUTDOWN_HANG] =
        "The work may be done: check the output. Then make the program tell that thread to stop "
        "before it exits. Until it does, 'hangdog run --kill --done-if COMMAND' ends such a job "
        "and keeps a good result.",
    [FINDING_ALL_BLOCKED] =
        "Find what should have ended that wait: a signal sent before the wait began, a worker that "
        "died, or input that never came. A timeout on the wait would turn this into an error.",
    [FINDING_NO_PROGRESS] =
        "Look there for a loop that cannot end, or for a call that never returns. If a step may "
        "rightly take this long without writing, give a longer --patience.",
};

const char *advice_for(enum finding_kind kind)
{
    return advice[kind];
}
