/* Executing hangdog afresh as a worker, so that it holds nothing of the watcher's memory. */
#pragma once

#include <stddef.h>

/* For a child of the watcher. The worker keeps `fds` open, and nothing else but its link. */
_Noreturn void exec_worker(int socket, int pipe_end, const int *fds, size_t count);
