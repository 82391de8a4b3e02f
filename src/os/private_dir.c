#include "os/private_dir.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/diag.h"
#include "base/text.h"
#include "base/vec.h"
#include "os/write.h"

#define ROOT_STATE_DIR "/run/hangdog"
#define DIRECTORY_MODE 0755 /* a job's owner must be able to find its report */
#define FILE_MODE 0600
#define LOCK_PAUSE (50 * MILLISECOND)
#define MAX_LINKS 40

/* What is wrong with one step of a path, or NULL. In a user namespace, root has another number. */
static const char *find_problem(const struct stat *status, bool is_last)
{
    struct stat top;

    if (status->st_uid != geteuid() &&
        (is_last || stat("/", &top) < 0 || status->st_uid != top.st_uid))
        return "belongs to another user";
    if (S_ISLNK(status->st_mode))
        return NULL;
    if (!S_ISDIR(status->st_mode))
        return "is not a directory";
    if ((status->st_mode & (S_IWGRP | S_IWOTH)) && (is_last || !(status->st_mode & S_ISVTX)))
        return "can be written by other users";
    return NULL;
}

static bool refuse(const char *path, const char *step, const char *problem)
{
    diag_say("cannot use %s: %s %s", path, step, problem);
    return false;
}

static bool make_directory(const char *path)
{
    return mkdir(path, DIRECTORY_MODE) == 0 ? chmod(path, DIRECTORY_MODE) == 0 : errno == EEXIST;
}

/* Starts at the root, so that nothing is followed or made before its parents are checked. */
static bool walk(const char *path, char **reached, char **rest)
{
    for (unsigned links = 0; **rest;) {
        size_t length = strcspn(*rest, "/");
        AUTO_FREE char *step = alloc_format("%s/%.*s", *reached, (int)length, *rest);
        char target[PATH_MAX] = "";
        struct stat status;

        alloc_replace(rest, alloc_string(*rest + length + strspn(*rest + length, "/")));
        if (length == 0)
            continue;
        if ((!**rest && !make_directory(step)) || lstat(step, &status) < 0) {
            diag_say("cannot use %s: %s", path, strerror(errno));
            return false;
        }

        const char *problem = find_problem(&status, !**rest && !S_ISLNK(status.st_mode));
        if (problem)
            return refuse(path, step, problem);
        if (!S_ISLNK(status.st_mode)) {
            alloc_replace(reached, TAKE(step));
            continue;
        }
        if (++links > MAX_LINKS || readlink(step, target, sizeof target - 1) < 0)
            return refuse(path, step, "is a link that leads nowhere");
        if (*target == '/')
            **reached = '\0';
        alloc_replace(rest, alloc_format("%s/%s", target, *rest));
    }
    return true;
}

char *private_dir_prepare(const char *path)
{
    AUTO_FREE char *cwd = *path == '/' ? alloc_string("") : getcwd(NULL, 0);

    if (!cwd) {
        diag_say("cannot use %s: %s", path, strerror(errno));
        return NULL;
    }

    AUTO_FREE char *reached = alloc_string("");
    AUTO_FREE char *rest = alloc_format("%s/%s", cwd, path);
    return walk(path, &reached, &rest) ? TAKE(reached) : NULL;
}

/* Not XDG_RUNTIME_DIR: cron has none, and a user's sweeps must all find the same state. */
char *private_dir_for_state(const char *path)
{
    AUTO_FREE char *usual = alloc_format("/tmp/hangdog-%u", geteuid());

    return private_dir_prepare(path ?: geteuid() == 0 ? ROOT_STATE_DIR : usual);
}

static void report_holder(int fd, const char *path)
{
    struct flock lock = { .l_type = F_WRLCK };
    struct stat status = { 0 };

    fcntl(fd, F_GETLK, &lock);
    fstat(fd, &status);
    diag_say("an earlier sweep (process %d) has held %s for %s; if it is stuck, kill it",
             lock.l_pid, path, duration_format((time(NULL) - status.st_mtime) * SECOND).text);
}

int private_dir_lock(const char *directory)
{
    AUTO_FREE char *path = alloc_format("%s/lock", directory);
    int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, FILE_MODE);
    duration end = duration_now() + PRIVATE_DIR_WAIT;

    if (fd < 0) {
        diag_say("cannot open %s: %s", path, strerror(errno));
        return -1;
    }
    while (fcntl(fd, F_SETLK, &(struct flock){ .l_type = F_WRLCK }) < 0) {
        bool is_held = errno == EAGAIN || errno == EACCES;

        if (is_held && duration_now() < end) {
            usleep(LOCK_PAUSE / MICROSECOND);
            continue;
        }
        if (is_held)
            report_holder(fd, path);
        else
            diag_say("cannot lock %s: %s", path, strerror(errno));
        close(fd);
        return -1;
    }
    futimens(fd, NULL);
    return fd;
}

/* There is no fsync: what is written here is of no use after a reboot. */
bool private_dir_write(const char *path, const char *text)
{
    AUTO_FREE char *temporary = alloc_format("%s.new", path);
    AUTO_CLOSE int fd =
        open(temporary, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, FILE_MODE);

    if (fd >= 0 && write_all(fd, text) && rename(temporary, path) == 0)
        return true;

    int error = errno;
    unlink(temporary);
    errno = error;
    return false;
}

static struct posix_acl_xattr_entry acl_entry(uint16_t tag, uint16_t permissions, uid_t id)
{
    return (struct posix_acl_xattr_entry){ htole16(tag), htole16(permissions), htole32(id) };
}

bool private_dir_share(const char *path, uid_t reader)
{
    const uid_t none = (uid_t)ACL_UNDEFINED_ID;
    const struct {
        struct posix_acl_xattr_header header;
        struct posix_acl_xattr_entry entries[5];
    } list = {
        { htole32(POSIX_ACL_XATTR_VERSION) },
        { acl_entry(ACL_USER_OBJ, ACL_READ | ACL_WRITE, none),
          acl_entry(ACL_USER, ACL_READ, reader), acl_entry(ACL_GROUP_OBJ, 0, none),
          acl_entry(ACL_MASK, ACL_READ, none), acl_entry(ACL_OTHER, 0, none) },
    };

    return reader == geteuid() ||
           lsetxattr(path, "system.posix_acl_access", &list, sizeof list, 0) == 0;
}

struct dated_file {
    duration time;
    char *name;
};

static int compare_newest_first(const void *a, const void *b)
{
    return COMPARE(((const struct dated_file *)b)->time, ((const struct dated_file *)a)->time);
}

void private_dir_prune_old(const char *directory, const char *pattern, size_t keep, duration age)
{
    AUTO_CLOSEDIR DIR *entries = opendir(directory);
    AUTO_VEC VEC(struct dated_file) files = { 0 };
    struct stat status;

    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        if (text_matches(entry->d_name, pattern) &&
            fstatat(dirfd(entries), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
            VEC_PUSH(&files, (struct dated_file){ duration_from_timespec(status.st_mtim),
                                                  alloc_string(entry->d_name) });
    }
    VEC_SORT(&files, compare_newest_first);
    for (size_t i = 0; i < files.count; i++) {
        if (i >= keep && (!age || duration_since_epoch() - files.items[i].time > age))
            unlinkat(dirfd(entries), files.items[i].name, 0);
        free(files.items[i].name);
    }
}

void private_dir_prune(const char *directory, const char *pattern, size_t keep)
{
    private_dir_prune_old(directory, pattern, keep, 0);
}
