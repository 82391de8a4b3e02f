/*
 * The watcher's end of a worker. Reading a job's memory and files can block past SIGKILL, and
 * parsing them can crash, so it is done by a process that can be abandoned.
 */
#pragma once

#include "worker/credentials.h"
#include "worker/link.h"

/*
 * Workers that have finished, and wait for another job of the same user. Each keeps the symbols
 * that it has read. All zeroes is an empty one.
 */
struct idle_workers {
    VEC(struct worker) list; /* the latest last */
};

struct worker_order {
    enum work work;
    const struct credentials *credentials;
    const int *fds; /* it gets copies, in this order */
    size_t fd_count;
    duration deadline; /* see duration_now() */
};

struct worker {
    struct wire in, out;
    const char *failure; /* once it is set, nothing more is sent or received */
    pid_t pid;
    int socket, pipe_end;
    duration deadline;
    struct credentials credentials; /* its `status` is a copy */
    duration pass;                  /* of its latest examination: see struct examination */
};

struct workers {
    pid_vec abandoned;         /* killed, and yet to die */
    struct idle_workers *idle; /* NULL: each worker is ended when it has finished */
    struct worker spare;       /* if it has a pid: started, and yet to be given any order */
};

/*
 * Starts the next worker ahead of its order. It then loads while the caller reads /proc, and its
 * fork has no table of threads to share, each page of which would fault at the next write.
 */
void workers_prepare(struct workers *workers);

/* Starts it or takes an idle one, and begins its order in `out`. worker_finish() must follow. */
void worker_start(struct worker *worker, struct workers *workers, const struct worker_order *order);

/* One packet, from `out` or into `in`. They give up at the deadline, or on a worker that is stuck.
 */
void worker_send(struct worker *worker);
bool worker_receive(struct worker *worker);

/* Gives it copies of descriptors, which it takes with the next packet: see link_receive_order(). */
void worker_pass(struct worker *worker, const int *fds, size_t count);

/* Whether it runs, or has since it had these counters, which are brought up to date. */
bool worker_has_run(const struct worker *worker, struct counters *counters);

/* Ends it, or keeps it idle. Returns NULL, or how it failed: static words after "the worker ". */
const char *worker_finish(struct worker *worker, struct workers *workers);

/* The one such failure that a retry with less to read may get past. */
extern const char worker_crashed[];

/* Reaps the abandoned ones that have died at last. */
size_t workers_count_stuck(struct workers *workers);

void workers_clear(struct workers *workers);
void idle_workers_clear(struct idle_workers *idle);
