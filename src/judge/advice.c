#include "judge/advice.h"

#include <ctype.h>

#include "base/alloc.h"
#include "base/text.h"
#include "judge/shape.h"

#define WORK_MAY_BE_DONE "The work may be done: check the output. "
#define UNTIL_THEN " Until then, 'hangdog run --kill --finish' lets it exit with its own status."

static const char *const by_kind[FINDING_NO_PROGRESS + 1] = {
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
        "Every rank must make the same collective calls in the same order, and every receive needs "
        "its send. Look for a branch or a loop that the first rank listed takes differently.",
    [FINDING_COLLECTIVE_STALL] =
        "Every rank must make the same collective calls in the same order, and under "
        "DistributedDataParallel each backward pass is one. Move such a call out of any branch "
        "that only some ranks take, such as 'if rank == 0'.",
    [FINDING_DEVICE_STALL] =
        "A kernel that was launched before that line may be waiting for a flag, or a stream's "
        "callback for a lock. Run with CUDA_LAUNCH_BLOCKING=1, and the job will stop at that "
        "launch. If the GPU does not answer, check the node's log for Xid errors.",
    [FINDING_ABANDONED_LOCK] =
        "Unlock on every path out of a thread or process, or make the mutex robust. If it was "
        "forked, fork before starting any thread.",
    [FINDING_PIPE_DEADLOCK] =
        "Read a child's output before waiting for it, and close unused ends in every process.",
    [FINDING_LOCK_CYCLE] =
        "These threads take the same locks in different orders. Take them in one order everywhere, "
        "or release the first before taking the second.",
    [FINDING_SHUTDOWN_HANG] = WORK_MAY_BE_DONE
    "Then tell that thread to stop before the program ends, or make it a daemon (background) "
    "thread." UNTIL_THEN,
    [FINDING_ALL_BLOCKED] =
        "Find what should have ended that wait: a signal sent before the wait began, a worker that "
        "died, or input that never came. A timeout on the wait would turn this into an error.",
    [FINDING_NO_PROGRESS] =
        "Look there for a loop that cannot end, or for a call that never returns. If a step may "
        "rightly take this long without writing, give a longer --patience.",
};

