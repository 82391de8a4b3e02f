/* The ways to start a command on a job's node without root, and without taking from the job. */
#pragma once

#include "sched/locate.h"

/* In the order in which they are tried. */
enum launcher {
    LAUNCHER_DIRECT,    /* the node is this host */
    LAUNCHER_SCHEDULER, /* srun or qrsh */
    LAUNCHER_SSH,
    LAUNCHER_END,
};

struct launch {
    pid_t child;    /* 0 if there is none */
    int socket;     /* its standard input and output; it does not block */
    int complaints; /* a file with its standard error */
    const char *name;
    duration limit; /* for the command to start */
};

/* Sets `child` unless that launcher does not apply. False, with errno, if it could not be run. */
bool launch_start(struct launch *launch, enum launcher launcher, const struct located_job *job,
                  const struct job_part *part, const string_vec *command);

/* Its first line on standard error, which may be empty. The caller owns it. */
char *launch_read_complaint(const struct launch *launch);

/* Ends its input. */
void launch_release(const struct launch *launch);

/* Gives it until then to leave, kills it if it has not, and clears it. */
void launch_clear(struct launch *launch, duration deadline);
