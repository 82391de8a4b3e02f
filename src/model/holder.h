/* Who can end a wait. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/vec.h"

/* An object with more holders than this has them in a set, which all its waiters share. */
#define FEW_HOLDERS 64

/* In place of a far end's mark: whoever connects to a listening TCP socket. */
#define ANY_CLIENT 1

enum holder_kind {
    HOLDER_THREAD,  /* this thread owns the object */
    HOLDER_PROCESS, /* any thread of this process */
    HOLDER_SHARER,  /* the same, but the object has no owner: the process merely can reach it */
    HOLDER_ANYONE,  /* any process of the job, as with a signal */
    HOLDER_TASK,    /* a task of the process `id` owns the object */
    HOLDER_OUTSIDE, /* a process that is not part of the job */
    HOLDER_SET,     /* the members of `set` */
};

/* A wait ends once some holder of every group has acted. Most waits have one group. */
struct holder {
    enum holder_kind kind;
    pid_t id;      /* a tid or a pid, as `kind` says; 0 if there is none to name */
    uint64_t task; /* for HOLDER_TASK; otherwise 0, or the mark of a TCP connection's far end */
    unsigned group;
    const char *program;          /* in the catalog: for HOLDER_OUTSIDE, its name; or NULL */
    bool by_channel;              /* it has the other end of a pipe or socket */
    bool stray;                   /* it has that end by accident, being no stage of the pipeline */
    const struct holder_set *set; /* for HOLDER_SET; it belongs to the catalog */
};
typedef VEC(struct holder) holder_vec;

/* It ends a wait by itself, once some member of each of its own groups has acted. */
struct holder_set {
    holder_vec members; /* none is a set */
    bool is_guess;      /* their descriptors were not listed, so each may have the object */
    bool has_only_sharers, has_outsider; /* set by the catalog */
};
typedef VEC(const struct holder_set *) holder_set_vec;

/* Visits the holders, and in place of a set its members. Sets of mere sharers are passed over. */
#define HOLDER_EACH(holder, holders)                                                               \
    for (const __typeof__(*(holders)->items) *entry_ = NULL, *holder = NULL;                       \
         holder_next(holders, &entry_, &(holder));)
bool holder_next(const holder_vec *holders, const struct holder **entry,
                 const struct holder **holder);

/* Whether both stand for the same party in the same group. */
bool holder_is_same(const struct holder *a, const struct holder *b);

/* Whether there may be holders that are not known. */
bool holders_are_partial(const holder_vec *holders);

/* An order of struct holder_set, in which only those with the same members are equal. */
int holder_set_compare(const void *left, const void *right);
