/* Waits for flock, POSIX and open-file-description locks. Every conflicting lock must go. */
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/sysmacros.h>

#include "base/alloc.h"
#include "os/proc.h"
#include "wait/mount.h"
#include "wait/waiter.h"

enum lock_family {
    LOCK_FLOCK,
    LOCK_POSIX,
    LOCK_OFD,
};
static const struct names family_names =
    NAMES([LOCK_FLOCK] = "FLOCK", [LOCK_POSIX] = "POSIX", [LOCK_OFD] = "OFDLCK");

struct lock {
    enum lock_family family;
    bool exclusive;
    pid_t pid; /* whoever took it, who need not have it now; -1 for an OFD lock */
    struct file_id file;
    uint64_t first, last;
};
typedef VEC(struct lock) lock_vec;

/* "1: POSIX  ADVISORY  WRITE 359 00:13:11691 0 EOF". A waiter's line has "->" for its family. */
static bool parse_lock(char *line, struct lock *lock)
{
    enum {
        FAMILY = 1,
        MODE = 3,
        PID,
        WHERE,
        FIRST,
        LAST
    };
    char *fields[LAST + 1], *at;

    ARRAY_EACH (field, fields)
        *field = strtok_r(field == fields ? line : NULL, " ", &at);

    int family = fields[LAST] ? names_find(&family_names, fields[FAMILY]) : -1;
    if (family < 0)
        return false;

    unsigned major = (unsigned)strtoul(fields[WHERE], &at, 16);
    unsigned minor = (unsigned)strtoul(at + (*at == ':'), &at, 16);
    *lock = (struct lock){
        .family = (enum lock_family)family,
        .exclusive = strcmp(fields[MODE], "WRITE") == 0,
        .pid = (pid_t)strtol(fields[PID], NULL, 10),
        .file = { makedev(major, minor), strtoull(at + (*at == ':'), NULL, 10) },
        .first = strtoull(fields[FIRST], NULL, 10),
        .last = strcmp(fields[LAST], "EOF") == 0 ? UINT64_MAX : strtoull(fields[LAST], NULL, 10),
    };
    return true;
}

static bool conflicts(const struct lock *held, const struct lock *wanted)
{
    return (held->family == LOCK_FLOCK) == (wanted->family == LOCK_FLOCK) &&
           (held->exclusive || wanted->exclusive) && held->first <= wanted->last &&
           wanted->first <= held->last &&
           !(held->family == LOCK_POSIX && wanted->family == LOCK_POSIX &&
             held->pid == wanted->pid);
}

/* The locks in `text`, a fdinfo file or /proc/locks, that conflict with `wanted`. */
static lock_vec find_conflicts(char *text, const struct lock *wanted)
{
    lock_vec conflicting = { 0 };
    struct lock lock;

    for (char *line; (line = strsep(&text, "\n"));) {
        if (parse_lock(line, &lock) && conflicts(&lock, wanted))
            VEC_PUSH(&conflicting, lock);
    }
    return conflicting;
}

/* Locks that look alike become one group, which cannot cause a false finding. */
static unsigned group_of(lock_vec *groups, const struct lock *lock)
{
    VEC_EACH (known, groups) {
        if (known->family == lock->family && known->exclusive == lock->exclusive &&
            known->pid == lock->pid && known->first == lock->first && known->last == lock->last)
            return (unsigned)(known - groups->items);
    }
    VEC_PUSH(groups, *lock);
    return (unsigned)groups->count - 1;
}

