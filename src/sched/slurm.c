/* Slurm keeps each step in a cgroup or, failing that, below a slurmstepd of its own. */
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "base/text.h"
#include "sched/control.h"
#include "sched/leftovers.h"
#include "sched/locate.h"

/* A job is named by its number or, in a newer cgroup, by its SLUID. Empty: not known. */
struct step {
    char job[32], name[32];
};

struct stepd {
    pid_t pid;
    struct step title, cgroup;
    bool counted;
};
typedef VEC(struct stepd) stepd_vec;

/*
 * Matched from the root, since users can make cgroups of any name further down.
 * CgroupSlice= can name another slice than system.slice, and one with a dash is nested.
 */
static const char *const step_cgroups[] = {
    "/slurm/uid_*/job_*/step_*",
    "/slurm_*/uid_*/job_*/step_*",
    "/*.slice/*slurmstepd*.scope/*/step_*",
    "/*.slice/*.slice/*slurmstepd*.scope/*/step_*",
};

static bool parse_cgroup(const char *path, struct step *step)
{
    const char *name = strstr(path, "/step_"), *job = name;

    ARRAY_EACH (pattern, step_cgroups) {
        if (!name || text_starts_with(path, "/user.slice/") ||
            fnmatch(*pattern, path, FNM_PATHNAME | FNM_LEADING_DIR) != 0)
            continue;
        while (job[-1] != '/')
            job--;
        job += text_starts_with(job, "job_") ? strlen("job_") : 0;
        return sscanf(job, "%31[^/]/step_%31[^/]", step->job, step->name) == 2;
    }
    return false;
}

static struct step read_cgroup(pid_t pid)
{
    AUTO_FREE char *text = proc_slurp(AT_FDCWD, NULL, "/proc/%d/cgroup", pid);
    struct step step;

    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        strsep(&line, ":");
        if (line && parse_cgroup(line, &step))
            return step;
    }
    return (struct step){ 0 };
}

static void list_stepds(struct node_jobs *node, const struct scheduler *self, stepd_vec *stepds)
{
    VEC_EACH (process, &node->processes) {
        struct stepd stepd = { .pid = process->pid };
        char title[128];

        if (process->daemon_of != self)
            continue;
        proc_read(AT_FDCWD, title, sizeof title, "/proc/%d/cmdline", process->pid);
        if (sscanf(title, "slurmstepd: [%31[^].].%31[^] ]", stepd.title.job, stepd.title.name) != 2)
            continue;
        stepd.cgroup = read_cgroup(process->pid);
        VEC_PUSH(stepds, stepd);
    }
}

/* These steps only hold an allocation open, or run a user's shell, so they cannot hang. */
static bool is_work(const struct step *step)
{
    return !text_matches(step->name, "extern|interactive|4294967295|4294967292|4294967290");
}

static bool is_batch(const struct step *step)
{
    return text_matches(step->name, "batch|4294967294|4294967291");
}

static void claim_lead(struct node_jobs *node, struct node_process *lead, struct stepd *stepd)
{
    struct node_job *job = node_jobs_add(node, &slurm_scheduler, stepd->title.job, NULL, lead->uid);

    lead->job = job;
    VEC_PUSH(&job->job.leads, lead->pid);
    if (!is_batch(&stepd->title)) {
        job->steps += !stepd->counted;
        lead->step = hash_string(HASH_START, stepd->title.name);
    } else if (!job->has_script || lead->stat.start_time < job->job.root_start_time) {
        job->job.root = lead->pid;
        job->job.root_start_time = lead->stat.start_time;
        job->has_script = true;
    }
    stepd->counted = true;
}

/* pam_slurm_adopt puts logins in the extern step, whose own `sleep` is root's. */
static void note_guest(struct node_jobs *node, const struct node_process *process, const char *id)
{
    if (process->uid != 0 && !process->is_caller && !process->leads_to_probe)
        labels_add(&node->guests, id);
}

