/* The findings of a wait-for graph. */
#pragma once

#include "judge/progress.h"
#include "model/judgement.h"

/* Adds them, and sets the verdict if there is one, or if a thread that matters cannot be read. */
void hangs_find(struct judgement *judgement, const struct snapshot *snapshot,
                const struct progress *progress);
