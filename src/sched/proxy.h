/*
 * A proxy waits for processes that are not its children: srun for its step's tasks, and the parent
 * of `hangdog run` for its command. Its own sockets and timers say nothing about the job.
 */
#pragma once

#include "sched/node_jobs.h"

/* Whether it is one of the processes that hangdog starts in order to watch. */
bool proxy_is_helper(const struct node_process *process);

/* Fills in `job` as it is to be judged: with its launchers as proxies. */
void proxy_build_job(const struct node_jobs *node, const struct node_job *entry, struct job *job);

/* Tells the snapshot which processes are tasks, and which are proxies and for whom they wait. */
void proxy_record(struct snapshot *snapshot, const struct job *job);
