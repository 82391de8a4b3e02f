/* One thread under ptrace. This is the only code that calls it. */
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "sample/arch.h"

enum tracee_scope {
    TRACEE_ALONE,  /* its signals and its end */
    TRACEE_CALLS,  /* its system calls too, after each tracee_step() */
    TRACEE_FAMILY, /* its exec and exit too, and every thread and process that it starts */
};

enum tracee_event {
    TRACEE_ENDED,     /* its parent cannot wait for it before tracee_collect() */
    TRACEE_SIGNALLED, /* it is about to take `signal` */
    TRACEE_SUSPENDED, /* by job control */
    TRACEE_PAUSED,    /* it is new, was continued, or was interrupted */
    TRACEE_CALLING,   /* at the entry or the exit of a system call */
    TRACEE_FORKED,
    TRACEE_EXECUTED,
    TRACEE_EXITING, /* its memory is still there */
};

struct tracee_stop {
    pid_t tid;
    enum tracee_event event;
    int signal; /* 0 unless TRACEE_SIGNALLED */
};

/* Only the thread that seized it may go on to the rest. That thread's exit detaches it. */
bool tracee_seize(pid_t tid, enum tracee_scope scope);
bool tracee_interrupt(pid_t tid);

/* A first thread vanishes with no report when another calls exec. */
bool tracee_is_attached(pid_t tid);

/* Whether this tracee, or any for 0, has stopped. It says so again until the stop is dealt with. */
bool tracee_poll(pid_t tid, struct tracee_stop *stop);

/* Consumes the stop's report. Never for a signal, which would be lost if the tracer then exited. */
void tracee_collect(const struct tracee_stop *stop);

/* Each lets the thread do what it would have done untraced. */
void tracee_resume(const struct tracee_stop *stop);
void tracee_step(const struct tracee_stop *stop); /* not for TRACEE_ENDED or TRACEE_SUSPENDED */
void tracee_detach(const struct tracee_stop *stop);

/* The rest are for a thread that has stopped. */
void tracee_set_scope(pid_t tid, enum tracee_scope scope);
bool tracee_read_signal(pid_t tid, siginfo_t *info);
bool tracee_read_registers(pid_t tid, struct user_state *user); /* false if 32-bit */
void tracee_write_registers(pid_t tid, struct user_state *user);
bool tracee_replace_call(pid_t tid, int number); /* at the entry of a call */

/* At TRACEE_EXITING, its wait status. At TRACEE_EXECUTED, the id that it had before. */
int tracee_event_detail(pid_t tid);
