/* HTCondor: each job has a condor_starter, which writes the job's ClassAd in its scratch folder. */
#include "sched/children.h"

const struct scheduler htcondor_scheduler = {
    .name = "htcondor",
    .daemon = "condor_starter",
    .env = { .mark = "_CONDOR_JOB_AD",
             .file = "_CONDOR_JOB_AD",
             .id = "ClusterId",
             .array_id = "ClusterId",
             .task = "ProcId",
             .user = "Owner",
             .name = "JobBatchName",
             .account = "AcctGroup",
             .cpus = "RequestCpus" },
    .has_unnamed_jobs = true,
    .find_jobs = children_find_jobs,
};
