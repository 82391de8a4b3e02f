/* What the kernel says of a thread or process. Never in reports. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/duration.h"

#define NAME_SIZE 64 /* the kernel's 16 bytes, even with each one escaped */

enum call_status {
    CALL_RUNNING, /* on a CPU, or waiting for one */
    CALL_BLOCKED, /* asleep in the system call `number` */
    CALL_FAULTED, /* asleep outside any call: in a page fault, or stopped */
    CALL_REFUSED, /* no permission to ask */
    CALL_GONE,
};

#define CALL_UNKNOWN (-1L) /* a `number` that cannot be interpreted */

struct call {
    enum call_status status;
    long number;
    uint64_t args[6];
    uint64_t sp, pc;
};

#define STOP_COST (10 * MICROSECOND) /* of a followed thread's own time on a CPU */

/* Totals over a thread's life. */
struct counters {
    duration on_cpu;
    duration queued; /* ready to run, but kept off the CPU */
    uint64_t runs;   /* how often it was given a CPU */
};

/* How much of a thread has been read since its wait last changed. */
enum detail {
    DETAIL_OUTLINE, /* what the call's number and arguments say */
    DETAIL_WAIT,    /* the wait's object and holders */
    DETAIL_STACK,   /* a stack that is good enough to judge by */
    DETAIL_FRAMES,  /* one with its runtime's frames */
    DETAIL_SHOWN,   /* one to show: with source lines, and a stop where that helps */
};

struct thread_sample {
    uint64_t start_time;
    char state; /* the letter in ps(1) */
    struct counters counters;
    uint64_t io_bytes;
    uint64_t call_bytes; /* of those, what it has read and written by system calls */
    uint64_t reaped_faults;
    uint64_t sleeps; /* how often it had slept by `sleeps_counted_at`; 0 if not counted */
    duration sleeps_counted_at; /* on the watch's clock */
    uint64_t sleeps_with_stops; /* the same, as of the instant when `stops` was counted */
    struct call call;
    struct call last_wait; /* the latest `call` that was asleep */
    bool is_32_bit;        /* so its calls, registers and memory mean nothing to hangdog */
    uint64_t user_ticks, system_ticks; /* when `may_yield` was last decided */
    bool may_yield;       /* it runs on and on, much of it in the kernel, and moves no data */
    bool in_filesystem;   /* asleep in the kernel until a disk or a file server answers */
    bool awaits_request;  /* it is a FUSE daemon's, and idle */
    bool is_serving;      /* whatever it does just now, hangdog has asked for */
    bool may_be_traced;   /* to follow its turns */
    uint64_t preemptions; /* how often it had been taken off a CPU, as of its last spell of work */

    /* Since the previous look: */
    bool is_new;
    bool ran;
    bool progressed; /* it moved data, reaped a process or went on to another wait */
    bool only_paged; /* that was no more than touching pages of mapped files */
    bool reaped;
    duration spent;      /* on a CPU, or starved of one */
    uint64_t bytes;      /* read and written */
    bool was_read;       /* by a worker */
    bool was_stopped;    /* hangdog stopped it, which makes it run a little */
    bool served_hangdog; /* it ran while `is_serving` */
    bool was_followed;   /* every system call that it made was seen */
    unsigned stops;      /* that following has added to its runs */
    bool stayed_in_call; /* a breakpoint on its wait's return address was set, and not reached */

    enum detail detail;
    bool stale;         /* it has run since it was read, if only back into the same call */
    uint64_t spin_mark; /* changes when a thread that spins in a wait gets out of it */
    unsigned fault;     /* in a crash: which of its faults the stack is of */
};

/* Who, beside root, may see a process's memory and registers, by the kernel's rule for ptrace. */
struct readers {
    enum {
        READERS_UNKNOWN,
        READERS_USER,
        READERS_NONE,
    } kind;
    uid_t user;
};

struct process_sample {
    uint64_t start_time;
    pid_t live_tid;         /* a thread to read the process through; 0 if all have exited */
    duration cpu;           /* of all its threads, past and present */
    uint64_t tcp_bytes;     /* sent and received through the connections that it has open */
    uint64_t new_tcp_bytes; /* of those, since the previous look */
    struct readers readers; /* of all that has been read of it */
    bool ran;
    bool lost_thread; /* an application thread has ended since the previous look */
};
