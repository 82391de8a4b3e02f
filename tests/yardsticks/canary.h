/* What the parts of the canary share. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

/* One thread, blocked in one call. */
struct probe {
    const char *name;
    long (*call)(struct probe *);    /* sets up, then blocks */
    void (*release)(struct probe *); /* NULL: the call ends by its own timeout */
    long want;                       /* the undisturbed result, or -errno */
    long got;
    double start, took;
    pthread_t thread;
    int fd[2];
    atomic_int tid;
    atomic_bool entered, released, done;
    bool early;
};

struct probes {
    struct probe *begin, *end;
};

struct totals {
    int disturbed, total;
};

/* Monotonic seconds. */
double canary_now(void);

/* Starts a thread, or ends the program. */
pthread_t canary_start(void *(*function)(void *), void *argument);

/* Sets up what the blocking calls share. The calling thread must be the one to release them. */
struct probes calls_prepare(int timeout_s);

/* Starts the busy threads. */
void busy_start(void);

/* Ends them, and prints and counts how each fared. */
void busy_finish(struct totals *totals);
