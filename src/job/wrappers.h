/*
 * A `hangdog run` inside a job. Its helpers tick, read and fork for as long as its command lives,
 * hung or not, so they are no part of the job. The command counts as a child of its parent process.
 */
#pragma once

#include "job/job.h"

#define ASKER_NAME "hd-asker"

enum helper wrappers_name_helper(const char *process_name);

/* Takes the helpers out of the sorted `members`, and renews the job's proxies that are wrappers. */
void wrappers_see_through(struct job *job, job_member_vec *members);
