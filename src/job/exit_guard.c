#include "job/exit_guard.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "os/descriptors.h"
#include "os/proc.h"
#include "os/subprocess.h"

#define START_LIMIT_MS 3000
#define CALL_STOP (SIGTRAP | 0x80)

static bool exits_well(pid_t pid)
{
    char text[256], *at = text;

    return proc_read(AT_FDCWD, text, sizeof text, "/proc/%d/syscall", pid) > 0 &&
           strtol(at, &at, 10) == SYS_exit_group && (strtoull(at, NULL, 16) & 0xff) == 0;
}

/* Only the main thread is followed: that is where a shell or an interpreter exits. */
static void follow(pid_t pid)
{
    for (int status; waitpid(pid, &status, __WALL) == pid && WIFSTOPPED(status);) {
        long signal = WSTOPSIG(status);

        if (signal == CALL_STOP && exits_well(pid))
            kill(pid, SIGKILL);
        else if (status >> 16 == PTRACE_EVENT_STOP)
            ptrace(signal == SIGTRAP ? PTRACE_SYSCALL : PTRACE_LISTEN, pid, 0L, 0L);
        else
            ptrace(PTRACE_SYSCALL, pid, 0L, signal == CALL_STOP ? 0L : signal);
    }
}

/* The tracing of calls starts at the next signal. A SIGCONT counts, even if it is blocked. */
static _Noreturn void guard(const struct job *job, int ready)
{
    descriptors_keep(&ready, 1);
    if (!job_has_ended(job) &&
        ptrace(PTRACE_SEIZE, job->root, 0L, (long)PTRACE_O_TRACESYSGOOD) == 0 &&
        write(ready, "", 1) == 1)
        follow(job->root);
    _exit(EXIT_SUCCESS);
}

pid_t exit_guard_start(const struct job *job)
{
    int ends[2];
    char byte;

    if (pipe2(ends, O_CLOEXEC) < 0)
        return 0;

    AUTO_CLOSE int ready = ends[0];
    pid_t child = subprocess_fork();
    if (child == 0)
        guard(job, ends[1]);
    close(ends[1]);
    if (child < 0)
        return 0;
    if (poll(&(struct pollfd){ ready, POLLIN, 0 }, 1, START_LIMIT_MS) > 0 &&
        read(ready, &byte, 1) == 1)
        return child;
    subprocess_abandon(child);
    return 0;
}
