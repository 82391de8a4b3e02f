#include "run/mask.h"

#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FIRST_RESERVED 32

/* The kernel's struct sigaction, which is not libc's. */
struct action {
    sighandler_t handler;
    unsigned long flags;
    void (*restorer)(void);
    signal_mask mask;
};

signal_mask mask_change(int how, signal_mask mask)
{
    signal_mask before = 0;

    syscall(SYS_rt_sigprocmask, how, &mask, &before, sizeof mask);
    return before;
}

static void set_handler(int number, sighandler_t handler)
{
    struct action action = { .handler = handler };

    syscall(SYS_rt_sigaction, number, &action, NULL, sizeof action.mask);
}

signal_mask mask_ignore_reserved(void)
{
    signal_mask ignored = 0;

    for (int number = FIRST_RESERVED; number < SIGRTMIN; number++) {
        struct action action;

        if (syscall(SYS_rt_sigaction, number, NULL, &action, sizeof action.mask) == 0 &&
            action.handler == SIG_DFL) {
            set_handler(number, SIG_IGN);
            ignored |= MASK_OF(number);
        }
    }
    return ignored;
}

void mask_reset(signal_mask mask)
{
    for (int number = 1; number < NSIG; number++) {
        if (mask & MASK_OF(number))
            set_handler(number, SIG_DFL);
    }
}
