/* Directories for state and reports. No other user may write them, or any directory above. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/duration.h"

#define PRIVATE_DIR_WAIT (10 * SECOND) /* for an earlier sweep */

/* Creates it if need be. Returns its real path, which the caller owns; or NULL, with a message. */
char *private_dir_prepare(const char *path);

/* The same for the state's directory. NULL asks for this user's usual one. */
char *private_dir_for_state(const char *path);

/* A descriptor that keeps other sweeps out, and that no child inherits; or -1, with a message. */
int private_dir_lock(const char *directory);

/* Replaces a file, whole or not at all. False with errno. */
bool private_dir_write(const char *path, const char *text);

/* Lets one more user read the file, who still cannot alter it. False with errno. */
bool private_dir_share(const char *path, uid_t reader);

/* Removes all but the `keep` newest of the files that match a shell pattern. */
void private_dir_prune(const char *directory, const char *pattern, size_t keep);

/* The same, but it also keeps those that are younger than `age`. */
void private_dir_prune_old(const char *directory, const char *pattern, size_t keep, duration age);
