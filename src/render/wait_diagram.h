/* Who waits for whom in one finding: small enough to keep, and to draw. */
#pragma once

#include <stdio.h>

#include "model/report.h"

#define DIAGRAM_MAX_BOXES 24

struct diagram_box {
    const char *name, *activity; /* in the catalog */
    size_t alike;                /* how many threads it stands for */
    bool blamed;
    uint32_t holders; /* a bit for each box that has what it waits for */
    uint32_t sharers; /* or that could supply it */
    uint32_t cycle;   /* the holders by which it waits for itself */
};

struct wait_diagram {
    VEC(struct diagram_box) boxes; /* those that wait for the culprits come first */
    size_t left_out;               /* threads for which there was no room */
};

struct wait_diagram diagram_of_finding(const struct report *report, const struct finding *finding,
                                       struct catalog *catalog);

/* As SVG, for the page's style sheet to colour. */
void diagram_print(FILE *out, const struct wait_diagram *diagram);
