/* What sweeps remember of one job, as JSON. */
#pragma once

#include "model/actions.h"
#include "model/report.h"

#define STATE_FORMAT 2

/* Times are on the watch's clock. All zeroes is a job that has not been seen. */
struct sweep_state {
    struct examined examined;
    duration own_patience; /* that the job then asked for */
    uint64_t rules_mark;   /* of the rules that they were read with */
};

/* Keeps the report's job, judgement, counters and history. The caller owns the result. */
char *state_encode(const struct sweep_state *state, const struct actions *actions,
                   const struct report *report);

/* Fills the three, which must be empty. Returns NULL, or what is wrong, which the caller owns. */
char *state_decode(const char *text, struct sweep_state *state, struct actions *actions,
                   struct report *report);
