/*
 * A finding also goes away when the job is suspended, debugged or visited, as its quiet time then
 * starts again. So a hang is over only once one of the threads that were stuck has moved.
 */
#pragma once

#include "model/report.h"

/* Notes where the threads of this finding rest. With none, it forgets those noted earlier. */
void witness_note(struct actions *done, const struct snapshot *snapshot,
                  const struct finding *finding);

/* Whether threads have been noted, and each is still where it was. */
bool witness_is_stuck(const struct actions *done, const struct snapshot *snapshot);
