/* A probe on each node of some jobs. All are waited for at once, and each only for so long. */
#pragma once

#include "base/labels.h"
#include "format/input.h"
#include "nodes/launch.h"

#define PROBES_MAX 1024

struct probe {
    const struct located_job *job; /* its owner's first that is on its node */
    const struct job_part *part;
    string_vec command;

    enum launcher launcher; /* the next to try */
    struct launch launch;
    bool has_started;
    const char *awaited; /* a mark of probe_protocol.h, or NULL */
    duration deadline;
    byte_vec heard; /* since the latest request */
    size_t searched;
    string_vec failures; /* what came of each launcher; it is silent if it has no `launch.child` */
};

/* Set the first two members, and leave the rest zero. */
struct probes {
    const string_vec *command; /* the handles of a node's jobs are added to it */
    duration watch_limit;
    struct labels names;
    VEC(struct probe) all; /* by the index of their name */
};

/* Which probe looks at that part. It runs as the job's owner, so each owner has one on a node. */
char *probes_name(const struct located_job *job, const struct job_part *part);

/* Returns once each is ready or silent. False, with a message, if there are too many. */
bool probes_start(struct probes *probes, const located_job_vec *jobs);

/* Has all look at the same moment, and returns once each has answered, in `heard`, or is silent. */
void probes_ask(struct probes *probes);

bool probe_is_silent(const struct probe *probe);
void probes_clear(struct probes *probes);
