/* The threads that the tracer follows, and making way for a debugger that one of them starts. */
#pragma once

#include "sample/crashed.h"
#include "sample/tracee.h"

struct traced_thread {
    pid_t tid;
    pid_t pid; /* 0 until traced_threads_process() is asked */
    fault_vec faults;
    bool leaving;  /* to be detached at its next stop */
    bool reported; /* its process's death has been told */
    pid_t patient; /* in a debugger: the process that was let go for it */
};
typedef VEC(struct traced_thread) traced_threads;

/* Adds the thread if it is new. The result is good until the next addition or removal. */
struct traced_thread *traced_threads_get(traced_threads *threads, pid_t tid);
pid_t traced_threads_process(struct traced_thread *entry);

/* The thread has ended. If it was a debugger, its patient is followed again. */
void traced_threads_remove(traced_threads *threads, pid_t tid);

/* Deals with a TRACEE_EXECUTED stop. */
void traced_threads_note_exec(traced_threads *threads, const struct tracee_stop *stop);
