#include "os/subprocess.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "os/descriptors.h"
#include "os/stderr.h"

#define FIRST_PAUSE (100 * MICROSECOND)
#define LONGEST_PAUSE (50 * MILLISECOND)
#define EXIT_TIME (500 * MILLISECOND)

/* It polls, since SIGCHLD is the caller's and a pidfd needs Linux 5.3. */
bool subprocess_reap(pid_t child, int *status, duration limit)
{
    for (duration waited = 0; waitpid(child, status, WNOHANG) == 0;) {
        if (waited >= limit)
            return false;

        duration pause = MIN(FIRST_PAUSE + waited / 2, LONGEST_PAUSE);
        struct timespec length = duration_to_timespec(pause);
        nanosleep(&length, NULL);
        waited += pause;
    }
    return true;
}

void subprocess_abandon(pid_t child)
{
    kill(child, SIGKILL);
    subprocess_reap(child, NULL, EXIT_TIME);
}

pid_t subprocess_fork(void)
{
    pid_t parent = getpid(), child = fork();

    if (child == 0 && (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != parent))
        _exit(EXIT_FAILURE);
    return child;
}

static bool await_success(pid_t child, duration limit)
{
    int status = -1;

    if (!subprocess_reap(child, &status, limit))
        subprocess_abandon(child);
    return status == 0;
}

bool subprocess_call(void (*work)(void *task), void *task, size_t size, duration limit)
{
    void *shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = shared == MAP_FAILED ? -1 : subprocess_fork();
    int error = errno;

    if (child == 0) {
        descriptors_keep(NULL, 0);
        work(memcpy(shared, task, size));
        _exit(EXIT_SUCCESS);
    }
    if (child > 0)
        error = await_success(child, limit) ? 0 : ETIMEDOUT;
    if (!error)
        memcpy(task, shared, size);
    if (shared != MAP_FAILED)
        munmap(shared, size);
    errno = error;
    return !error;
}

void subprocess_reset_signals(void)
{
    sigset_t none;

    /* Ignoring a signal first discards what was sent to the job's process group meanwhile. */
    for (int number = 1; number < NSIG; number++) {
        signal(number, SIG_IGN);
        signal(number, SIG_DFL);
    }
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static _Noreturn void exec_shell(const char *command, const string_vec *variables)
{
    setpgid(0, 0);
    descriptors_keep(NULL, 0);
    stderr_reattach();
    if (write(STDERR_FILENO, "", 0) < 0)
        descriptors_silence(STDERR_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    subprocess_reset_signals();
    VEC_EACH (variable, variables)
        putenv(*variable);
    execl("/bin/sh", "sh", "-c", command, (char *)NULL);
    _exit(SUBPROCESS_NO_SUCH_COMMAND);
}

char *subprocess_shell(const char *command, const string_vec *variables, duration limit)
{
    pid_t child = subprocess_fork();
    int status = 0;

    if (child < 0)
        return alloc_format("could not be started: %s", strerror(errno));
    if (child == 0)
        exec_shell(command, variables);
    if (subprocess_reap(child, &status, limit))
        return status == 0 ? NULL : subprocess_describe(status);

    kill(-child, SIGKILL);
    subprocess_abandon(child);
    return alloc_format("was killed at its limit of %s", duration_format(limit).text);
}

char *subprocess_describe(int status)
{
    if (WIFEXITED(status))
        return alloc_format("exited with status %d", WEXITSTATUS(status));
    return alloc_format("was killed by signal %d (%s)", WTERMSIG(status),
                        strsignal(WTERMSIG(status)));
}
