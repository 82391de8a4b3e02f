/* The first step of a look: which processes and threads there are, and which of them have run. */
#pragma once

#include "job/job.h"
#include "model/snapshot.h"
#include "sample/thread.h"

/* Clears what the snapshot says of the time since the previous look. */
void sample_begin_look(struct snapshot *snapshot);

/* Brings the snapshot up to date. It touches neither the job's memory nor its files. */
void sample_job(struct snapshot *snapshot, struct job *job, enum thoroughness thoroughness);

/*
 * hangdog reads the job's files, which a FUSE daemon inside the job may serve. What its idle
 * threads do between these two calls is not the job's doing. The first says whether there are any.
 */
bool sample_begin_serving(struct snapshot *snapshot);
void sample_end_serving(struct snapshot *snapshot);
