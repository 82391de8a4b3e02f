#include "os/safe_path.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "os/proc.h"

#define MAX_LINKS 40
#define DIRECTORY_MODE 0700

static bool is_ours(const struct stat *file)
{
    return file->st_uid == 0 || file->st_uid == geteuid();
}

/* `entry` is NULL for a name that is still free. */
static bool is_exposed(int directory, const struct stat *entry)
{
    struct stat parent;

    if (fstat(directory, &parent) < 0 || !is_ours(&parent))
        return true;
    return parent.st_mode & (S_IWGRP | S_IWOTH) &&
           !(parent.st_mode & S_ISVTX && entry && is_ours(entry));
}

/* Links such as /proc/self/fd/1 have no text to follow. */
static bool is_in_proc(int directory)
{
    struct statfs system;
    return fstatfs(directory, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

static bool enter(struct safe_path *result, const char *name, int flags)
{
    int next = openat(result->directory, name, O_PATH | O_DIRECTORY | O_CLOEXEC | flags);

    if (next < 0)
        return false;
    alloc_cleanup_fd(&result->directory);
    result->directory = next;
    return true;
}

static bool set_result(struct safe_path *result, const char *name, bool exposed)
{
    alloc_replace(&result->path, alloc_format("/proc/self/fd/%d/%s", result->directory, name));
    result->exposed = exposed;
    return true;
}

/* Removes the first name from *rest, and resolves it. */
static bool step(struct safe_path *result, char **rest, int *links)
{
    if (**rest == '/' && !enter(result, "/", 0))
        return false;

    const char *start = *rest + strspn(*rest, "/"), *end = strchrnul(start, '/');
    const char *after = end + strspn(end, "/");
    AUTO_FREE char *name = alloc_format("%.*s", (int)(end - start), start);
    struct stat entry;

    if (!*name)
        return set_result(result, "", false);
    if (*end && !*after)
        mkdirat(result->directory, name, DIRECTORY_MODE);
    if (fstatat(result->directory, name, &entry, AT_SYMLINK_NOFOLLOW) < 0)
        return !*end && errno == ENOENT &&
               set_result(result, name, is_exposed(result->directory, NULL));

    bool exposed = is_exposed(result->directory, &entry), is_link = S_ISLNK(entry.st_mode);
    if (is_link && (exposed || !is_ours(&entry) || ++*links > MAX_LINKS)) {
        errno = ELOOP;
        return false;
    }
    if (is_link && !is_in_proc(result->directory)) {
        AUTO_FREE char *text = proc_link(result->directory, "%s", name);
        if (text)
            alloc_replace(rest, alloc_format("%s%s", text, end));
        return text;
    }
    if (!*end && !S_ISDIR(entry.st_mode))
        return set_result(result, name, exposed);
    alloc_replace(rest, alloc_string(after));
    return enter(result, name, is_link ? 0 : O_NOFOLLOW);
}

bool safe_path_find(struct safe_path *result, const char *path)
{
    AUTO_FREE char *rest = alloc_string(path);
    int links = 0;

    *result = (struct safe_path){ .directory = AT_FDCWD };
    if (!enter(result, *path == '/' ? "/" : ".", 0))
        return false;
    while (!result->path && step(result, &rest, &links))
        continue;
    return result->path;
}

bool safe_path_find_name(struct safe_path *result, const char *path)
{
    const char *name = text_basename(path);
    AUTO_FREE char *parent = alloc_format("%.*s.", (int)(name - path), path);

    return safe_path_find(result, parent) && set_result(result, name, true);
}

void safe_path_clear(struct safe_path *result)
{
    alloc_cleanup_fd(&result->directory);
    free(result->path);
}
