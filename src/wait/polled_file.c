#include "wait/polled_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "os/proc.h"
#include "wait/waiter.h"

/* In a container, an absolute link on the way is followed in hangdog's own tree. */
static bool is_surely_absent(pid_t tid, char *path)
{
    AUTO_FREE char *own = proc_link(AT_FDCWD, "/proc/self/ns/mnt");
    AUTO_FREE char *theirs = proc_link(AT_FDCWD, "/proc/%d/ns/mnt", tid);

    *strrchr(path, '/') = '\0';
    return (own && theirs && strcmp(own, theirs) == 0) || access(path, F_OK) == 0;
}

/* The poller's own process comes last, as it may have the file open only to try it. */
static pid_t find_user(struct open_files *files, const struct thread *thread, struct file_id id)
{
    struct handles openers = open_files_openers(files, id, SCOPE_MACHINE);
    pid_t user = 0;

    files->was_consulted = false;
    VEC_EACH (opener, &openers) {
        const struct process *process = snapshot_process(files->snapshot, opener->pid);

        if (!user || !process || !process_thread(process, thread->tid))
            user = opener->pid;
    }
    return user;
}

void polled_file_read(struct open_files *files, struct thread *thread)
{
    struct polled_file *polled = &thread->polled;
    const struct polled_file earlier = *polled;
    AUTO_FREE char *path = alloc_format("/proc/%d/%s/%s", thread->tid,
                                        *polled->path == '/' ? "root" : "cwd", polled->path);
    struct statx file;

    *polled = (struct polled_file){ .path = earlier.path };
    if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT | AT_STATX_DONT_SYNC,
              STATX_TYPE | STATX_INO | STATX_UID | STATX_MTIME, &file) < 0) {
        if (errno == ENOENT && is_surely_absent(thread->tid, path))
            polled->presence = FILE_ABSENT;
        return;
    }

    struct file_id id = { makedev(file.stx_dev_major, file.stx_dev_minor), file.stx_ino };
    time_t now = time(NULL);
    pid_t locker = 0;
    bool is_locked = filelock_is_listed(id.inode, &locker);

    polled->age =
        (now - MAX(MIN(file.stx_mtime.tv_sec, now), now - DURATION_MAX / SECOND)) * SECOND;
    polled->user = locker ?: find_user(files, thread, id);

    /* Another user's processes do not show their files. Only some looks search the machine. */
    bool sees_all = (geteuid() == 0 || geteuid() == file.stx_uid) && !files->has_unreadable &&
                    files->unlisted.holders.count == 0 && !S_ISLNK(file.stx_mode);
    if (is_locked || polled->user)
        polled->presence = FILE_IN_USE;
    else if (sees_all && (files->search_machine || earlier.presence == FILE_UNUSED))
        polled->presence = FILE_UNUSED;
    else
        polled->presence = FILE_PRESENT;
}
