/* The loop that every command shares: when to look at each job, when to act, and when to stop. */
#pragma once

#include "act/respond.h"
#include "watch/look.h"
#include "watch/timeout.h"

enum loop_goal {
    LOOP_TO_END,     /* until the job ends or is ended; the first look is an interval away */
    LOOP_TO_HANG,    /* until it ends or hangs */
    LOOP_TO_VERDICT, /* for just as long as a verdict needs */
    LOOP_TO_COUNT,   /* for a number of looks, each with all stacks, and without acting */
};

/* One job under watch. Zero it and fill in `job`; it must not move after subject_start(). */
struct subject {
    struct job job;
    struct watch *watch;
    struct actor actor;
    struct timeout timeout;

    unsigned looks;
    unsigned streak;          /* looks in a row that gave `verdict` */
    enum verdict verdict;     /* of the latest look */
    duration first_look_at;   /* when it was complete */
    duration streak_began_at; /* the same */
    bool closing;             /* the next look is meant to be the last */
    bool ended;               /* by itself, so that the report is from before that */
    bool done;
};

struct loop_plan {
    enum loop_goal goal;
    struct watch_settings watch;
    struct act_settings act;
    duration timeout; /* 0 for none */
    bool catch_crashes;
    unsigned count; /* for LOOP_TO_COUNT */

    /* Unless NULL, it is given each job's last look, or each look that is counted. */
    void (*show)(struct subject *subject, void *context);
    void *context;

    /* Unless NULL, it is called after each look, before anything is said of it. */
    void (*looked)(const struct subject *subject, const struct report *report);
};

void subject_start(struct subject *subject, const struct loop_plan *plan);
void subject_clear(struct subject *subject);

/* Runs in the watcher until all are done, or until `alarm` (a descriptor, or -1) is readable. */
void loop_run(const struct loop_plan *plan, const struct supervisor *supervisor,
              struct subject *subjects, size_t count, int alarm);
