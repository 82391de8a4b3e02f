/* What hangdog has to say about one job at one moment: what it saw, and what that means. */
#pragma once

#include "model/actions.h"
#include "model/profile.h"

#define REPORT_FORMAT 1

enum recovery_kind {
    RECOVERY_MOVED_ON,
    RECOVERY_FINISHED, /* with status 0, before it was seen to move */
};

/* What became of a job after the look that its report is of. */
struct recovery {
    time_t time; /* when it was seen; 0 if the job is not known to have recovered */
    enum recovery_kind kind;
};

struct report {
    struct snapshot snapshot;
    struct judgement judgement;
    enum action action; /* the latest that has been taken */
    struct recovery recovery;
    struct profile profile; /* of `stacks`; its stacks are in the snapshot's catalog */
};

/* An empty report, with no version, host or time. */
void report_init(struct report *report);
void report_clear(struct report *report);
