/* The first step of a look: which processes and threads there are, and which of them have run. */
#pragma once

#include "job/job.h"
#include "model/snapshot.h"
#include "sample/thread.h"

/* Clears what the snapshot says of the time since the previous look. */
void sample_begin_look(struct snapshot *snapshot);

/* Brings the snapshot up to date. It touches neither the job's memory nor its files. */
void sample_job(struct snapshot *snapshot, const struct job *job, enum thoroughness thoroughness);
