/*
 * The tracer of --catch-crashes: a thread that stays attached to all of the job. The job waits for
 * it at every signal, fork, exec and exit, so it touches neither the job's memory nor any file
 * outside /proc, and waits for nobody. It lasts as long as its process.
 */
#pragma once

#include "sample/crashed.h"

struct tracer;

/* Follows `root` and all that it starts. SIGCHLD must be blocked. NULL, with errno, on failure. */
struct tracer *tracer_start(pid_t root);

/*
 * Waits for a crash. The process is held until tracer_release(), which frees the result, or for
 * EXIT_STOP_LIMIT. NULL once tracer_stop_reporting() has been called and no crash is left.
 */
const struct crashed_process *tracer_await_crash(struct tracer *tracer);
void tracer_release(struct tracer *tracer, const struct crashed_process *crashed);
void tracer_stop_reporting(struct tracer *tracer);

/*
 * Nobody else can stop a thread that is traced, so the tracer does it on request. The thread runs
 * on at tracer_unpause() or after `limit`. That call is required either way, and is true if the
 * thread was held until then.
 */
bool tracer_pause(struct tracer *tracer, pid_t tid, duration limit, struct user_state *user);
void tracer_change_registers(struct tracer *tracer, const struct user_state *user);
bool tracer_unpause(struct tracer *tracer);
