/*
 * How `check --job` and `stacks --job` talk with the `hangdog probe` that they start on each node.
 * Each newline on its standard input asks for a snapshot of every job, and the end of that input
 * ends it. It prints these marks, among which a login shell may print anything.
 */
#pragma once

#define PROBE_STARTED "\nhangdog-probe: started\n"
#define PROBE_READY "\nhangdog-probe: ready\n" /* it has watched for long enough, and goes on */
#define PROBE_ANSWERED "\nhangdog-probe: answered\n" /* follows the snapshots */

/* The longest that it watches before it is ready. */
#define PROBE_WATCH_LIMIT(patience, interval) (2 * (patience) + 16 * (interval))

/* If it is asked nothing for this much longer, whoever started it is taken to be gone. */
#define PROBE_IDLE_LIMIT (10 * MINUTE)
