/* Users, from /etc/passwd alone: asking a directory server could block. */
#pragma once

#include <sys/types.h>

/* The caller owns each result. */
char *users_name(uid_t uid); /* the number, if the user is not listed */
char *users_home(uid_t uid); /* NULL if the user is not listed */
