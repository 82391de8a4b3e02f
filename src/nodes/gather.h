/* Snapshots from many nodes, sorted into jobs, and each job judged as a whole. */
#pragma once

#include "model/report.h"
#include "nodes/clocks.h"
#include "rules/rule.h"

#define GATHER_MAX_AGE (2 * MINUTE) /* of a snapshot that counts as an answer */

struct gathered_job {
    char *key;
    struct labels part_names;
    VEC(struct report) parts; /* the latest of each name */

    /* After gather_join(): */
    struct gathering *gathering;
    struct report whole;
    bool is_joined;          /* waits in `whole` lead from node to node */
    bool is_of_sweeps;       /* the parts were of one run of a scheduler's job */
    struct labels answered;  /* the hosts of the parts that count, and those where it has none */
    struct labels stale;     /* those of the parts that are too old to */
    struct labels unwatched; /* the hosts whose census lists it, whether or not they answered */
    duration patience;       /* the longest that a part was taken with */
};

/* All zeroes is an empty one. The snapshots must share a catalog. */
struct gathering {
    bool keeps_apart; /* each snapshot is a job of its own */
    const rule_vec *rules;
    struct clocks clocks;
    struct labels keys;
    VEC(struct gathered_job) jobs; /* by the index of their key */
    struct labels census_hosts;
    VEC(struct report) censuses; /* the latest of each, by the index of its host */
};

/* Leaves in `report` whatever is not kept. `gathering` is a struct gathering. */
void gather_add(struct report *report, void *context);

/* Once for each job, after clocks_compare(). A part from before `oldest` is no answer. */
void gather_join(struct gathering *gathering, struct gathered_job *job, duration oldest);

/* Counts as answered those of the job's hosts that say that they have none of its processes. */
void gather_add_idle(struct gathered_job *job, const string_vec *hosts);

/* Sets the judgement of `whole`. A patience or horizon of 0 is the snapshots' own. */
void gather_judge(struct gathered_job *job, duration patience, duration horizon);

void gather_clear(struct gathering *gathering);
