/* What a blocked thread waits for, and who can end the wait. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/duration.h"
#include "base/names.h"
#include "model/clues.h"
#include "model/holder.h"

enum wait_kind {
    WAIT_NONE, /* it runs, or its wait could not be read */
    WAIT_MUTEX,
    WAIT_RWLOCK,
    WAIT_COND,
    WAIT_SEMAPHORE,
    WAIT_JOIN,
    WAIT_BARRIER,
    WAIT_ONCE,
    WAIT_LIBC_LOCK,
    WAIT_FUTEX,
    WAIT_CHILD,
    WAIT_PIPE_READ,
    WAIT_PIPE_WRITE,
    WAIT_FILE_LOCK,
    WAIT_SOCKET,
    WAIT_POLL,
    WAIT_SLEEP,
    WAIT_SIGNAL,
    WAIT_TTY,
    WAIT_FILESYSTEM,
    WAIT_MPI,
    WAIT_COLLECTIVE, /* for other ranks, in a library other than MPI */
    WAIT_DEVICE,     /* for a GPU, in its driver */
    WAIT_OTHER,
};
extern const struct names wait_kind_names;

enum deadline {
    DEADLINE_NONE,
    DEADLINE_APPLICATION, /* the program asked for it, and will move on then */
    DEADLINE_RETRY,       /* the runtime only wakes or spins to try again */
    DEADLINE_GIVE_UP,     /* the runtime will stop waiting for something that is stuck */
};
extern const struct names deadline_names;

/* Who, beside the holders, might end a wait. Later values make a hang less certain. */
enum reach {
    REACH_HOLDERS,     /* nobody: ownership is proof */
    REACH_JOB,         /* nobody outside the job, as far as can be seen */
    REACH_OUTSIDE,     /* a device, a process outside the job, or something not understood */
    REACH_OTHER_NODES, /* a part of the job that cannot be seen from this node */
};

/* What carries the messages that a spinning call waits for. */
enum transport {
    TRANSPORT_VISIBLE, /* nothing, or something in which hangdog sees every message */
    TRANSPORT_UNKNOWN, /* memory or sockets, in which it sees bulk data, but not every message */
    TRANSPORT_ADAPTER, /* perhaps a network adapter, of which it sees nothing */
};

/* Why nothing will end a wait, where more is known than who could. */
enum origin {
    ORIGIN_UNKNOWN,
    ORIGIN_FORKED_LOCK, /* a fork copied the lock, and left behind a thread that may have held it */
    ORIGIN_FORKED_TEAM, /* a fork left behind the threads of its parallel region */
    ORIGIN_FULL_POOL,   /* it is one of a pool's workers, all of which await results */
};
extern const struct names origin_names;

/* The timeout of a wait whose deadline is not known, and so may be at once. */
#define TIMEOUT_UNKNOWN 1

struct wait {
    enum wait_kind kind;
    enum deadline deadline;
    enum reach reach;
    enum origin origin;
    char *call;              /* "futex", "read", "MPI_Recv"; NULL if not known */
    char *object;            /* for people: "mutex 0x55d0c0de4040", "/data/a.lock"; or NULL */
    pid_t vanished_owner;    /* the lock's owner, if it has exited or was left behind by fork */
    uint64_t call_site;      /* for a spinning wait: the caller's offset in its module */
    uint64_t return_address; /* of a spinning call, if it is known for sure; or 0 */
    enum transport transport;
    bool only_peers_are_outside; /* but for the far ends that its holders mark, it is REACH_JOB */
    bool may_time_out;           /* by a socket's timeout or an alarm, which could not be read */
    bool is_private;             /* its object is in memory that no other process can reach */
    bool is_managed;  /* its object and owner were read from a runtime's own structures */
    duration limit;   /* after which the kernel fails the wait, as for TCP_USER_TIMEOUT; or 0 */
    duration timeout; /* from its start to its deadline, or less; 0 if it has none */
    duration due_at;  /* that deadline by duration_now(), if the call gives it so; or 0 */
    uint64_t backlog; /* if it waits for a queue to be drained: how many items that still has */
    uint64_t signals; /* those that it awaits, as by sigwait() or a signalfd */
    struct peer peer;
    enum prompt prompt;
    holder_vec holders; /* HOLDER_EACH visits those in sets too */
};

struct wait wait_copy(const struct wait *wait);
void wait_clear(struct wait *wait);

/* Adds it unless it is there. The result is good until the next one is added. */
struct holder *wait_add_holder(struct wait *wait, struct holder holder);

/* Raises the wait's reach to at least `reach`. */
void wait_widen(struct wait *wait, enum reach reach);

/* Whether it is for something that one party takes and must give back. */
bool wait_is_for_lock(const struct wait *wait);

/* Whether a process outside the job holds what it waits for. */
bool wait_has_outside_holder(const struct wait *wait);

/* The same, or anything else outside the job could end it. */
bool wait_leads_outside(const struct wait *wait);

/* Whether it is for other ranks. */
bool wait_is_for_ranks(const struct wait *wait);

/* Whether it is a launcher's, for tasks that it may have on other nodes. */
bool wait_is_for_remote_tasks(const struct wait *wait);

/* Whether it is a sleep for ever, or for so long that its end does not count. */
bool wait_is_endless_sleep(const struct wait *wait);

bool wait_opens_fifo(const struct wait *wait);

/* What the thread does, in words that follow its name: "waits for a mutex". */
const char *wait_phrase(enum wait_kind kind);
