/* The worker's side: waits, stacks and runtimes for some of the job's processes. */
#pragma once

#include "job/job.h"
#include "model/policy.h"
#include "sample/crashed.h"
#include "sample/target.h"
#include "worker/plan.h"

struct tracer;

struct examination {
    struct snapshot *snapshot;
    const struct job *job;
    struct plan plan;
    enum stop_policy stop;
    struct tracer *tracer;
    const struct crashed_process *crashed; /* unless NULL, the one target is held in its exit */
    bool lines;
    const char *debuginfod;
    bool avoid_files;           /* an earlier worker is still stuck on one, or died of one */
    VEC(struct target) targets; /* all of one user */
};

/* Sends its results down `socket` as it gets them, so that all before a mishap are kept. */
void examine_targets(struct examination *examination, int socket);
