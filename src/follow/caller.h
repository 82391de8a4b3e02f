/* What the examiners of system calls share. Each fills in the facts of one family of calls. */
#pragma once

#include "follow/errand.h"
#include "sample/memory.h"

/* The verbs of errands that wait for a file to come or go. */
#define POLLS "polls"
#define CREATES "tries to create"

struct caller {
    pid_t pid, tid;
    struct memory *memory;
    long number;
    const uint64_t *args;
    const char *verb;         /* for its errand: "polls" */
    struct call_facts *facts; /* starts with the call's usual risk */
};

typedef void examiner(const struct caller *caller);

examiner path_examine, path_examine_at, path_examine_link, path_examine_stat, path_examine_open,
    path_examine_open_at;
examiner transfer_examine_read, transfer_examine_write, transfer_examine_accept;
examiner descriptor_examine_stat, descriptor_examine_ioctl, descriptor_examine_fcntl,
    descriptor_examine_lock, descriptor_examine_array, descriptor_examine_sets,
    descriptor_examine_epoll;

/* Sets the errand, unless there is one. */
void caller_leave_job(const struct caller *caller, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The call looks at this process, which may or may not be the job's. */
void caller_contact_process(const struct caller *caller, pid_t pid);

/* The call looks at the file that has this path. */
void path_look_at(const struct caller *caller, const char *verb, const char *path);

/* Where /proc says that the descriptor leads. The caller owns the result. */
char *descriptor_name(const struct caller *caller, int fd) __attribute__((returns_nonnull));
uint64_t descriptor_flags(const struct caller *caller, int fd);
void descriptor_look_at(const struct caller *caller, int fd, enum contact_kind how);
