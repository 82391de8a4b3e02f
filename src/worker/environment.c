#include "worker/environment.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/text.h"
#include "os/proc.h"
#include "os/subprocess.h"

struct reading {
    const struct job *job;
    struct job_overrides overrides;
};

static void note_fault(struct job_overrides *overrides, const char *subject, const char *fault)
{
    snprintf(overrides->fault, sizeof overrides->fault, "%.48s: %s", subject, fault);
    overrides->spare = true;
}

static const char *value_of(const char *variable, const char *key)
{
    return text_starts_with(variable, key) && variable[strlen(key)] ? variable + strlen(key) : NULL;
}

static void take_wish(struct job_overrides *overrides, const char *variable)
{
    const char *patience = value_of(variable, "HANGDOG_PATIENCE=");
    const char *kill = value_of(variable, "HANGDOG_KILL=");
    duration length = 0;
    const char *fault = patience ? duration_parse(patience, &length) : NULL;

    if (fault)
        note_fault(overrides, variable, fault);
    else
        overrides->patience = MAX(overrides->patience, length);
    overrides->spare |= kill && strcasecmp(kill, "yes") != 0 && strcmp(kill, "1") != 0;
}

static void take_environment(struct job_overrides *overrides, pid_t pid, bool is_root)
{
    size_t size = 0;
    AUTO_FREE char *text = proc_slurp(AT_FDCWD, &size, "/proc/%d/environ", pid);

    if (!text && errno != ENOENT && errno != ESRCH)
        note_fault(overrides, "its environment", strerror(errno));
    for (const char *at = text; text && at < text + size; at += strlen(at) + 1) {
        if (!strchr(at, '='))
            note_fault(overrides, "its environment", "a process has written its title over it");
        take_wish(overrides, at);
        if (is_root) {
            sscanf(at, "SLURM_JOB_ID=%15[0-9]", overrides->job_id);
            sscanf(at, "SLURM_ARRAY_JOB_ID=%15[0-9]", overrides->array_id);
            sscanf(at, "SLURM_ARRAY_TASK_ID=%15[0-9]", overrides->array_task);
        }
    }
}

/* A script's `export` shows only in what it starts, so every process is asked. */
static void read_all(void *task)
{
    struct reading *reading = task;

    VEC_EACH (member, &reading->job->listed) {
        pid_vec tids = { 0 };

        /* A main thread that has exited has no memory left to read. */
        proc_list(AT_FDCWD, &tids, "/proc/%d/task", member->pid);
        VEC_EACH (tid, &tids) {
            struct proc_stat stat;

            if (proc_read_stat(member->pid, *tid, &stat) && stat.state != 'Z') {
                take_environment(&reading->overrides, *tid, member->pid == reading->job->root);
                break;
            }
        }
        VEC_FREE(&tids);
    }
}

struct job_overrides environment_read_overrides(const struct job *job)
{
    struct reading reading = { .job = job };

    if (!subprocess_call(read_all, &reading, sizeof reading, ENVIRONMENT_LIMIT))
        note_fault(&reading.overrides, "its environment", "no answer in time");
    return reading.overrides;
}
