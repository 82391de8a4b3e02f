/*
 * Asking the watcher of `hangdog run` for a report out of turn. A request is a queued SIGURG, which
 * a process that does not expect it ignores.
 */
#pragma once

#include "watch/loop.h"

enum request {
    REQUEST_REPORT = 1,
    REQUEST_LAST_REPORT, /* the scheduler is about to kill the job */
    REQUEST_TERMINATED,  /* the parent has been sent SIGTERM, by the supervisor's `terminator` */
};

void request_send(pid_t watcher, enum request request);

/* The same, and waits until the report is written. False if that took longer than `limit`. */
bool request_and_wait(pid_t watcher, enum request request, duration limit);

/*
 * In the watcher: runs the loop until `alarm` is readable, and serves requests meanwhile. It calls
 * `on_sigterm` when it or its parent is sent that.
 */
void request_loop(struct loop loop, struct watched *watched, int alarm,
                  void (*on_sigterm)(struct watched *watched, pid_t sender));
