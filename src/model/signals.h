/* Sets of signals, as /proc/PID/status has them. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/wait.h>

#define SIGNAL_BIT(signal) (UINT64_C(1) << ((signal)-1))
#define ALL_SIGNALS UINT64_MAX
#define USER_SIGNALS (SIGNAL_BIT(SIGUSR1) | SIGNAL_BIT(SIGUSR2))
#define REALTIME_SIGNALS (UINT64_MAX << 31)
#define FATAL_FAULTS                                                                               \
    (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) |          \
     SIGNAL_BIT(SIGABRT))

/* Only what the process itself does raises these, so none comes while it waits. */
#define OWN_FAULTS                                                                                 \
    (FATAL_FAULTS | SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSYS) | SIGNAL_BIT(SIGPIPE) |               \
     SIGNAL_BIT(SIGXCPU) | SIGNAL_BIT(SIGXFSZ))

/* glibc handles these two itself, for pthread_cancel() and setuid(). */
#define LIBC_SIGNALS (SIGNAL_BIT(32) | SIGNAL_BIT(33))

#define KEYBOARD_SIGNALS (SIGNAL_BIT(SIGINT) | SIGNAL_BIT(SIGQUIT))
#define END_REQUESTS (KEYBOARD_SIGNALS | SIGNAL_BIT(SIGTERM))

/* The lowest signal of a set that is not empty. */
static inline int signals_first(uint64_t signals)
{
    return __builtin_ctzll(signals) + 1;
}

/* For a status of wait(2). Other signals end a child on purpose, or at the end of a pipeline. */
static inline bool status_is_untimely(int status)
{
    const uint64_t untimely = FATAL_FAULTS | SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGXCPU);

    if (WIFSIGNALED(status))
        return WTERMSIG(status) < NSIG && (SIGNAL_BIT(WTERMSIG(status)) & untimely);
    return status != 0;
}