static void claim_by_cgroup(struct node_jobs *node, struct node_process *process,
                            const stepd_vec *stepds)
{
    const struct node_process *parent = node_parent(node, process);
    struct step step = read_cgroup(process->pid);
    const char *id = step.job;

    /* A child belongs to its parent's job, even if it has become another user. */
    if (!*id || (is_work(&step) && parent && !parent->daemon_of &&
                 strcmp(read_cgroup(parent->pid).job, id) == 0))
        return;
    VEC_EACH (stepd, stepds) {
        if (strcmp(stepd->cgroup.job, step.job) == 0)
            id = stepd->title.job;
    }
    if (is_work(&step))
        process->job = node_jobs_add(node, &slurm_scheduler, id, NULL, process->uid);
    else
        note_guest(node, process, id);
}

/* A task that has yet to run its program may turn out to be a probe. */
static bool is_starting(const struct node_process *task)
{
    return task->stat.is_forked && text_matches(task->stat.name, slurm_scheduler.daemon);
}

static void find_jobs(struct node_jobs *node, const struct scheduler *self)
{
    AUTO_VEC stepd_vec stepds = { 0 };

    list_stepds(node, self, &stepds);
    VEC_EACH (process, &node->processes) {
        struct stepd *stepd = VEC_FIND(&stepds, &process->stat.ppid, proc_compare_pids);

        if (process->daemon_of || process->job || process->is_probe)
            continue;
        /* A step that `srun --overlap` started for hangdog is not part of the job. */
        if (!stepd)
            claim_by_cgroup(node, process, &stepds);
        else if (!is_work(&stepd->title))
            note_guest(node, process, stepd->title.job);
        else if (is_batch(&stepd->title) || (!process->is_caller && !is_starting(process)))
            claim_lead(node, process, stepd);
    }
}

static bool ended_job(struct node_jobs *node, struct leftovers *leftovers)
{
    const char *id = getenv(slurm_scheduler.env.id), *owner = getenv("SLURM_JOB_UID");
    const char *sluid = getenv("SLURM_JOB_SLUID");
    uid_t uid = owner ? (uid_t)strtoul(owner, NULL, 10) : 0;

    if (!id || !*id)
        return false;
    VEC_EACH (entry, &node->jobs) {
        if ((*entry)->scheduler != &slurm_scheduler)
            continue;

        /* Once its daemons have gone, nothing else gives the number that a SLUID stands for. */
        if (sluid && strcmp((*entry)->identity.id, sluid) == 0)
            alloc_replace(&(*entry)->identity.id, alloc_string(id));
        if (strcmp((*entry)->identity.id, id) == 0) {
            leftovers->entry = *entry;
            return true;
        }
    }

    /* Root's daemons inherit the job's id when the job or its prolog restarts them. */
    if (uid != 0)
        *leftovers = (struct leftovers){ node_jobs_add(node, &slurm_scheduler, id, NULL, uid),
                                         LEFTOVER_HINTED };
    return true;
}

const struct scheduler slurm_scheduler = {
    .name = "slurm",
    .daemon = "slurmstepd*",
    .proxies = "srun",
    .steps_span_nodes = true,
    .env = { .mark = "SLURM_JOB_ID",
             .id = "SLURM_JOB_ID",
             .array_id = "SLURM_ARRAY_JOB_ID",
             .task = "SLURM_ARRAY_TASK_ID",
             .user = "SLURM_JOB_USER",
             .reruns = "SLURM_RESTART_COUNT",
             .name = "SLURM_JOB_NAME",
             .queue = "SLURM_JOB_PARTITION",
             .account = "SLURM_JOB_ACCOUNT",
             .gpus = "SLURM_GPUS",
             .node_gpus = "SLURM_GPUS_ON_NODE",
             .nodes = "SLURM_JOB_NUM_NODES" },
    .counts_reruns = true,
    .find_jobs = find_jobs,
    .ended_job = ended_job,
    .commands = &slurm_commands,
    .remote = &slurm_remote,
};
