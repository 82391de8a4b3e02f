/*
 * The watcher's end of a worker. Reading a job's memory and files can block past SIGKILL, and
 * parsing them can crash, so it is done by a process that can be abandoned.
 */
#pragma once

#include "worker/credentials.h"
#include "worker/link.h"

/* Each takes up to three descriptors. A worker loads each library once for all its processes. */
#define WORKER_MAX_PROCESSES 64

/* Workers that were killed and have yet to die. */
struct workers {
    pid_vec abandoned;
};

struct worker_order {
    enum work work;
    const struct credentials *credentials;
    const int *fds; /* for it to inherit */
    size_t fd_count;
    duration deadline; /* see duration_now() */
};

struct worker {
    struct wire in, out;
    const char *failure; /* once it is set, nothing more is sent or received */
    pid_t pid;
    int socket, pipe_end;
    duration deadline;
};

/* Starts it, and begins its first packet in `out`. worker_finish() must follow, even on failure. */
void worker_start(struct worker *worker, struct workers *workers, const struct worker_order *order);

/* One packet, from `out` or into `in`. They give up at the deadline, or on a worker that is stuck.
 */
void worker_send(struct worker *worker);
bool worker_receive(struct worker *worker);

/* Kills it. Returns NULL, or how it failed: a static string that follows "the worker ". */
const char *worker_finish(struct worker *worker, struct workers *workers);

/* The one such failure that a retry with less to read may get past. */
extern const char worker_crashed[];

void workers_clear(struct workers *workers);
