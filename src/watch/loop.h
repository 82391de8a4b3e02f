/* The loop of every command: it looks at each job, has it judged, and asks what is to come next. */
#pragma once

#include "watch/watched.h"

struct loop {
    /*
     * Called before a job's first look, and after each. It acts on the judgement as the command
     * sees fit, and gives the depth of the next look, or DEPTH_NONE for no more. It is also called
     * once when the job is found to have ended; its result is then ignored.
     */
    enum depth (*next)(struct watched *watched);
    duration interval;
    bool waits_first; /* the first look is an interval away */
    const int *alarm; /* unless NULL, the loop returns early when this descriptor is readable */
};

/* Runs in a watcher until no job wants another look. After an alarm it may be called again. */
void loop_run(const struct loop *loop, struct watched *const *jobs, size_t count);

/* One look and its judgement, out of turn. False if the job has ended. */
bool loop_look(struct watched *watched, enum depth depth);
