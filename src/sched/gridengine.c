/* Grid Engine gives each job's processes one more group, which they cannot drop. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/diag.h"
#include "base/hash.h"
#include "base/labels.h"
#include "base/text.h"
#include "os/privilege.h"
#include "sched/control.h"
#include "sched/leftovers.h"
#include "sched/locate.h"

#define SPOOL_VARIABLE "SGE_JOB_SPOOL_DIR"

static unsigned long read_number(int spool, const char *name)
{
    char text[32];

    proc_read(spool, text, sizeof text, "%s", name);
    return strtoul(text, NULL, 10);
}

static char *read_setting(const char *config, const char *key)
{
    const char *value = config ? proc_field(config, key) : NULL;

    return value ? alloc_format("%.*s", (int)strcspn(value, "\r\n"), value) : NULL;
}

static bool has_group(const struct node_process *process, unsigned long group)
{
    for (char *at = process->groups, *end;; at = end) {
        unsigned long number = strtoul(at, &end, 10);

        if (end == at || number == group)
            return end != at;
    }
}

/* What the job's environment names is believed only if it has that shepherd's pid. Or -1. */
static int open_named_spool(const struct node_process *shepherd, pid_t child)
{
    size_t size = 0;
    AUTO_FREE char *variables = proc_slurp(AT_FDCWD, &size, "/proc/%d/environ", child);

    for (const char *at = variables; at && at < variables + size; at += strlen(at) + 1) {
        int spool = text_starts_with(at, SPOOL_VARIABLE "=")
                        ? open(strchr(at, '=') + 1, O_PATH | O_DIRECTORY | O_CLOEXEC)
                        : -1;

        if (spool >= 0 && read_number(spool, "pid") == (unsigned long)shepherd->pid)
            return spool;
        alloc_cleanup_fd(&spool);
    }
    return -1;
}

/* For an ordinary user. Where a shell has cleared its environment, another process may have it. */
static int open_own_spool(const struct node_jobs *node, const struct node_process *shepherd)
{
    VEC_EACH (process, &node->processes) {
        const struct node_process *above = process->uid == getuid() ? process : NULL;

        while (above && above != shepherd)
            above = node_parent(node, above);

        int spool = above ? open_named_spool(shepherd, process->pid) : -1;
        if (spool >= 0)
            return spool;
    }
    errno = EACCES;
    return -1;
}

/*
 * A shepherd works in its job's spool directory, which only the administrator may write. Only root
 * can follow that link, so a hook that runs as another user goes by its environment.
 */
