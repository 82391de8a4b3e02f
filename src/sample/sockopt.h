/* A socket's own timeouts, which /proc does not show. */
#pragma once

#include <sys/types.h>

#include "base/duration.h"

enum socket_timeout {
    TIMEOUT_RECEIVE,  /* SO_RCVTIMEO */
    TIMEOUT_SEND,     /* SO_SNDTIMEO */
    TIMEOUT_TCP_USER, /* TCP_USER_TIMEOUT */
};

#define SOCKOPT_UNKNOWN DURATION_MAX

/* The timeout of a process's socket: 0 if it has none, or SOCKOPT_UNKNOWN. */
duration sockopt_timeout(pid_t pid, int fd, enum socket_timeout which);
