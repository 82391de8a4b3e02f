/* confine SECONDS COMMAND [ARG]...
 *
 * Runs a test with a time limit, then kills every process that it left behind. Being a subreaper,
 * it finds daemons and orphans too, and never has to look at a process that is not its own. */
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STATUS_HARD_ERROR = 99,
    STATUS_SIGNAL_BASE = 128
};

static pid_t start(char **command)
{
    pid_t test = fork();
    if (test < 0)
        err(STATUS_HARD_ERROR, "fork");
    if (test > 0)
        return test;

    /* However the suite was started, a test has default signals and a process group of its own. */
    sigset_t none;
    sigemptyset(&none);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setpgid(0, 0);
    execvp(command[0], command);
    err(STATUS_HARD_ERROR, "%s", command[0]);
}

static int await_status(pid_t test, const sigset_t *events)
{
    for (;;) {
        int event = sigwaitinfo(events, NULL);
        if (event > 0 && event != SIGCHLD) {
            warnx(event == SIGALRM ? "the test ran out of time" : "the test was interrupted");
            return STATUS_HARD_ERROR;
        }
        int status = 0;
        for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
            if (ended != test)
                continue;
            return WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_SIGNAL_BASE + WTERMSIG(status);
        }
    }
}

static void kill_children(void)
{
    static const char path[] = "/proc/thread-self/children";
    FILE *children = fopen(path, "re");
    if (!children)
        err(STATUS_HARD_ERROR, "%s", path);
    for (char word[16]; fscanf(children, "%15s", word) == 1;)
        kill((pid_t)strtol(word, NULL, 10), SIGKILL);
    fclose(children);
}

/* The children of each killed process are reparented to this one. */
static void kill_descendants(void)
{
    for (pid_t ended; (ended = waitpid(-1, NULL, WNOHANG)) >= 0;) {
        if (ended == 0) {
            kill_children();
            usleep(1000);
        }
    }
}

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(STATUS_HARD_ERROR, "usage: confine SECONDS COMMAND [ARG]...");

    sigset_t events;
    sigemptyset(&events);
    sigaddset(&events, SIGALRM);
    sigaddset(&events, SIGCHLD);
    sigaddset(&events, SIGHUP);
    sigaddset(&events, SIGINT);
    sigaddset(&events, SIGTERM);
    sigprocmask(SIG_BLOCK, &events, NULL);
    signal(SIGCHLD, SIG_DFL);
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) != 0)
        err(STATUS_HARD_ERROR, "cannot become a subreaper");

    alarm((unsigned)strtoul(argv[1], NULL, 10));
    int status = await_status(start(argv + 2), &events);
    kill_descendants();
    return status;
}
