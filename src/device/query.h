/* Asking what the node's GPUs do, for all of a watcher's jobs. One query at most is outstanding. */
#pragma once

#include "device/readings.h"

#define DEVICE_QUERY_LIMIT (22 * SECOND)

/* Starts as zeroes, but for the first two. */
struct device_query {
    duration wait_limit; /* for a command that cannot come back: it asks once, and waits; or 0 */
    duration patience;   /* if not 0, it is the least by which the jobs may be judged elsewhere */

    /* The latest query that has ended. One that failed has ended too. */
    struct readings *readings; /* NULL if there is none */
    duration asked_at;         /* by duration_now() */
    bool has_vendor;           /* see asker.h */

    pid_t asker;                 /* it stays while a program is stuck */
    struct asker_answer *answer; /* NULL unless one is due */
    duration began_at;
};

/* Begins a query, unless one is outstanding. It does not wait. */
void device_query_start(struct device_query *query);

/* Takes the answer if it is there, or is overdue. It waits only if asked, up to `wait_limit`. */
void device_query_poll(struct device_query *query);
void device_query_wait(struct device_query *query);

/* Whether a poll has yet to take an answer. `query` may be NULL. */
bool device_query_is_pending(const struct device_query *query);

void device_query_clear(struct device_query *query);
