#include "worker/credentials.h"

#include <fcntl.h>
#include <linux/nsfs.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "os/privilege.h"
#include "os/proc.h"
#include "os/users.h"

static uid_t owner_of(const char *status)
{
    return (uid_t)proc_number(status, "Uid:", 10);
}

static bool ids_differ(const char *status, const char *key)
{
    const char *at = proc_field(status, key);
    char *end;

    if (!at)
        return true;
    unsigned long real = strtoul(at, &end, 10), effective = strtoul(end, &end, 10);
    return real != effective || real != strtoul(end, NULL, 10);
}

/* The kernel gives a non-dumpable process's files under /proc to root. */
static bool is_secret(const char *status, int private_fd)
{
    struct stat file;

    return ids_differ(status, "Uid:") || (owner_of(status) != 0 && ids_differ(status, "Gid:")) ||
           fstat(private_fd, &file) < 0 || file.st_uid != owner_of(status);
}

static enum worker_user choose_user(uid_t owner, bool secret)
{
    if (!privilege_is_held())
        return USER_UNCHANGED;
    if (!secret && owner == 0)
        return USER_INSPECTOR;
    if (!secret && owner == geteuid())
        return USER_OWN;
    if (!privilege_can_change_user())
        return USER_UNAVAILABLE;
    return secret ? USER_NOBODY : USER_OWNER;
}

struct credentials credentials_choose(char *status, int private_fd)
{
    bool secret = is_secret(status, private_fd);

    return (struct credentials){ choose_user(owner_of(status), secret), secret, status };
}

static gid_vec list_groups(const char *status)
{
    const char *at = proc_field(status, "Groups:");
    gid_vec groups = { 0 };

    for (char *end; at && *at >= '0' && *at <= '9'; at = end + (*end == ' '))
        VEC_PUSH(&groups, (gid_t)strtoul(at, &end, 10));
    return groups;
}

/*
 * A set-gid program can make its group the real one, and what it then runs is dumpable. A login
 * lists all its user's groups, and only root can start a process with none.
 */
static bool has_users_group(const char *status)
{
    gid_t group = (gid_t)proc_number(status, "Gid:", 10), primary;
    AUTO_VEC gid_vec groups = list_groups(status);
    bool has_none = groups.count == 0, is_listed = false;

    VEC_EACH (listed, &groups)
        is_listed |= *listed == group;
    return is_listed ||
           (users_find_local_group(owner_of(status), &primary) ? primary == group : has_none);
}

/* A user has no capabilities, except all of them in a user namespace of their own making. */
static bool has_users_capabilities(const char *status, pid_t tid)
{
    if (proc_number(status, "CapPrm:", 16) == 0)
        return true;

    AUTO_FREE char *path = alloc_format("/proc/%d/ns/user", tid);
    AUTO_CLOSE int namespace = open(path, O_RDONLY | O_CLOEXEC);
    uid_t creator;

    return ioctl(namespace, NS_GET_OWNER_UID, &creator) == 0 && creator == owner_of(status);
}

void credentials_narrow_readers(struct readers *readers, struct credentials credentials, pid_t tid)
{
    const char *status = credentials.status;
    uid_t owner = owner_of(status);
    bool is_readable = owner == 0 || (!credentials.is_secret && has_users_group(status) &&
                                      has_users_capabilities(status, tid));

    if (is_readable && readers->kind == READERS_UNKNOWN)
        *readers = (struct readers){ READERS_USER, owner };
    else if (!is_readable || readers->user != owner)
        readers->kind = READERS_NONE;
}

static bool same_line(const char *a, const char *b, const char *key)
{
    const char *one = proc_field(a, key), *other = proc_field(b, key);

    return one && other && strncmp(one, other, strcspn(one, "\n") + 1) == 0;
}

static bool have_same_rights(struct credentials a, struct credentials b)
{
    return a.is_secret == b.is_secret && same_line(a.status, b.status, "Uid:") &&
           same_line(a.status, b.status, "Gid:") && same_line(a.status, b.status, "CapPrm:");
}

/* A file that the user crafted for one process must not be parsed beside another's secrets. */
bool credentials_are_of_one_user(struct credentials a, struct credentials b)
{
    return !a.is_secret && have_same_rights(a, b);
}

bool credentials_are_same(struct credentials a, struct credentials b)
{
    return have_same_rights(a, b) && same_line(a.status, b.status, "Groups:");
}

bool credentials_may_share(struct credentials a, struct credentials b)
{
    return !a.is_secret && credentials_are_same(a, b);
}

void credentials_wire(struct wire *wire, struct credentials *credentials)
{
    WIRE(wire, credentials->user, USER_NOBODY);
    wire_string(wire, &credentials->status, CREDENTIALS_MAX_STATUS);
    wire->broken |= !credentials->status;
}

static bool become_owner(const char *status)
{
    AUTO_VEC gid_vec groups = list_groups(status);

    return privilege_become_user(owner_of(status), (gid_t)proc_number(status, "Gid:", 10),
                                 groups.items, groups.count);
}

bool credentials_take(const struct credentials *credentials)
{
    enum worker_user user = credentials->user;

    if (user == USER_UNCHANGED)
        return !privilege_is_held();
    if ((user == USER_OWNER && !become_owner(credentials->status)) ||
        (user == USER_NOBODY && !privilege_become_user(NOBODY, NOBODY, NULL, 0)) ||
        !privilege_confine(user == USER_INSPECTOR))
        return false;
    privilege_reset_environment();
    return true;
}
