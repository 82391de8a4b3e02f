/* OpenPBS, PBS Professional and TORQUE: pbs_mom starts each script or task in a new session. */
#include "sched/children.h"

const struct scheduler pbs_scheduler = {
    .name = "pbs",
    .daemon = "pbs_mom",
    .env = { .mark = "PBS_JOBCOOKIE", /* Slurm can imitate the others */
             .id = "PBS_JOBID",
             .array_id = "PBS_JOBID",
             .task = "PBS_ARRAY_INDEX",
             .user = "LOGNAME",
             .name = "PBS_JOBNAME",
             .queue = "PBS_QUEUE",
             .account = "PBS_ACCOUNT",
             .cpus = "NCPUS",
             .nodes = "PBS_NUM_NODES",
             .step = "PBS_TASKNUM" },
    .has_unnamed_jobs = true,
    .find_jobs = children_find_jobs,
};
