/* Executing hangdog afresh as a worker, so that it holds nothing of the watcher's memory. */
#pragma once

/* For a child of the watcher. The worker has no descriptor but those of its link. */
_Noreturn void exec_worker(int socket, int pipe_end);
