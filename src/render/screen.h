/* One finding in one screen: what is stuck, where, on which input, and what to do. */
#pragma once

#include <stdio.h>

#include "model/judgement.h"
#include "model/snapshot.h"

#define SCREEN_LINES 25

/* Its first line, after `lead`: the kind, the confidence and the fingerprint. */
void screen_print_title(FILE *out, const char *lead, const struct finding *finding);

/* `> job.py:12 in train:  dist.barrier()`. The first place is left out if it has no text. */
void screen_print_place(FILE *out, const struct finding *finding, const struct place *place,
                        bool is_for_others);

/* At most SCREEN_LINES lines, however long the job's own names are. */
void screen_print(FILE *out, const char *lead, const struct finding *finding,
                  const struct snapshot *snapshot);
