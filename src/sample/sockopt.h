/* A socket's own timeouts, which /proc does not show. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Whether `option`, SO_RCVTIMEO or SO_SNDTIMEO, is set on a process's socket, or cannot be read. */
bool sockopt_may_time_out(pid_t pid, int fd, int option);