/* A lock belongs to an open file, and any process that shares that file can release it. */
static void add_openers(const struct waiter *waiter, const struct lock *wanted, struct file_id id,
                        lock_vec *groups)
{
    enum file_scope scope = open_files_scope(waiter->files, id, false);
    struct handles openers = open_files_openers(waiter->files, id, SCOPE_MACHINE);

    VEC_EACH (opener, &openers) {
        AUTO_FREE char *info =
            proc_slurp(AT_FDCWD, NULL, "/proc/%d/fdinfo/%d", opener->tid, opener->fd);
        lock_vec conflicting = find_conflicts(info, wanted);
        bool is_own =
            opener->pid == waiter->target->process->pid && opener->fd == (int)waiter->args[0];

        VEC_EACH (lock, &conflicting) {
            unsigned group = group_of(groups, lock);

            /* It converts a lock of its own, which may look the same as another holder's. */
            if (is_own && lock->family == wanted->family)
                wait_widen(waiter->wait, REACH_OUTSIDE);
            else
                wait_add_holder(
                    waiter->wait,
                    (struct holder){ .kind = opener->outside ? HOLDER_OUTSIDE : HOLDER_PROCESS,
                                     .id = opener->pid,
                                     .group = group });
        }
        VEC_FREE(&conflicting);
    }
    if (scope != SCOPE_JOB)
        wait_widen(waiter->wait, scope == SCOPE_OUTSIDE ? REACH_OUTSIDE : REACH_JOB);
}

static void add_outside_holders(const struct waiter *waiter, const struct lock *wanted,
                                lock_vec *groups)
{
    AUTO_FREE char *table = proc_slurp(AT_FDCWD, NULL, "/proc/locks");
    lock_vec conflicting = find_conflicts(table, wanted);

    VEC_EACH (lock, &conflicting) {
        size_t known = groups->count;

        if (lock->file.inode == wanted->file.inode && lock->file.device == wanted->file.device &&
            group_of(groups, lock) == known)
            wait_add_holder(waiter->wait, (struct holder){ .kind = HOLDER_OUTSIDE,
                                                           .id = lock->pid > 0 ? lock->pid : 0,
                                                           .group = (unsigned)known });
    }
    VEC_FREE(&conflicting);
}

static void await_lock(const struct waiter *waiter, struct lock wanted)
{
    const struct target *target = waiter->target;
    int fd = (int)waiter->args[0];
    AUTO_FREE char *path = proc_link(AT_FDCWD, "/proc/%d/fd/%d", target->tid, fd);
    lock_vec groups = { 0 };
    struct file_id id;
    struct statx file;

    if (path && open_files_stat_fd(target->tid, fd, &id, &file)) {
        wanted.pid = target->process->pid;
        wanted.file = (struct file_id){ mount_device_of_fd(target, fd), id.inode };
        waiter_name_object(waiter, "%s", path);
        add_openers(waiter, &wanted, id, &groups);
        add_outside_holders(waiter, &wanted, &groups);
    }
    /* A file server knows of holders on other machines. */
    if (waiter->wait->holders.count == 0)
        waiter_depend_on_anyone(waiter);
    VEC_FREE(&groups);
}

void filelock_decode_flock(const struct waiter *waiter)
{
    await_lock(waiter, (struct lock){ .family = LOCK_FLOCK,
                                      .exclusive = waiter->args[1] & LOCK_EX,
                                      .last = UINT64_MAX });
}

void filelock_decode_fcntl(const struct waiter *waiter)
{
    int command = (int)waiter->args[1];
    struct flock request;

    if ((command != F_SETLKW && command != F_OFD_SETLKW) ||
        !memory_read(waiter->target->memory, waiter->args[2], &request, sizeof request) ||
        request.l_whence == SEEK_END) {
        waiter_depend_on_anyone(waiter);
        return;
    }

    AUTO_FREE char *info =
        proc_slurp(AT_FDCWD, NULL, "/proc/%d/fdinfo/%d", waiter->target->tid, (int)waiter->args[0]);
    uint64_t start = (uint64_t)request.l_start, length = (uint64_t)request.l_len;
    if (info && request.l_whence == SEEK_CUR)
        start += proc_number(info, "pos:", 10);
    await_lock(waiter, (struct lock){
                           .family = command == F_SETLKW ? LOCK_POSIX : LOCK_OFD,
                           .exclusive = request.l_type == F_WRLCK,
                           .first = request.l_len < 0 ? start + length : start,
                           .last = request.l_len == 0  ? UINT64_MAX
                                   : request.l_len < 0 ? start - 1
                                                       : start + length - 1,
                       });
}
