/* Findings that say what has happened to a job, rather than why it hangs. */
#pragma once

#include "model/report.h"

/* Adds the snapshot's event to the judgement of its threads, or puts it in that one's place. */
void event_weigh(struct judgement *judgement, const struct snapshot *snapshot);
