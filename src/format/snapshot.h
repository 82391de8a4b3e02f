/* All that the judge reads, as JSON, in the format of hangdog-snapshot(5). */
#pragma once

#include "format/decode.h"

#define SNAPSHOT_FORMAT 2
#define SNAPSHOT_MAX_THREADS 200000 /* with the tasks */

/* One line of valid UTF-8, with no newline. The caller owns it. */
char *snapshot_encode(const struct snapshot *snapshot);

/* It fills only a report's snapshot. The threads' states are yet to be set. */
extern const struct document snapshot_document;
