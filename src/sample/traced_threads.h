/* The threads that the tracer follows, and making way for a debugger that one of them starts. */
#pragma once

#include "sample/fault.h"
#include "sample/tracee.h"

struct roster_entry {
    pid_t tid;
    pid_t pid; /* 0 until roster_process() is asked */
    fault_vec faults;
    bool leaving;  /* to be detached at its next stop */
    bool mourned;  /* its process's death has been told */
    pid_t patient; /* in a debugger: the process that was let go for it */
};
typedef VEC(struct roster_entry) roster;

/* Adds the thread if it is new. The result is good until the next addition or removal. */
struct roster_entry *roster_get(roster *threads, pid_t tid);
pid_t roster_process(struct roster_entry *entry);

/* The thread has ended. If it was a debugger, its patient is followed again. */
void roster_remove(roster *threads, pid_t tid);

/* Deals with a TRACEE_EXECUTED stop. */
void roster_note_exec(roster *threads, const struct tracee_stop *stop);
