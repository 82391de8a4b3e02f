/* A worker's end of its connection to the watcher. A packet is a uint32_t size and its bytes. */
#pragma once

#include <unistd.h>

#include "worker/wire.h"

#define WORKER_NAME "hd-worker" /* its argv[0], and its name once it has its credentials */
#define WORKER_NOT_STARTED 127  /* an exit status, which the dynamic loader uses too */

#define LINK_SOCKET STDIN_FILENO
#define LINK_PIPE STDOUT_FILENO /* the read end of a pipe that the watcher holds open */

/* Each takes up to three descriptors, and the kernel passes at most 253 at once. */
#define WORKER_MAX_PROCESSES 64
#define LINK_MAX_FDS (3 * WORKER_MAX_PROCESSES)

struct link_fds {
    int items[LINK_MAX_FDS];
    size_t count;
};

/*
 * An order is one byte that carries descriptors, and then a packet: one of these,
 * credentials_wire(), and what that work needs.
 */
enum work {
    WORK_EXAMINE,
    WORK_SAMPLE,
    WORK_ENVIRONMENT,
};

/* These block, and end the process if the watcher has gone. Sending empties the wire. */
void link_send(struct wire *out);
void link_receive(struct wire *in);

/* The same for an order, with the descriptors that come with it. The caller closes them. */
void link_receive_order(struct wire *in, struct link_fds *fds);

/*
 * Has the kernel kill this process when LINK_PIPE is closed. Unlike kill() and PR_SET_PDEATHSIG,
 * that works across users without cap_kill, if it is called again after each change of user.
 */
bool link_die_with_watcher(void);