static const char *const by_shape[SHAPE_COUNT] = {
    [SHAPE_LOCK_TAKEN_TWICE] =
        "The thread already holds this lock, from a caller or from a path that did not release it. "
        "Release it on every path, take it only once, or make it recursive.",
    [SHAPE_FILE_LOCKED_TWICE] = "The lock is taken twice: by a process, and again by one that it "
                                "waits for. Take it in only "
                                "one of the two places, or release it before starting the other.",
    [SHAPE_WAITS_HOLDING_LOCK] =
        "One thread waits for another while it holds a lock that the other needs. Release the lock "
        "before that wait.",
    [SHAPE_JOIN_CYCLE] = "Each thread waits for the other to end. Remove one of the two waits: an "
                         "exit hook must not "
                         "join the thread that is exiting.",
    [SHAPE_INTERPRETER_LOCK] = "One thread takes the mutex while it holds the GIL, and another the "
                               "other way round. Release "
                               "the GIL (Py_BEGIN_ALLOW_THREADS) before taking the mutex.",
    [SHAPE_INITIALISERS] =
        "A class's static initialiser needs another class or thread, which needs that class. Move "
        "that step out of the initialiser, or initialise the classes on one thread first.",
    [SHAPE_FORKED_LOCK] =
        "Fork before starting any thread, or guard the lock with pthread_atfork. After a fork in a "
        "threaded program, only async-signal-safe functions may be called until exec.",
    [SHAPE_OWNER_EXITED] =
        "Another thread or process ended between locking this mutex and unlocking it. Where else "
        "it is locked, look for a return, an exit or a crash before the unlock, and unlock there. "
        "A robust mutex (PTHREAD_MUTEX_ROBUST) would survive that.",
    [SHAPE_OUTPUT_UNREAD] =
        "The child has filled its pipe, and nobody reads it. Read all of its output, standard "
        "error "
        "too, before or while waiting for it (Python: communicate()), or send it to a file.",
    [SHAPE_QUEUE_UNDRAINED] = "A process cannot end until what it put on a queue has been read. "
                              "Take all the results from "
                              "the queue before joining it.",
    [SHAPE_QUEUE_UNENDED] =
        "Nothing is left to put an item in that queue. See whether its producer has "
        "ended early, and have it always send one end marker for each consumer.",
    [SHAPE_BOTH_WRITE] =
        "Both sides write, and neither reads. Read the child's output while writing its input, "
        "from "
        "another thread (Python: communicate()), or use a file for one of the two.",
    [SHAPE_WRITES_TO_ITSELF] = "Nothing reads the pipe while it is written. Start its reader "
                               "first, in another process, or "
                               "use a file.",
    [SHAPE_READS_FROM_ITSELF] =
        "It has the pipe's other end open itself, so the input can never end. Close that end "
        "before reading, or open the pipe only for reading, and check that its writer was started.",
    [SHAPE_INPUT_NOT_CLOSED] =
        "The child reads until its input ends, and the parent still has that pipe open. Close it "
        "before waiting for the child, and do not let other children inherit it.",
    [SHAPE_BOTH_READ] =
        "Each side waits for the other to speak. Check whose turn it is, and that the last message "
        "was complete and flushed. If the child reads all its input first, as sort does, close "
        "that "
        "input before reading its answer.",
    [SHAPE_STRAY_WRITER] =
        "A process left in the background has inherited the pipe, so its end never comes. Give "
        "that "
        "process its own output (>/dev/null 2>&1), or stop it, or wait only for the child's exit.",
    [SHAPE_RANK_GONE] = "Look in the output for an error in the rank that has left, and have an "
                        "error end all ranks "
                        "(MPI_Abort, python -m mpi4py). If it simply finished first, give every "
                        "rank the same number "
                        "of steps, as with drop_last.",
    [SHAPE_RANK_FINISHED] =
        "One rank has finished while the others still wait for it. Look for a branch, a shorter "
        "loop or an error by which it skips their call. Every rank must make every collective "
        "call, and an error must end them all (MPI_Abort).",
    [SHAPE_RANKS_NOT_JOINED] =
        "Not every rank has joined this group. Start as many ranks as its size says, and have each "
        "of them make this call, with the same address and members.",
    [SHAPE_RANKS_RECEIVE] =
        "The ranks wait to receive, and none sends. Have one side send first, or use MPI_Sendrecv "
        "or non-blocking calls.",
    [SHAPE_RANKS_SEND] = "The ranks wait for their messages to be received, and none receives. "
                         "Have one side receive "
                         "first, or use MPI_Sendrecv or non-blocking calls.",
    [SHAPE_RANKS_MISMATCH] = "One rank sends while another receives, and the two do not match. "
                             "Compare their tags, ranks "
                             "and communicators.",
    [SHAPE_RANKS_BEHIND_GPU] =
        "These lines only wait for the GPU, so compare each rank's last collective call before its "
        "line. All ranks must make the same ones in the same order, and a backward pass is one. "
        "Move that call out of any branch that only some take, such as 'if rank == 0'.",
    [SHAPE_LOCKS_CROSSED] =
        "These threads probably each hold the lock that another wants. Take the locks in one order "
        "everywhere, and never take one that the thread already holds.",
    [SHAPE_LOCK_NOT_RELEASED] =
        "Most often the thread holds this lock already. Look above that line, and in its callers, "
        "for where it is taken first, and take it only once or make it reentrant. Otherwise some "
        "path has skipped its release, or its holder waits for this thread.",
    [SHAPE_NO_INPUT] =
        "It reads from outside the job, and nothing comes. Give it its input as a file or an "
        "argument, or </dev/null if it needs none, or see why whatever feeds it has stopped.",
    [SHAPE_NO_CLIENT] = "It waits for a worker or client to connect, and none does. That one has "
                        "probably failed to start, or has the wrong address: keep its output, or "
                        "run its command by hand. A short timeout would turn this into an error.",
    [SHAPE_AWAITS_FUTURE] =
        "Nothing is left to complete the future that it awaits. Set its result or its exception on "
        "every path, and look for a task that failed without being awaited.",
    [SHAPE_ENDLESS_SLEEP] =
        "The others may be waiting for the thread that sleeps. Check the length of its sleep: a "
        "time in the wrong unit, or a negative one taken as unsigned, comes to years.",
    [SHAPE_EXIT_HANDLER] =
        WORK_MAY_BE_DONE "Then keep the exit handler from waiting for threads that may have ended, "
                         "or give its wait a timeout." UNTIL_THEN,
    [SHAPE_FIFO_UNOPENED] = "Nothing has opened the FIFO's other end. Start its writer and its "
                            "reader side by side, and "
                            "check whether one of them has failed.",
    [SHAPE_IDLE_LOCK_HOLDER] =
        "The lock's holder has finished with it but not released it. Unlock or close the file when "
        "its work is done, and do not let children inherit it.",
    [SHAPE_OUTSIDE_LOCK_HOLDER] =
        "A process outside the job holds the lock. See whether it is still working. If it is left "
        "over from an earlier run, end it; if runs may overlap, give the wait a timeout.",
};

