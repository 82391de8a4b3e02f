/*
 * A job's executables and debug files are its user's to craft, and parsers have bugs. Whatever such
 * a file makes a parser do must be something that the user could do anyway.
 */
#include "job/privilege.h"

#include <sys/capability.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "sample/proc.h"

static bool take_groups(const char *status)
{
    const char *at = proc_field(status, "Groups:");
    VEC(gid_t) groups = { 0 };

    for (char *end; at && *at >= '0' && *at <= '9'; at = end + (*end == ' '))
        VEC_PUSH(&groups, (gid_t)strtoul(at, &end, 10));

    int result = cap_setgroups((gid_t)proc_number(status, "Gid:", 10), groups.count, groups.items);
    VEC_FREE(&groups);
    return result == 0;
}

static bool drop_capabilities(void)
{
    cap_t none = cap_init();
    bool dropped = none && cap_set_proc(none) == 0;

    cap_free(none);
    return dropped;
}

bool privilege_become_owner(const char *status)
{
    uid_t owner = (uid_t)proc_number(status, "Uid:", 10);

    if (geteuid() != 0 || owner == 0)
        return true;

    /* The user must not be able to debug it: it may hold the memory of a set-uid process. */
    return take_groups(status) && cap_setuid(owner) == 0 && drop_capabilities() &&
           prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_DUMPABLE, 0) == 0;
}
