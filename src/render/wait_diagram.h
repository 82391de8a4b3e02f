/* Who waits for whom in one finding: small enough to keep, and to draw. */
#pragma once

#include "model/report.h"

#define SKETCH_MAX_PARTIES 24

struct sketch_party {
    const char *name, *activity; /* in the catalog */
    size_t alike;                /* how many threads it stands for */
    bool blamed;
    uint32_t holders; /* a bit for each party that has what it waits for */
    uint32_t sharers; /* or that could supply it */
    uint32_t cycle;   /* the holders by which it waits for itself */
};

struct sketch {
    VEC(struct sketch_party) parties; /* those that wait for the culprits come first */
    size_t left_out;                  /* threads for which there was no room */
};

struct sketch sketch_finding(const struct report *report, const struct finding *finding,
                             struct catalog *catalog);
