/* The threads that the tracer follows, and detaching them for a debugger that they start. */
#pragma once

#include "sample/crashed.h"
#include "sample/tracee.h"

struct traced_thread {
    pid_t tid;
    pid_t pid; /* 0 until traced_threads_process() is asked */
    fault_vec faults;
    bool leaving;   /* to be detached at its next stop */
    bool reported;  /* its process's crash has been reported */
    pid_t debuggee; /* in a debugger: the process that was detached for it */
};
typedef VEC(struct traced_thread) traced_threads;

/* Adds the thread if it is new. The result is good until the next addition or removal. */
struct traced_thread *traced_threads_get(traced_threads *threads, pid_t tid);
pid_t traced_threads_process(struct traced_thread *entry);

/* Forgets an exited thread, and reattaches to any process that it was debugging. */
void traced_threads_remove(traced_threads *threads, pid_t tid);

/* Deals with a TRACEE_EXECUTED stop. */
void traced_threads_note_exec(traced_threads *threads, const struct tracee_stop *stop);
