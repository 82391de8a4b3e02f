/* Users, from /etc/passwd alone: asking a directory server could block. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* The caller owns each result. */
char *users_name(uid_t uid); /* the number, if the user is not listed */
char *users_home(uid_t uid); /* NULL if the user is not listed */

/* False if the user is not listed. */
bool users_find_group(uid_t uid, gid_t *primary);
