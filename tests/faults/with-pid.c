/* with-pid PID COMMAND [ARG]...: starts the command with that process id, and waits for it. */
#include <err.h>
#include <linux/sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "usage: with-pid PID COMMAND [ARG]...");

    pid_t pid = (pid_t)strtol(argv[1], NULL, 10);
    struct clone_args order = { .exit_signal = SIGCHLD,
                                .set_tid = (uintptr_t)&pid,
                                .set_tid_size = 1 };
    long child = syscall(SYS_clone3, &order, sizeof order);

    if (child == 0)
        execvp(argv[2], argv + 2);
    if (child <= 0)
        err(2, "%s", argv[2]);
    return wait(NULL) < 0;
}
