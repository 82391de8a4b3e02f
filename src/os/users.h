/* Users. Those who are not in /etc/passwd are asked of getent(1), which can be abandoned. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/vec.h"

struct user_entry {
    uid_t uid;
    gid_t group;
    char *name, *home; /* NULL if there is no such user */
};

/* The answers so far, so that a dead directory server costs one time limit. Starts as zeroes. */
struct users {
    VEC(struct user_entry) known;
    bool is_silent;
};

/* NULL if there is none, or no answer. The result is good until the next call. */
const struct user_entry *users_find(struct users *users, uid_t uid);
const struct user_entry *users_find_named(struct users *users, const char *name);
void users_clear(struct users *users);

/* The number, if the user is not found. `users` may be NULL. The caller owns the result. */
char *users_name(struct users *users, uid_t uid);

typedef VEC(gid_t) gid_vec;
gid_vec users_list_groups(const struct user_entry *user);

/* These two read /etc/passwd alone, and give NULL or false for a user who is not listed. */
char *users_local_home(uid_t uid);
bool users_find_local_group(uid_t uid, gid_t *primary);
