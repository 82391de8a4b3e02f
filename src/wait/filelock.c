/* Waits for flock, POSIX and open-file-description locks. Every conflicting lock must go. */
#include <fcntl.h>
#include <search.h>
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
    struct handle opener; /* through which it is held; all zeroes for a line of /proc/locks */
};
typedef VEC(struct lock) lock_vec;

/* The locks that are held on one file. */
struct locked_file {
    struct file_id id;
    size_t count;
    struct lock locks[]; /* its openers', and then those of /proc/locks */
};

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

/* Adds those of `text`, a fdinfo file or /proc/locks; if `file` is given, only that one's. */
static void add_locks(lock_vec *locks, char *text, struct handle opener, const struct file_id *file)
{
    struct lock lock;

    for (char *line; (line = strsep(&text, "\n"));) {
        if (!parse_lock(line, &lock) ||
            (file && (lock.file.inode != file->inode || lock.file.device != file->device)))
            continue;
        lock.opener = opener;
        VEC_PUSH(locks, lock);
    }
}

static int compare_files(const void *left, const void *right)
{
    const struct locked_file *a = left, *b = right;
    return COMPARE(a->id.inode, b->id.inode) ?: COMPARE(a->id.device, b->id.device);
}

/* A lock belongs to an open file, and any process that shares that file can release it. */
static const struct locked_file *find_locks(const struct waiter *waiter, int fd, struct file_id id)
{
    struct open_files *files = waiter->files;
    struct handles openers = open_files_openers(files, id, SCOPE_MACHINE);
    struct locked_file **known =
        tfind(&(struct locked_file){ .id = id }, &files->locked_files, compare_files);
    AUTO_VEC lock_vec locks = { 0 };

    if (known)
        return *known;
    VEC_EACH (opener, &openers) {
        AUTO_FREE char *info =
            proc_slurp(AT_FDCWD, NULL, "/proc/%d/fdinfo/%d", opener->tid, opener->fd);
        add_locks(&locks, info, *opener, NULL);
    }

    AUTO_FREE char *table = proc_slurp(AT_FDCWD, NULL, "/proc/locks");
    add_locks(&locks, table, (struct handle){ 0 },
              &(struct file_id){ mount_device_of_fd(waiter->target, fd), id.inode });

    struct locked_file *file = alloc_zeroed(1, sizeof *file + locks.count * sizeof *file->locks);
    file->id = id;
    VEC_EACH (lock, &locks)
        file->locks[file->count++] = *lock;
    alloc_checked(tsearch(file, &files->locked_files, compare_files));
    return file;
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

/* It converts a lock of its own, which may look the same as another holder's. */
static bool converts(const struct lock *wanted, const struct lock *held)
{
    return held->opener.pid == wanted->opener.pid && held->opener.fd == wanted->opener.fd &&
           held->family == wanted->family && conflicts(held, wanted);
}

static void list_holders(struct holder_list *list, const struct locked_file *file,
                         const struct lock *wanted)
{
    AUTO_VEC lock_vec groups = { 0 };

    for (const struct lock *lock = file->locks; lock < file->locks + file->count; lock++) {
        const struct handle *opener = &lock->opener;
        size_t known = groups.count;

        if (!conflicts(lock, wanted))
            continue;

        unsigned group = group_of(&groups, lock);
        if (opener->pid && !converts(wanted, lock))
            holder_list_add(list,
                            (struct holder){ opener->outside ? HOLDER_OUTSIDE : HOLDER_PROCESS,
                                             opener->pid, .group = group });
        else if (!opener->pid && group == known)
            holder_list_add(list, (struct holder){ HOLDER_OUTSIDE, lock->pid > 0 ? lock->pid : 0,
                                                   .group = group });
    }
    list->is_filled = true;
}

/* All who want the same lock have the same holders, unless they have a lock on the file already. */
static void add_holders(const struct waiter *waiter, const struct locked_file *file,
                        const struct lock *wanted)
{
    bool has_own = false;

    for (const struct lock *lock = file->locks; lock < file->locks + file->count; lock++) {
        if (converts(wanted, lock))
            wait_widen(waiter->wait, REACH_OUTSIDE);
        has_own |= converts(wanted, lock) || lock->pid == wanted->pid;
    }

    struct holder_list *list = holder_index_get(
        &waiter->files->index, "lock " FILE_ID_FORMAT " %d %d %ju-%ju %d/%d", FILE_ID(file->id),
        wanted->family, wanted->exclusive, (uintmax_t)wanted->first, (uintmax_t)wanted->last,
        has_own ? wanted->pid : 0, has_own ? wanted->opener.fd : 0);
    if (!list->is_filled)
        list_holders(list, file, wanted);
    waiter_add_holders(waiter, list);
}

static void await_lock(const struct waiter *waiter, struct lock wanted)
{
    const struct target *target = waiter->target;
    int fd = (int)waiter->args[0];
    AUTO_FREE char *path = proc_link(AT_FDCWD, "/proc/%d/fd/%d", target->tid, fd);
    struct file_id id;
    struct statx file;

    if (path && open_files_stat_fd(target->tid, fd, &id, &file)) {
        enum file_scope scope = open_files_scope(waiter->files, id, false);

        wanted.pid = target->process->pid;
        wanted.opener = (struct handle){ .pid = wanted.pid, .fd = fd };
        waiter_name_object(waiter, "%s", path);
        add_holders(waiter, find_locks(waiter, fd, id), &wanted);
        if (scope != SCOPE_JOB)
            wait_widen(waiter->wait, scope == SCOPE_OUTSIDE ? REACH_OUTSIDE : REACH_JOB);
    }
    /* A file server knows of holders on other machines. */
    if (waiter->wait->holders.count == 0)
        waiter_depend_on_anyone(waiter);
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

/* Only the inode is compared, since the list may give a file another device than stat does. */
bool filelock_is_listed(uint64_t inode, pid_t *taker)
{
    AUTO_FREE char *table = proc_slurp(AT_FDCWD, NULL, "/proc/locks");
    AUTO_VEC lock_vec locks = { 0 };

    add_locks(&locks, table, (struct handle){ 0 }, NULL);
    VEC_EACH (lock, &locks) {
        if (lock->file.inode == inode) {
            *taker = lock->pid > 0 ? lock->pid : 0;
            return true;
        }
    }
    return false;
}
