#include "os/users.h"

#include <pwd.h>

#include "base/alloc.h"

/* The result lasts until the next call. */
static const struct passwd *find_user(uid_t uid)
{
    AUTO_FCLOSE FILE *file = fopen("/etc/passwd", "re");

    for (const struct passwd *user; file && (user = fgetpwent(file));) {
        if (user->pw_uid == uid)
            return user;
    }
    return NULL;
}

char *users_name(uid_t uid)
{
    const struct passwd *user = find_user(uid);

    return user ? alloc_string(user->pw_name) : alloc_format("%u", uid);
}

char *users_home(uid_t uid)
{
    const struct passwd *user = find_user(uid);

    return user ? alloc_string(user->pw_dir) : NULL;
}

bool users_find_group(uid_t uid, gid_t *primary)
{
    const struct passwd *user = find_user(uid);

    if (user)
        *primary = user->pw_gid;
    return user;
}
