#include "run/perfmap_cleanup.h"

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
#include "os/descriptors.h"
#include "os/proc.h"
#include "os/subprocess.h"
#include "run/v8log.h"

#define PERFMAP_CLEANUP_NAME "hd-janitor"
#define MAP_DIR "/tmp"
#define MAP_PREFIX "perf-"
#define MAX_GENERATIONS 4096
#define CLEANUP_TIME (2 * SECOND)

/* A process of the job that has made a map. */
struct owner {
    pid_t pid;
    uint64_t start_time;
    char *log_directory; /* see v8log.h; or NULL */
};

struct cleaner {
    pid_t ancestor;
    int changes, signals;
    VEC(struct owner) owners;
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

static void forget(struct cleaner *cleaner, pid_t pid)
{
    VEC_EACH (owner, &cleaner->owners) {
        if (owner->pid == pid) {
            free(owner->log_directory);
            *owner = cleaner->owners.items[--cleaner->owners.count];
            return;
        }
    }
}

static void note_owner(struct cleaner *cleaner, pid_t pid)
{
    struct proc_stat stat;

    if (!proc_read_stat(pid, pid, &stat) || !descends_from(pid, cleaner->ancestor))
        return;

    /* A log is removed at once, before the job can take it for one of its own files. */
    char *log_directory = v8log_find_unwanted(pid);
    if (log_directory)
        v8log_remove(log_directory, pid);
    VEC_PUSH(&cleaner->owners, (struct owner){ pid, stat.start_time, log_directory });
}

static void note_change(struct cleaner *cleaner, const struct inotify_event *event)
{
    if (event->len == 0 || !text_matches(event->name, MAP_PREFIX "[1-9]*.map"))
        return;

    char *end;
    long number = strtol(event->name + strlen(MAP_PREFIX), &end, 10);
    if (number > INT_MAX || strcmp(end, ".map") != 0)
        return;

    forget(cleaner, (pid_t)number);
    if (event->mask & IN_CREATE)
        note_owner(cleaner, (pid_t)number);
}

/* A later process with the same id may have taken the files over. */
static void clean_up_after(const struct owner *owner)
{
    AUTO_FREE char *path = alloc_format(MAP_DIR "/" MAP_PREFIX "%d.map", owner->pid);
    struct proc_stat stat;

    if (proc_read_stat(owner->pid, owner->pid, &stat) && stat.start_time != owner->start_time)
        return;
    unlink(path);
    if (owner->log_directory)
        v8log_remove(owner->log_directory, owner->pid);
}

static void read_changes(struct cleaner *cleaner)
{
    _Alignas(struct inotify_event) char buffer[16384];

    for (ssize_t size; (size = read(cleaner->changes, buffer, sizeof buffer)) > 0;) {
        for (const char *at = buffer; at < buffer + size;) {
            const struct inotify_event *event = (const void *)at;

            note_change(cleaner, event);
            at += sizeof *event + event->len;
        }
    }
}

/* A scheduler sends SIGTERM to every process of a job, which may then run on for a while. */
static bool should_finish(const struct cleaner *cleaner)
{
    struct signalfd_siginfo info;

    return (read(cleaner->signals, &info, sizeof info) == sizeof info &&
            (pid_t)info.ssi_pid == cleaner->ancestor) ||
           getppid() != cleaner->ancestor;
}

static _Noreturn void run_cleaner(struct cleaner *cleaner)
{
    struct pollfd events[] = { { cleaner->changes, POLLIN, 0 }, { cleaner->signals, POLLIN, 0 } };

    /* Out of the job's process group, it outlives a SIGKILL to that. */
    setpgid(0, 0);
    prctl(PR_SET_NAME, PERFMAP_CLEANUP_NAME);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    descriptors_release((int[]){ cleaner->changes, cleaner->signals }, 2);
    descriptors_silence(STDERR_FILENO);

    while (!should_finish(cleaner)) {
        poll(events, ARRAY_COUNT(events), -1);
        read_changes(cleaner);
    }
    read_changes(cleaner);
    VEC_EACH (owner, &cleaner->owners)
        clean_up_after(owner);
    _exit(EXIT_SUCCESS);
}

pid_t perfmap_cleanup_start(void)
{
    sigset_t term;

    sigemptyset(&term);
    sigaddset(&term, SIGTERM);

    AUTO_CLOSE int signals = signalfd(-1, &term, SFD_NONBLOCK | SFD_CLOEXEC);
    AUTO_CLOSE int changes = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    struct cleaner cleaner = { .ancestor = getpid(), .changes = changes, .signals = signals };
    pid_t child = -1;

    if (signals < 0 || changes < 0 ||
        inotify_add_watch(changes, MAP_DIR, IN_CREATE | IN_DELETE) < 0 || (child = fork()) < 0)
        diag_say("cannot watch " MAP_DIR ": %s; the job's perf maps will be left there",
                 strerror(errno));
    if (child == 0)
        run_cleaner(&cleaner);
    return child;
}

void perfmap_cleanup_finish(pid_t cleaner)
{
    /* Once it has been reaped, its id may be another's. */
    if (cleaner > 0 && waitpid(cleaner, NULL, WNOHANG) == 0 && kill(cleaner, SIGTERM) == 0)
        subprocess_reap(cleaner, NULL, CLEANUP_TIME);
}
