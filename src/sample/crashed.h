/* A process that a fault is killing, and the faults that may have led to that. */
#pragma once

#include <signal.h>

#include "model/report.h"
#include "sample/arch.h"

#define FAULTS_KEPT 32 /* for each thread: a crash handler may probe memory, and fault again */

/* One of SIGSEGV, SIGBUS, SIGILL, SIGFPE and SIGABRT, as a thread was about to take it. */
struct fault {
    siginfo_t info;
    struct registers registers; /* none are known of a 32-bit thread */
    duration time;
};
typedef VEC(struct fault) fault_vec; /* the latest last */

struct exiting_thread {
    pid_t tid;
    struct registers registers;
};

struct crashed_process {
    pid_t pid;
    struct {
        pid_t ppid;
        char name[NAME_SIZE];
    } was;
    int signal;
    pid_t culprit;    /* the thread that took it */
    fault_vec faults; /* the culprit's, of which the last was fatal; empty if that was missed */
    VEC(struct exiting_thread) threads;
};

bool crashed_signal_is_fault(int signal);

/* Adds the signal at which this tracee has stopped. It does not touch the job's memory. */
void crashed_note_fault(fault_vec *faults, pid_t tid);

/* Adds a tracee that has stopped in its exit. */
void crashed_add_thread(struct crashed_process *crashed, pid_t tid);

/* Makes this thread the culprit, if its fault is the latest so far that could have been fatal. */
void crashed_weigh_thread(struct crashed_process *crashed, pid_t tid, const fault_vec *faults);

/* Where the thread was at the end, or NULL. */
const struct registers *crashed_registers(const struct crashed_process *crashed, pid_t tid);

void crashed_clear(struct crashed_process *crashed);
