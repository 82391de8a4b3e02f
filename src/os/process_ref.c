/*
 * Before Linux 5.3, F_SETOWN serves as a pidfd: the kernel remembers a file's owner as a process,
 * not as a number, and sends it the signal of F_SETSIG when the file becomes ready.
 */
#include "os/process_ref.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "os/proc.h"
#include "os/syscalls.h"

/* Not just the root of a user namespace. */
static bool is_machine_root(void)
{
    struct stat proc;

    return stat("/proc", &proc) == 0 && proc.st_uid == geteuid();
}

static bool is_init(const char *status)
{
    const char *ids = proc_field(status, "NSpid:");

    return ids && memmem(ids, strcspn(ids, "\n") + 1, "\t1\n", 3);
}

/* Such a signal does not count cap_kill, and a PID namespace's init ignores it even as SIGKILL. */
static bool file_can_signal(pid_t pid)
{
    AUTO_FREE char *status = proc_slurp(AT_FDCWD, NULL, "/proc/%d/status", pid);

    return status && !is_init(status) &&
           (proc_number(status, "Uid:", 10) == geteuid() || is_machine_root());
}

struct process_ref process_ref_open(pid_t pid)
{
    struct process_ref ref = { pid, (int)syscall(SYS_pidfd_open, pid, 0), { -1, -1 } };

    if (ref.pidfd < 0 && file_can_signal(pid) && pipe2(ref.pipe, O_CLOEXEC) == 0)
        fcntl(ref.pipe[0], F_SETOWN, pid);
    return ref;
}

static bool signal_owner(const int pipe[2], int signal)
{
    return fcntl(pipe[0], F_SETSIG, signal) == 0 && fcntl(pipe[0], F_SETFL, O_ASYNC) == 0 &&
           write(pipe[1], "", 1) == 1;
}

void process_ref_signal(const struct process_ref *ref, int signal)
{
    if (ref->pidfd >= 0)
        syscall(SYS_pidfd_send_signal, ref->pidfd, signal, NULL, 0);
    else if (!signal_owner(ref->pipe, signal))
        kill(ref->pid, signal); /* the pid would have to be reused since the caller's check */
}

/* The reading end goes first, or the other's closing would signal again. */
void process_ref_close(const struct process_ref *ref)
{
    alloc_cleanup_fd(&ref->pidfd);
    alloc_cleanup_fd(&ref->pipe[0]);
    alloc_cleanup_fd(&ref->pipe[1]);
}
