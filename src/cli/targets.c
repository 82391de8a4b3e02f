#include "cli/targets.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/diag.h"
#include "base/text.h"
#include "cli/value.h"
#include "os/proc.h"
#include "os/supervised.h"
#include "sample/access.h"

#define SEPARATORS ", \t\r\n"

static bool add_pid(pid_vec *pids, const char *word, const struct options *options)
{
    int pid;

    if (!value_number(word, 1, INT_MAX, &pid)) {
        if (options->given[OPTION_KILL] && names_find(&confidence_names, word) >= 0)
            diag_say("'%s' is not a process id; write --kill=%s, with the '='", word, word);
        else
            diag_say("'%s' is not a process id, which is a number from 1 up", word);
        return false;
    }
    VEC_EACH (earlier, pids) {
        if (*earlier == pid)
            return true;
    }
    VEC_PUSH(pids, pid);
    return true;
}

static bool add_list(pid_vec *pids, const char *operand, const struct options *options)
{
    AUTO_FREE char *list = alloc_string(operand);
    char *rest, *word = strtok_r(list, SEPARATORS, &rest);

    if (!word)
        return add_pid(pids, operand, options);
    while (word && add_pid(pids, word, options))
        word = strtok_r(NULL, SEPARATORS, &rest);
    return !word;
}

static bool is_directory(const char *path)
{
    struct stat status;

    return text_ends_with(path, "/") || (stat(path, &status) == 0 && S_ISDIR(status.st_mode));
}

bool targets_check_report(const struct options *options, size_t count)
{
    const char *report = options->watch.act.report;

    if (count <= 1 || !report || text_starts_with(report, "/dev/std") || is_directory(report))
        return true;
    diag_say("--report '%s': each %s has its own report, so give a directory, such as '%s/'",
             report, options->given[OPTION_JOB] ? "job" : "PID", report);
    return false;
}

bool targets_read(pid_vec *pids, const struct options *options)
{
    for (char **operand = options->operands; *operand; operand++) {
        if (!add_list(pids, *operand, options))
            return false;
    }
    return targets_check_report(options, pids->count);
}

int targets_supervise(const struct options *options,
                      int (*work)(const struct supervisor *supervisor, void *targets),
                      int failure_status)
{
    AUTO_VEC pid_vec pids = { 0 };

    if (!targets_read(&pids, options))
        return failure_status;
    return supervised_run(work, &(struct targets){ options, .pids = pids }, failure_status, NULL);
}

bool targets_find_root(struct job *job, pid_t pid)
{
    AUTO_FREE char *status = proc_status(pid);

    if (!status || !job_set_root(job, pid)) {
        int error = errno;
        bool exists = kill(pid, 0) == 0 || errno == EPERM;
        AUTO_FREE char *hiding = exists ? access_explain_hiding() : NULL;

        if (hiding)
            diag_say("cannot read process %d: %s", pid, hiding);
        else if (error == ENOENT || error == ESRCH)
            diag_say("there is no process %d", pid);
        else
            diag_say("cannot read process %d: %s", pid, strerror(error));
        return false;
    }

    /* /proc answers for any thread, though it lists only processes. */
    pid_t process = (pid_t)proc_number(status, "Tgid:", 10);
    if (process != pid)
        diag_say("%d is a thread of process %d; give %d instead", pid, process, process);
    else if (job_has_ended(job))
        diag_say("process %d has exited, and only waits for its parent to notice", pid);
    else
        return true;
    return false;
}

bool targets_start(struct targets *targets, enum job_extent extent,
                   const struct watch_settings *settings, const struct supervisor *supervisor,
                   void *context)
{
    VEC_EACH (pid, &targets->pids) {
        struct job job = { .extent = extent, .follows_sockets = extent == JOB_TREE };

        if (targets_find_root(&job, *pid))
            (*VEC_PUSH(&targets->jobs, watched_new(job, settings, supervisor)))->context = context;
    }
    return targets->jobs.count == targets->pids.count;
}
