/*
 * refuse KIND COMMAND [ARG]...: runs it under a seccomp filter.
 *   new        every system call from 424 up fails with ENOSYS, as on Linux 4.18
 *   container  perf, io_uring and pidfd_getfd fail with EPERM, as in Docker's default profile
 */
#include <err.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "os/syscalls.h"

#define LOAD_NUMBER BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))
#define REFUSE(test, number, error)                                                                \
    BPF_JUMP(BPF_JMP | (test) | BPF_K, number, 0, 1),                                              \
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (error))
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define FILTER(steps) ((struct sock_fprog){ sizeof(steps) / sizeof *(steps), steps })

static struct sock_filter new[] = {
    LOAD_NUMBER,
    REFUSE(BPF_JGE, SYS_pidfd_send_signal, ENOSYS),
    ALLOW,
};

static struct sock_filter container[] = {
    LOAD_NUMBER,
    REFUSE(BPF_JEQ, SYS_perf_event_open, EPERM),
    REFUSE(BPF_JEQ, SYS_io_uring_setup, EPERM),
    REFUSE(BPF_JEQ, SYS_io_uring_enter, EPERM),
    REFUSE(BPF_JEQ, SYS_io_uring_register, EPERM),
    REFUSE(BPF_JEQ, SYS_pidfd_getfd, EPERM),
    ALLOW,
};

int main(int argc, char **argv)
{
    if (argc < 3 || (strcmp(argv[1], "new") != 0 && strcmp(argv[1], "container") != 0))
        errx(125, "usage: refuse new|container COMMAND [ARG]...");

    struct sock_fprog filter = strcmp(argv[1], "new") == 0 ? FILTER(new) : FILTER(container);
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0)
        execvp(argv[2], argv + 2);
    err(125, "%s", argv[2]);
}
