/* The finding for a process that died of a fault. */
#pragma once

#include "sample/crashed.h"

/*
 * Makes it the report's only finding. The snapshot has that process as it was read in its exit, or
 * none if it could not be; afterwards it has it in any case.
 */
void crash_judge(struct report *report, const struct crashed_process *crashed);
