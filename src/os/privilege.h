/* Giving up privilege. "Privileged" means root, or a service user that holds capabilities. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#define NOBODY 65534

enum privilege_need {
    PRIVILEGE_READ = 1 << 0,   /* anyone's files */
    PRIVILEGE_WATCH = 1 << 1,  /* anyone's processes, with workers that become their users */
    PRIVILEGE_WRITE = 1 << 2,  /* reports, in anyone's directory */
    PRIVILEGE_GIVE = 1 << 3,   /* files to their job's owner */
    PRIVILEGE_KILL = 1 << 4,   /* anyone's processes */
    PRIVILEGE_LATER = 1 << 5,  /* keep everything: a job must inherit it first */
    PRIVILEGE_BECOME = 1 << 6, /* any user, to write that user's files */
};

bool privilege_is_held(void);

/* False, with a message, if the executable is set-uid, set-gid or has file capabilities. */
bool privilege_check_executable(void);

/* Calls `start`, and sets the time zone, with the environment hidden if this is privileged. */
void privilege_start_libc(void (*start)(void));

/* Libraries take settings from the environment. This leaves only the user's HOME in it. */
void privilege_reset_environment(void);

/* The same, if this process is privileged. */
void privilege_forget_environment(void);

/* Keeps the capabilities for these needs alone. False, with a message, if that failed. */
bool privilege_limit(unsigned needs);

/*
 * The capabilities that watching others takes and this process lacks, or NULL. The caller owns it.
 */
char *privilege_name_missing(void);

/* Makes the next exec keep this process's capabilities, as far as it may, and gain none. */
void privilege_prepare_exec(void);

/* Changes all user and group ids, and keeps the capabilities. False if that failed. */
bool privilege_can_change_user(void);
bool privilege_become_user(uid_t uid, gid_t gid, const gid_t *groups, size_t count);

/*
 * Moves to "/", becomes non-dumpable, and gives up for good all capabilities, or all but those that
 * `inspect` root's processes. False if that failed.
 */
bool privilege_confine(bool inspect);

/* Becomes some other user, with no capabilities. False if this process may not. */
bool privilege_become_nobody(void);
