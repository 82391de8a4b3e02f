/* The CPU time and memory that a job uses, and that hangdog does. */
#pragma once

#include "top/board.h"

/* All zeroes, before the first reading. */
struct usage {
    duration read_at, cpu;
    duration span_began_at, span_cpu;
};

/* Brings the card's `cpu`, `spans` and `memory` up to date. It costs far less than a look. */
void usage_read(struct usage *usage, const struct snapshot *snapshot, struct card *card);

/* The CPU time of this process, and of the children that it has reaped. */
duration usage_of_self(void);
