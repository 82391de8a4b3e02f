/* Divides a job's processes among workers, and warns of what they could not read. */
#pragma once

#include "worker/examination.h"
#include "worker/worker.h"

/* How a job's threads are read. */
struct read_settings {
    rule_vec rules; /* borrowed */
    enum stop_policy stop;
    struct tracer *tracer;     /* NULL unless crashes are being caught */
    struct follower *follower; /* NULL unless turns are to be followed */
    bool lines;                /* look up source lines for the stacks that are shown */
    bool only_own_lines;       /* and of those, only for frames that may be the user's own */
    pid_t exit_of;             /* the process whose `exit` is to be read, or 0 */
    bool locals;               /* read the variables of own frames in the stacks that are shown */
    const char *debuginfod;    /* the servers to ask for debug files, or NULL for none */
};

struct dispatch {
    struct snapshot *snapshot;
    const struct job *job;
    struct read_settings settings;
    const struct crashed_process *crashed; /* see struct examination */
    struct workers workers;
    bool is_still; /* see plan.job_is_still */
};

/* Examines what `depth` calls for, and gives up on the rest at `deadline` (see duration_now). */
void dispatch_pass(struct dispatch *dispatch, enum depth depth, duration deadline);
