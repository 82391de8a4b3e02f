/*
 * Who a worker becomes. A job's memory and files are its user's to craft, and parsers have bugs, so
 * a worker must be able to do only what that user could do anyway.
 */
#pragma once

#include "worker/wire.h"

#define CREDENTIALS_MAX_STATUS (1 << 20) /* enough for NGROUPS_MAX groups */

enum worker_user {
    USER_UNCHANGED,   /* hangdog has no privilege */
    USER_OWN,         /* the process is of hangdog's user: only the capabilities go */
    USER_INSPECTOR,   /* it is root's: hangdog's user, with the capabilities to read root's files */
    USER_OWNER,       /* its user and groups */
    USER_NOBODY,      /* its own user may not read it */
    USER_UNAVAILABLE, /* hangdog may not change user, so no worker may read it */
};

struct credentials {
    enum worker_user user;
    bool is_secret; /* it is set-uid, set-gid or non-dumpable */
    char *status;   /* the caller's */
};

/* For the process whose /proc/PID/status this is. `private_fd` is its open `mem` or `environ`. */
struct credentials credentials_choose(char *status, int private_fd);

/* Call it whenever the process is to be read: what was hidden once may still be in a report. */
void credentials_narrow_readers(struct readers *readers, struct credentials credentials, pid_t tid);

/* Whether each process could trace the other, so that one worker may read them in turn. */
bool credentials_are_of_one_user(struct credentials a, struct credentials b);

/* Whether they have the same groups too. */
bool credentials_may_share(struct credentials a, struct credentials b);

/* Whether a process that had the first has kept them. */
bool credentials_are_same(struct credentials a, struct credentials b);

void credentials_wire(struct wire *wire, struct credentials *credentials);

/* Gives this process those credentials. False if that failed: it must then not go on. */
bool credentials_take(const struct credentials *credentials);
