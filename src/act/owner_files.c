#include "act/owner_files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "act/report_file.h"
#include "base/alloc.h"
#include "os/descriptors.h"
#include "os/private_dir.h"
#include "os/privilege.h"
#include "os/subprocess.h"
#include "os/users.h"
#include "os/write.h"

#define LIMIT (10 * SECOND)

/* However large an array is, its owner has this long to read of it. */
#define REPORTS_KEPT 100
#define REPORTS_KEPT_FOR (30 * DAY)

struct file_task {
    bool (*work)(struct file_task *task, const char *home); /* false with errno */
    const char *path, *directory, *name, *text;
    const struct report *report;
    struct recovery recovery;
    int number;
    uid_t owner;

    int error;
    char written[PATH_MAX];
};

static bool become(uid_t uid, const struct user_entry *user)
{
    if (uid == geteuid())
        return privilege_confine(false);

    AUTO_VEC gid_vec groups = user ? users_list_groups(user) : (gid_vec){ 0 };
    bool has_become =
        privilege_become_user(uid, user ? user->group : NOBODY, groups.items, groups.count);
    return has_become && privilege_confine(false);
}

static void work_as_owner(void *shared)
{
    struct file_task *task = shared;

    descriptors_silence(STDOUT_FILENO);
    descriptors_silence(STDERR_FILENO);

    AUTO(users_clear) struct users users = { 0 };
    const struct user_entry *user = users_find(&users, task->owner);
    const char *home = user ? user->home : NULL;
    task->error = become(task->owner, user) && task->work(task, home) ? 0 : errno ?: EIO;
}

static bool run(const struct responder *responder, struct file_task *task)
{
    char name[32];

    snprintf(name, sizeof name, "files of %u", responder->owner);
    task->owner = responder->owner;
    if (control_is_silent(responder->control, name)) {
        task->error = ETIMEDOUT;
    } else if (!subprocess_call(work_as_owner, task, sizeof *task, LIMIT)) {
        task->error = errno;
        if (task->error == ETIMEDOUT)
            control_note_silence(responder->control, name);
    }
    errno = task->error;
    return errno == 0;
}

static bool write_report(struct file_task *task, const char *home)
{
    AUTO_FREE char *usual = home ? alloc_format("%s/.hangdog/", home) : NULL;
    AUTO_FREE char *other = task->directory ? alloc_format("%s/.", task->directory) : NULL;
    const char *places[] = { task->path, usual, other };

    errno = ENOENT;
    ARRAY_EACH (place, places) {
        AUTO_FREE char *written = *place ? report_file_write(task->report, *place) : NULL;

        if (written && *place == usual)
            private_dir_prune_old(usual, REPORT_FILE_PATTERN, REPORTS_KEPT, REPORTS_KEPT_FOR);
        if (written)
            return realpath(written, task->written);
    }
    return false;
}

char *owner_files_write_report(const struct responder *responder, const struct report *report,
                               const char *earlier, const char *directory)
{
    struct file_task task = { write_report, earlier, directory, .report = report };

    return run(responder, &task) ? alloc_string(task.written) : NULL;
}

static bool note_recovery(struct file_task *task, const char *home)
{
    (void)home;
    return report_file_note_recovery(task->path, &task->report->snapshot, task->recovery);
}

bool owner_files_note_recovery(const struct responder *responder, const struct report *report,
                               struct recovery recovery)
{
    return run(responder, &(struct file_task){ note_recovery, responder->done.owner_path,
                                               .report = report, .recovery = recovery });
}

static bool append(struct file_task *task, const char *home)
{
    AUTO_FREE char *path = *task->path == '/' ? alloc_string(task->path)
                                              : alloc_format("%s/%s", home ?: "", task->path);
    struct stat status;

    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        alloc_replace(&path, alloc_format("%s/%s", path, task->name));
    if (stat(path, &status) < 0)
        return false;
    errno = EINVAL;
    if (!S_ISREG(status.st_mode))
        return false; /* /dev/null, or a pipe whose reader is not a person */

    AUTO_CLOSE int fd = open(path, O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    return fd >= 0 && write_all(fd, task->text);
}

bool owner_files_append(const struct responder *responder, const char *path, const char *name,
                        const char *text)
{
    return run(responder, &(struct file_task){ append, path, .name = name, .text = text });
}

static bool copy_content(int from, int to, const struct stat *status)
{
    ssize_t size = 1;

    for (off_t done = 0; size > 0 && done < status->st_size;)
        size = sendfile(to, from, &done, (size_t)(status->st_size - done));
    if (size < 0 || (fsync(to) < 0 && errno != EINVAL))
        return false;

    /* With an ACL or another group, the same mode would admit other readers. */
    if (fgetxattr(from, "system.posix_acl_access", NULL, 0) < 0 &&
        fchown(to, (uid_t)-1, status->st_gid) == 0)
        fchmod(to, status->st_mode & DEFFILEMODE);
    return true;
}

static bool copy(struct file_task *task, const char *home)
{
    struct stat status;

    (void)home;
    if (stat(task->path, &status) < 0)
        return false;
    errno = EINVAL;

    AUTO_CLOSE int from =
        S_ISREG(status.st_mode) ? open(task->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    if (from < 0)
        return false;
    for (unsigned number = (unsigned)task->number + 1;; number++) {
        snprintf(task->written, sizeof task->written, "%s.run%u", task->path, number);

        AUTO_CLOSE int to =
            open(task->written, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
        if (to < 0 && errno == EEXIST)
            continue;
        if (to < 0 || copy_content(from, to, &status))
            return to >= 0;

        int error = errno;
        unlink(task->written);
        errno = error;
        return false;
    }
}

char *owner_files_copy(const struct responder *responder, const char *path, int number)
{
    struct file_task task = { copy, path, .number = number };

    return run(responder, &task) ? alloc_string(task.written) : NULL;
}

static bool exists(struct file_task *task, const char *home)
{
    (void)home;
    return access(task->path, F_OK) == 0;
}

bool owner_files_exist(const struct responder *responder, const char *path)
{
    return run(responder, &(struct file_task){ exists, .path = path });
}
