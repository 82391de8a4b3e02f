/* The source of every verdict and confidence. It reads only its arguments. */
#pragma once

#include "model/judgement.h"
#include "model/snapshot.h"

/*
 * Judges one job by its facts, notes and history: on one node or, once they are joined, on many.
 * `earlier`, unless NULL, stands if the look read only counters. The caller clears the result.
 */
struct judgement judge(const struct snapshot *snapshot, const struct judgement *earlier,
                       duration patience);