/* The first row that fits counts. A pattern is of lower case, and NULL fits anything. */
static const struct row {
    enum finding_kind kind;
    const char *call;   /* as the user wrote it */
    const char *within; /* any function of its stack */
    const char *advice;
} by_call[] = {
    { FINDING_SHUTDOWN_HANG, NULL, "*threadpoolexecutor.gettask",
      WORK_MAY_BE_DONE "An executor's idle threads keep the program alive: call shutdown() on it "
                       "when the work is done." UNTIL_THEN },
    { FINDING_ALL_BLOCKED, NULL, "*.__del__",
      "The garbage collector runs __del__ at any moment, even while its thread holds the lock that "
      "this call needs. Do that work in close(), or in a 'with' block." },
    { FINDING_ALL_BLOCKED, "*.getresponse", "*httpwebrequest*",
      "It may be waiting for one of the few connections that are allowed to a host. Dispose of "
      "every response, also on errors, so that its connection is given back." },
    { FINDING_ALL_BLOCKED, NULL,
      "*connpool*|*connectionpool*|*.getconnection|*pool*.borrow*|*pool._do_get",
      "All of the pool's connections are in use, probably because they were never given back. "
      "Close "
      "every response or connection, also on errors." },
    { FINDING_ALL_BLOCKED, "*queue*.join|*queue*.join_thread", NULL,
      "Call task_done() for each item, in a finally block. See that a worker was started and has "
      "not died of an exception, and limit its retries of a failing item." },
    { FINDING_ALL_BLOCKED,
      "*future*|*promise*|task.wait*|*get_result|*.result|*result.get|ray.get|fetch", NULL,
      "Nothing completes that task or future. Set its result or its error on every path, and never "
      "block on it from the thread, event loop or actor that has to run it." },
    { FINDING_ALL_BLOCKED, "*block_on", NULL,
      "Every task in it awaits something. Look there for a receive whose channel still has a "
      "sender, and drop that sender first; or for a lock that is held across an await." },
    { FINDING_ALL_BLOCKED, "*.put|put!|*.push|*enqueue|chan send|*sender*send|*queue*.add|*.offer",
      NULL,
      "The queue is full, and nothing takes from it. See whether its consumer has failed or "
      "stopped "
      "early, and stop the producer when it does." },
    { FINDING_ALL_BLOCKED,
      "*.get|*take|take!|iterate|*queue*.poll|*dequeue|*.pop|*.shift|chan "
      "receive|*receiver*recv|*.recv_timeout",
      NULL,
      "Nothing is left to put an item in that queue or channel. See whether its producer has "
      "failed "
      "or ended early, and have it always send an end marker or close the channel." },
    { FINDING_ALL_BLOCKED, "*latch*|*waitgroup*|*countdown*", NULL,
      "The count never reaches zero. Count down in a finally or defer, so that a worker which "
      "fails "
      "or returns early still does, and check the initial count." },
    { FINDING_ALL_BLOCKED, "*barrier*", NULL,
      "Not every party reaches the barrier. Look for one that skips it, has failed, or waits for a "
      "lock that is held here, and check the barrier's count." },
    { FINDING_ALL_BLOCKED, "*rlock|*rwlock*|*rwmutex*", NULL,
      "A writer waits for the readers, and a reader that locks again waits behind it. Do not take "
      "a "
      "read lock twice, and release it on every path." },
    { FINDING_ALL_BLOCKED, "*event*|*waithandle*|*.waitone", NULL,
      "Nothing is left to set that event. Set it on every path, errors too, or give the wait a "
      "timeout. If it is only there to keep the job running, sleep instead." },
    { FINDING_ALL_BLOCKED, "*cond*|*.wait|*.await|wait", NULL,
      "Nothing is left to signal it, or the signal came before the wait began. Wait in a loop that "
      "tests a flag under the lock, and set the flag and signal on every path." },
    { FINDING_ALL_BLOCKED, "sched_yield", NULL,
      "It spins until another thread does something, and that thread has ended or is not there. "
      "Look at what the loop tests, and have it give up after a time." },
    { FINDING_ALL_BLOCKED, "*sem*", NULL,
      "Find the code that should release (post) that semaphore, and the error, return or condition "
      "by which it is skipped. Release it on every path, and check its initial count." },
    { FINDING_ALL_BLOCKED, "select|*epoll*|*poll", NULL,
      "None of the things that it waits for can still happen. See whether whatever should send to "
      "it has ended or was never started, and add a timeout." },
};

static bool matches(const char *name, const char *patterns)
{
    AUTO_FREE char *lower = alloc_string(name ?: "");

    for (char *at = lower; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return text_matches(lower, patterns);
}

static bool is_within(const struct subject *subject, const char *patterns)
{
    const struct stack *stack = subject->stack;

    for (size_t i = 0; stack && i < stack->count; i++) {
        if (matches(stack->frames[i].function, patterns))
            return true;
    }
    return false;
}

const char *advice_for(const struct wait_graph *graph, const struct cause *cause,
                       const struct subject *subject)
{
    /* The ranks only wait for a straggler, so its own wait is what to mend. */
    enum finding_kind kind = cause->straggler != NO_VERTEX ? FINDING_ALL_BLOCKED : cause->kind;
    enum shape shape = shape_of(graph, cause, subject);

    if (shape)
        return by_shape[shape];
    ARRAY_EACH (row, by_call) {
        if (row->kind == kind &&
            (!row->call || matches(subject->call ?: subject->wait->call, row->call)) &&
            (!row->within || is_within(subject, row->within)))
            return row->advice;
    }
    return by_kind[kind];
}

const char *advice_for_kind(enum finding_kind kind)
{
    return by_kind[kind];
}
