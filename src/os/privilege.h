/* Giving up privilege. "Privileged" means root, or a service user that holds capabilities. */
#pragma once

#include <stdbool.h>

#include "sample/target.h"

enum privilege_need {
    PRIVILEGE_READ = 1 << 0,  /* anyone's files */
    PRIVILEGE_WATCH = 1 << 1, /* anyone's processes, with workers that become their users */
    PRIVILEGE_WRITE = 1 << 2, /* reports, in anyone's directory */
    PRIVILEGE_GIVE = 1 << 3,  /* files to their job's owner */
    PRIVILEGE_KILL = 1 << 4,  /* anyone's processes */
    PRIVILEGE_LATER = 1 << 5, /* keep everything: a job must inherit it first */
};

bool privilege_is_held(void);

/* False, with a message, if the executable is set-uid, set-gid or has file capabilities. */
bool privilege_check_executable(void);

/* Calls `start`, and sets the time zone, with the environment hidden if this is privileged. */
void privilege_start_libc(void (*start)(void));

/* If privileged, empties the environment for good. Libraries take settings from it. */
void privilege_forget_environment(void);

/* Keeps the capabilities for these needs alone. False, with a message, if that failed. */
bool privilege_limit(unsigned needs);

/*
 * The capabilities that watching others takes and this process lacks, or NULL. The caller owns it.
 */
char *privilege_name_missing(void);

/* Whether a worker could shed its privilege for this process, and whether one may serve both. */
bool privilege_can_serve(const struct target *target);
bool privilege_may_share(const struct target *a, const struct target *b);

/* Makes this process a worker for `target`. False if that failed: it must then not go on. */
bool privilege_become_worker(const struct target *target);

/* Becomes some other user, with no capabilities. False if this process may not. */
bool privilege_become_stranger(void);
