/* reserved default|ignore|block COMMAND [ARG]...: does that to libc's own signals, and execs. */
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    for (int number = 32; number < SIGRTMIN; number++) {
        sighandler_t action[4] = { strcmp(argv[1], "ignore") == 0 ? SIG_IGN : SIG_DFL };
        uint64_t mask = UINT64_C(1) << (number - 1);

        syscall(SYS_rt_sigaction, number, action, NULL, sizeof mask);
        if (strcmp(argv[1], "block") == 0)
            syscall(SYS_rt_sigprocmask, SIG_BLOCK, &mask, NULL, sizeof mask);
    }
    execvp(argv[2], argv + 2);
    return 127;
}
