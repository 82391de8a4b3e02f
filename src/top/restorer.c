#include "top/restorer.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/vec.h"
#include "os/descriptors.h"

#define GUARD_NAME "hd-terminal"
#define HANDLER_STACK_SIZE 65536

/* Shared with the guard. */
static struct restorer {
    _Atomic bool is_armed;
    struct termios before, during;
    size_t size;
    char leave[256];
} * restorer;

/* A shell that has noticed the death first has set modes of its own, which must stay. */
static void restore(void)
{
    struct termios now;

    if (!restorer->is_armed)
        return;
    restorer->is_armed = false;
    (void)!write(STDOUT_FILENO, restorer->leave, restorer->size);
    if (tcgetattr(STDOUT_FILENO, &now) == 0 && now.c_lflag == restorer->during.c_lflag &&
        now.c_iflag == restorer->during.c_iflag && now.c_oflag == restorer->during.c_oflag)
        tcsetattr(STDOUT_FILENO, TCSANOW, &restorer->before);
}

static void restore_and_die(int number)
{
    restore();
    raise(number);
}

static void catch_fatal_signals(void)
{
    static const int harmless[] = { SIGCHLD, SIGCONT, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGWINCH };
    static char stack[HANDLER_STACK_SIZE];
    struct sigaction action = { .sa_handler = restore_and_die,
                                .sa_flags = (int)(SA_RESETHAND | SA_ONSTACK) };
    sigset_t fatal;

    sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof stack }, NULL);
    sigfillset(&action.sa_mask);
    sigfillset(&fatal);
    ARRAY_EACH (number, harmless)
        sigdelset(&fatal, *number);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction old;

        if (sigismember(&fatal, number) == 1 && sigaction(number, NULL, &old) == 0 &&
            old.sa_handler == SIG_DFL)
            sigaction(number, &action, NULL);
    }
}

/* It has a group of its own, so that it outlives a SIGKILL for the shell's job. */
static void start_guard(void)
{
    int link[2];
    sigset_t all;

    if (pipe2(link, O_CLOEXEC) < 0)
        return;
    if (fork() != 0) {
        close(link[0]);
        return;
    }
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setpgid(0, 0);
    prctl(PR_SET_NAME, GUARD_NAME);
    descriptors_keep(link, 1);
    (void)!read(link[0], &(char){ 0 }, 1);
    restore();
    _exit(EXIT_SUCCESS);
}

void restorer_install(const char *leave, const struct termios *before)
{
    void *shared =
        mmap(NULL, sizeof *restorer, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    restorer = alloc_checked(shared == MAP_FAILED ? NULL : shared);
    restorer->before = *before;
    snprintf(restorer->leave, sizeof restorer->leave, "%s", leave);
    restorer->size = strlen(restorer->leave);
    start_guard();
    catch_fatal_signals();
}

void restorer_arm(bool is_armed)
{
    tcgetattr(STDOUT_FILENO, &restorer->during);
    restorer->is_armed = is_armed;
}
