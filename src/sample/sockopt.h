/* A socket's own timeouts, which /proc does not show. */
#pragma once

#include <sys/types.h>

#include "base/duration.h"

/* SO_RCVTIMEO or SO_SNDTIMEO of a descriptor: DURATION_MAX if it has none, 0 if unreadable. */
duration sockopt_timeout(pid_t pid, int fd, int option);
