/* Slurm keeps each step in a cgroup or, failing that, below a slurmstepd of its own. */
#pragma once

#include "sched/node_jobs.h"

/* Enters each job that has a process of its own on this node, and gives it its processes. */
void slurm_claim(struct node_jobs *node);
