/* What a scheduler tells a job about itself. The job can change it, so it only labels reports. */
#pragma once

#include "model/report.h"

/* Fills in the scheduler, id, task and user, if the caller was started by a scheduler. */
void sched_identify(struct job_identity *identity);

/* How often the job has been run before. Grid Engine says only whether it has: INT_MAX if so. */
int sched_count_reruns(void);
