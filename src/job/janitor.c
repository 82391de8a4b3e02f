#include "job/janitor.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/diag.h"
#include "base/text.h"
#include "job/descriptors.h"
#include "job/errand.h"
#include "sample/proc.h"

#define JANITOR_NAME "hd-janitor"
#define MAP_DIR "/tmp"
#define MAP_PREFIX "perf-"
#define MAX_GENERATIONS 4096
#define TIDYING_TIME (2 * SECOND)

struct janitor {
    pid_t ancestor;
    int changes, signals;
    job_member_vec owners; /* those of the job whose maps are there */
};

static bool descends_from(pid_t pid, pid_t ancestor)
{
    struct proc_stat stat;

    for (int i = 0; i < MAX_GENERATIONS && proc_read_stat(pid, pid, &stat); i++) {
        if (stat.ppid == ancestor)
            return true;
        pid = stat.ppid;
    }
    return false;
}

static void note_change(struct janitor *janitor, const struct inotify_event *event)
{
    if (event->len == 0 || !text_matches(event->name, MAP_PREFIX "[1-9]*.map"))
        return;

    char *end;
    long number = strtol(event->name + strlen(MAP_PREFIX), &end, 10);
    if (number > INT_MAX || strcmp(end, ".map") != 0)
        return;

    pid_t pid = (pid_t)number;
    VEC_EACH (owner, &janitor->owners) {
        if (owner->pid == pid)
            *owner = janitor->owners.items[--janitor->owners.count];
    }

    struct proc_stat stat;
    if (event->mask & IN_CREATE && proc_read_stat(pid, pid, &stat) &&
        descends_from(pid, janitor->ancestor))
        VEC_PUSH(&janitor->owners, (struct job_member){ pid, stat.start_time, stat.ppid });
}

/* A later process with the same id may have taken the file over. */
static void remove_map(const struct job_member *owner)
{
    AUTO_FREE char *path = alloc_format(MAP_DIR "/" MAP_PREFIX "%d.map", owner->pid);
    struct proc_stat stat;

    if (!proc_read_stat(owner->pid, owner->pid, &stat) || stat.start_time == owner->start_time)
        unlink(path);
}

static void read_changes(struct janitor *janitor)
{
    _Alignas(struct inotify_event) char buffer[16384];

    for (ssize_t size; (size = read(janitor->changes, buffer, sizeof buffer)) > 0;) {
        for (const char *at = buffer; at < buffer + size;) {
            const struct inotify_event *event = (const void *)at;

            note_change(janitor, event);
            at += sizeof *event + event->len;
        }
    }
}

/* A scheduler sends SIGTERM to every process of a job, which may then run on for a while. */
static bool is_dismissed(const struct janitor *janitor)
{
    struct signalfd_siginfo info;

    return (read(janitor->signals, &info, sizeof info) == sizeof info &&
            (pid_t)info.ssi_pid == janitor->ancestor) ||
           getppid() != janitor->ancestor;
}

static _Noreturn void become_janitor(struct janitor *janitor)
{
    struct pollfd events[] = { { janitor->changes, POLLIN, 0 }, { janitor->signals, POLLIN, 0 } };

    /* Out of the job's process group, it outlives a SIGKILL to that. */
    setpgid(0, 0);
    prctl(PR_SET_NAME, JANITOR_NAME);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    descriptors_let_go((int[]){ janitor->changes, janitor->signals }, 2);
    descriptors_silence(STDERR_FILENO);

    while (!is_dismissed(janitor)) {
        poll(events, ARRAY_COUNT(events), -1);
        read_changes(janitor);
    }
    read_changes(janitor);
    VEC_EACH (owner, &janitor->owners)
        remove_map(owner);
    _exit(EXIT_SUCCESS);
}

pid_t janitor_start(void)
{
    sigset_t term;

    sigemptyset(&term);
    sigaddset(&term, SIGTERM);

    AUTO_CLOSE int signals = signalfd(-1, &term, SFD_NONBLOCK | SFD_CLOEXEC);
    AUTO_CLOSE int changes = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    struct janitor janitor = { .ancestor = getpid(), .changes = changes, .signals = signals };
    pid_t child = -1;

    if (signals < 0 || changes < 0 ||
        inotify_add_watch(changes, MAP_DIR, IN_CREATE | IN_DELETE) < 0 || (child = fork()) < 0)
        diag_say("cannot watch " MAP_DIR ": %s; the job's perf maps will be left there",
                 strerror(errno));
    if (child == 0)
        become_janitor(&janitor);
    return child;
}

void janitor_finish(pid_t janitor)
{
    /* Once it has been reaped, its id may be another's. */
    if (janitor > 0 && waitpid(janitor, NULL, WNOHANG) == 0 && kill(janitor, SIGTERM) == 0)
        errand_reap(janitor, NULL, TIDYING_TIME);
}