static int open_spool(const struct node_jobs *node, const struct node_process *shepherd)
{
    bool is_own = node->caller == NODE_CALLER_HOOK && shepherd->is_caller && geteuid() != 0;
    const char *spool = is_own ? getenv(SPOOL_VARIABLE) : NULL;
    AUTO_FREE char *cwd = alloc_format("/proc/%d/cwd", shepherd->pid);

    if (node->caller == NODE_CALLER_PROBE && !privilege_is_held())
        return open_own_spool(node, shepherd);
    return open(spool ?: cwd, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static bool is_trusted_spool(int spool, const struct node_process *shepherd, uid_t owner)
{
    struct stat status;

    return fstat(spool, &status) == 0 && !(status.st_mode & S_IWOTH) &&
           (status.st_uid != owner || owner == shepherd->uid || owner == shepherd->effective_uid);
}

/* Groups are reused, so what an earlier job left behind, and its children, may have this one's. */
static bool is_of_earlier_job(const struct node_jobs *node, const struct node_process *process,
                              const struct node_process *shepherd, unsigned long group)
{
    for (; process && !process->daemon_of && has_group(process, group);
         process = node_parent(node, process)) {
        if (process->stat.start_time < shepherd->stat.start_time)
            return true;
    }
    return false;
}

static void claim_processes(struct node_jobs *node, const struct node_process *shepherd,
                            struct node_job *job, unsigned long group)
{
    VEC_EACH (process, &node->processes) {
        if (process->uid == job->owner && !process->daemon_of && has_group(process, group) &&
            !is_of_earlier_job(node, process, shepherd, group))
            process->job = job;
    }
}

/*
 * The shepherd gives `trace` to the job's owner, which spares asking a directory server for the
 * name in `config`. It cannot where the spool's file server squashes root.
 */
static bool find_owner(struct users *users, int spool, const char *name, uid_t *owner)
{
    struct stat trace, config;

    if (fstatat(spool, "trace", &trace, AT_SYMLINK_NOFOLLOW) == 0 &&
        fstatat(spool, "config", &config, 0) == 0 && trace.st_uid != config.st_uid &&
        trace.st_uid != NOBODY) {
        *owner = trace.st_uid;
        return true;
    }

    const struct user_entry *user = name ? users_find_named(users, name) : NULL;
    if (user)
        *owner = user->uid;
    return user;
}

/* It has a line for each queue instance, which starts with the host. */
static void read_hosts(struct job_identity *job, int spool)
{
    AUTO_FREE char *text = proc_slurp(spool, NULL, "pe_hostfile");
    AUTO(labels_clear) struct labels hosts = { 0 };

    for (char *rest = text, *line; (line = strsep(&rest, "\n")) && *line;)
        labels_add(&hosts, strsep(&line, " "));
    job->nodes = (int)hosts.names.count;
    alloc_replace(&job->node_list, job->nodes > 1 ? labels_fold(&hosts, LABELS_AS_HOSTS) : NULL);
}

static void describe_job(struct job_identity *job, int spool, const char *config)
{
    AUTO_FREE char *slots = read_setting(config, "pe_slots=");

    alloc_replace(&job->name, read_setting(config, "job_name="));
    alloc_replace(&job->queue, read_setting(config, "queue="));
    alloc_replace(&job->account, read_setting(config, "account="));
    job->cpus = text_count(slots);
    read_hosts(job, spool);
}

/* It may be a directory, but root must not look there. */
static char *name_output(const char *config)
{
    AUTO_FREE char *given = read_setting(config, "stdout_path=");
    AUTO_FREE char *directory = read_setting(config, "cwd=");

    if (!given || *given == '/')
        return TAKE(given);
    return directory ? alloc_format("%s/%s", directory, given) : NULL;
}

static void claim_job(struct node_jobs *node, const struct node_process *shepherd, int spool)
{
    AUTO_FREE char *config = proc_slurp(spool, NULL, "config");
    AUTO_FREE char *user = read_setting(config, "job_owner=");
    AUTO_FREE char *id = read_setting(config, "job_id=");
    AUTO_FREE char *task = read_setting(config, "ja_task_id=");
    AUTO_FREE char *step = read_setting(config, "pe_task_id=");
    unsigned long group = read_number(spool, "addgrpid");
    uid_t owner;

    if (!id)
        return;
    if (!find_owner(&node->users, spool, user, &owner)) {
        VEC_PUSH(&node->warnings,
                 alloc_format("Grid Engine's job %s is left alone: there is no user '%s'", id,
                              user ?: ""));
        return;
    }
    if (!is_trusted_spool(spool, shepherd, owner))
        return;

    struct node_job *job = node_jobs_add(node, &gridengine_scheduler, id,
                                         text_matches(task, "0|undefined") ? NULL : task, owner);
    job->has_caller |= shepherd->is_caller;
    if (!job->identity.user)
        job->identity.user = TAKE(user);
    if (!job->identity.name || !step || !*step)
        describe_job(&job->identity, spool, config);

    /* With no group, the job is only what descends from its lead. */
    if (group)
        claim_processes(node, shepherd, job, group);

    struct node_process *lead = node_process(node, (pid_t)read_number(spool, "job_pid"));
    if (!lead || lead->stat.ppid != shepherd->pid)
        return;
    lead->job = job;
    VEC_PUSH(&job->job.leads, lead->pid);
    if (step && *step) {
        job->steps++;
        lead->step = hash_string(HASH_START, step);
    } else {
        AUTO_FREE char *script = read_setting(config, "script_file=");

        job->job.root = lead->pid;
        job->has_script = true;
        job->identity.is_interactive = text_matches(script, "INTERACTIVE|QLOGIN|QRLOGIN|QRSH");
        alloc_replace(&job->identity.output, name_output(config));
    }
}

static void find_jobs(struct node_jobs *node, const struct scheduler *self)
{
    VEC_EACH (process, &node->processes) {
        if (process->daemon_of != self)
            continue;

        AUTO_CLOSE int directory = open_spool(node, process);
        if (directory >= 0)
            claim_job(node, process, directory);
        else if (errno != ENOENT && errno != ESRCH)
            VEC_PUSH(&node->warnings,
                     alloc_format("cannot find the job of Grid Engine's shepherd %d: %s; use root",
                                  process->pid, strerror(errno)));
    }
}

/* A job's shepherd also runs its epilog. */
static bool ended_job(struct node_jobs *node, struct leftovers *leftovers)
{
    const struct node_process *shepherd = node_process(node, getpid());

    while (shepherd && shepherd->daemon_of != &gridengine_scheduler)
        shepherd = node_parent(node, shepherd);
    if (!shepherd)
        return false;
    VEC_EACH (entry, &node->jobs) {
        if ((*entry)->has_caller) {
            leftovers->entry = *entry;
            return true;
        }
    }
    diag_say("cannot tell which job has ended: its spool directory cannot be read");
    return true;
}

const struct scheduler gridengine_scheduler = {
    .name = "gridengine",
    .daemon = "sge_shepherd*",
    .proxies = "qrsh",
    .env = { .mark = SPOOL_VARIABLE,
             .id = "JOB_ID",
             .array_id = "JOB_ID",
             .task = "SGE_TASK_ID",
             .user = "LOGNAME",
             .reruns = "RESTARTED",
             .name = "JOB_NAME",
             .queue = "QUEUE",
             .account = "SGE_ACCOUNT",
             .cpus = "NSLOTS",
             .nodes = "NHOSTS",
             .no_value = "undefined" },
    .rerun_status = 99,
    .find_jobs = find_jobs,
    .ended_job = ended_job,
    .commands = &gridengine_commands,
    .remote = &gridengine_remote,
};
