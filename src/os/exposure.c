#include "os/exposure.h"

#include <linux/major.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/alloc.h"
#include "os/subprocess.h"

#define STREAM_LIMIT (3 * SECOND)
#define PATH_SIZE 48

static pid_t first_process;

typedef bool step_test(const char *path, const struct stat *status);

/* The bits with which the group and all others read a file, or pass through a directory. */
static mode_t shared_bits(const struct stat *status)
{
    return S_ISDIR(status->st_mode) ? S_IXGRP | S_IXOTH : S_IRGRP | S_IROTH;
}

/* An ACL can refuse someone what the mode gives. */
static bool may_bar_someone(const char *path, const struct stat *status)
{
    return (status->st_mode & shared_bits(status)) != shared_bits(status) ||
           getxattr(path, "system.posix_acl_access", NULL, 0) > 0;
}

/* With an ACL, the group's bits are the most that it gives anyone. */
static bool bars_others(const char *path, const struct stat *status)
{
    (void)path;
    return !(status->st_mode & shared_bits(status)) &&
           (status->st_uid == geteuid() || status->st_uid == 0);
}

/*
 * Whether the test holds of a directory above the file. A file that has been deleted, or is known
 * by another name in a container, has no path here, and the answer is then `if_unknown`.
 */
static bool is_below(const char *link, const struct stat *file, step_test *test, bool if_unknown)
{
    AUTO_FREE char *path = realpath(link, NULL);
    struct stat status;

    if (!path || stat(path, &status) < 0 || status.st_dev != file->st_dev ||
        status.st_ino != file->st_ino)
        return if_unknown;
    for (char *slash; (slash = strrchr(path, '/')) > path;) {
        *slash = '\0';
        if (stat(path, &status) < 0 ? if_unknown : test(path, &status))
            return true;
    }
    return false;
}

bool exposure_is_public(int fd)
{
    char link[PATH_SIZE];
    struct stat status;

    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return fstat(fd, &status) == 0 && !may_bar_someone(link, &status) &&
           !is_below(link, &status, may_bar_someone, true);
}

/* Not the console, which is often logged. */
static bool is_terminal(const struct stat *status)
{
    unsigned kind = major(status->st_rdev);

    return kind == TTY_MAJOR || status->st_rdev == makedev(TTYAUX_MAJOR, 0) ||
           (kind >= UNIX98_PTY_SLAVE_MAJOR &&
            kind < UNIX98_PTY_SLAVE_MAJOR + UNIX98_PTY_MAJOR_COUNT);
}

enum exposure exposure_of_path(const char *path)
{
    struct stat status;

    if (stat(path, &status) < 0)
        return EXPOSURE_OTHERS;
    if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode))
        return EXPOSURE_PIPE;
    if (S_ISCHR(status.st_mode))
        return is_terminal(&status) ? EXPOSURE_NONE : EXPOSURE_OTHERS;
    if (bars_others(path, &status) ||
        (status.st_nlink == 1 && is_below(path, &status, bars_others, false)))
        return EXPOSURE_NONE;
    return EXPOSURE_OTHERS;
}

void exposure_init(void)
{
    first_process = getpid();
}

struct question {
    char path[PATH_SIZE];
    enum exposure answer;
};

static void answer(void *task)
{
    struct question *question = task;

    question->answer = exposure_of_path(question->path);
}

enum exposure exposure_of_stream(int fd)
{
    static _Thread_local struct question questions[STDERR_FILENO + 1];
    struct question *question = &questions[fd];

    /* A dead server costs the limit once, however many reports are printed. */
    if (!*question->path) {
        snprintf(question->path, sizeof question->path, "/proc/%d/fd/%d", first_process, fd);
        subprocess_call(answer, question, sizeof *question, STREAM_LIMIT);
    }
    return question->answer;
}
