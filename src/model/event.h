/* What has happened to a job, as opposed to what its threads are doing. An input to the judge. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/duration.h"
#include "base/vec.h"
#include "model/sample.h"

enum event_kind {
    EVENT_NONE,
    EVENT_ENDED,      /* by itself, since the look */
    EVENT_TIMEOUT,    /* it has used up --timeout */
    EVENT_TERMINATED, /* its scheduler is about to kill it */
    EVENT_LEFTOVER,   /* it has ended, and the snapshot's processes have outlived it */
    EVENT_CRASH,      /* the snapshot's one process is dying of a fault */
};

/* What ties processes to a job that has ended, from the strongest. */
enum leftover_tie {
    LEFTOVER_UNKILLABLE, /* the scheduler has sent them SIGKILL, and still waits */
    LEFTOVER_TRACKED,    /* the job's group id or cgroup */
    LEFTOVER_HINTED,     /* an orphan's environment, and its owner has no other job here */
    LEFTOVER_DOUBTFUL,   /* the same, but the owner has */
};

struct leftover {
    pid_t pid;
    char name[NAME_SIZE];
    char state;   /* the letter in ps(1) */
    pid_t tracer; /* or 0 */
};

/* The fault that began a crash. The fields are those of siginfo_t. */
struct first_fault {
    int signal; /* 0 if it went unseen */
    int code;
    uint64_t address;
    pid_t sender;
    bool has_position;
    uint64_t sp, pc;
    bool was_handled; /* a handler ran, and a later signal ended the process */
};

struct event {
    enum event_kind kind;
    pid_t pid; /* the process that it is about */

    duration limit; /* EVENT_TIMEOUT */

    /* EVENT_LEFTOVER */
    enum leftover_tie tie;
    VEC(struct leftover) leftovers;

    /* EVENT_CRASH */
    pid_t tid;  /* the thread that took the fatal signal */
    int signal; /* also that of an EVENT_TERMINATED, if hangdog itself was sent one */
    struct first_fault fault;
};
