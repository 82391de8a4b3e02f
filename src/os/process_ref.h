/*
 * A reference to a process, through which a signal cannot reach a later owner of its pid. Open it
 * first, and then check that the pid is still that of the process meant.
 */
#pragma once

#include <sys/types.h>

struct process_ref {
    pid_t pid;
    int pidfd;   /* or -1 */
    int pipe[2]; /* where there are no pidfds: the process owns its reading end; or -1 */
};

struct process_ref process_ref_open(pid_t pid);

/* At most once for each reference. */
void process_ref_signal(const struct process_ref *ref, int signal);

void process_ref_close(const struct process_ref *ref);
