/* Makes each of a job's proxies wait for the processes that it stands in for. */
#pragma once

#include "job/job.h"
#include "model/snapshot.h"

void proxy_set_waits(struct snapshot *snapshot, const struct job *job);
