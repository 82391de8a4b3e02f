/* What one system call does outside the job, and what tracing could do to the call. */
#pragma once

#include "base/vec.h"
#include "model/sample.h"

#define ERRAND_SIZE 256

/* A stop wakes a sleeping thread, and while it is traced so does a signal that it ignores. */
enum call_risk {
    RISK_NONE,       /* the kernel resumes it */
    RISK_EINTR,      /* it fails, and can be made to start again */
    RISK_IF_BLOCKED, /* it hardly ever sleeps; if it does, it may fail or come back short */
    RISK_ALWAYS,
};

/* Something that a thread has looked at. Only the whole job shows whether it is the job's own. */
struct contact {
    pid_t tid;
    enum contact_kind {
        CONTACT_READ,    /* the pipe, socket or eventfd that it has open as `id` */
        CONTACT_POLLED,  /* the same */
        CONTACT_PROCESS, /* `id` */
        CONTACT_MEMORY,  /* all that its process maps */
    } kind;
    int id;
    uint64_t inode;
};
typedef VEC(struct contact) contact_vec;

static inline bool contact_is_same(const struct contact *a, const struct contact *b)
{
    return a->tid == b->tid && a->kind == b->kind && a->id == b->id && a->inode == b->inode;
}

/* The path that an errand looks up, or tries to create. */
struct sought_path {
    char path[ERRAND_SIZE]; /* "" if it has none */
    bool is_claimed;
};

struct call_facts {
    enum call_risk risk;
    duration timeout;    /* for RISK_EINTR; DURATION_MAX if it has none */
    long timeout_result; /* what it returns then */

    /* In words that follow the thread's name, or "". */
    char errand[ERRAND_SIZE];
    char failure[ERRAND_SIZE]; /* the errand if the call fails, as a loop may be trying again */
    struct sought_path sought;
    contact_vec contacts;
};

/* Whether its number alone shows that it stays inside, at no risk. */
bool errand_is_ruled_out(const struct call *call);

/* It reads the job's memory, and so can block for ever. The caller frees `contacts`. */
struct call_facts errand_examine(pid_t pid, pid_t tid, const struct call *call);
