/* Remembering which threads and tasks keep to one wait, and whether a job does more than tick. */
#pragma once

#include "model/snapshot.h"

/* Part of history_add(). */
void stays_remember(struct snapshot *snapshot, duration patience);
