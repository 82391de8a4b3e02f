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

static bool enter(struct safe_path *place, const char *name, int flags)
{
    int next = openat(place->directory, name, O_PATH | O_DIRECTORY | O_CLOEXEC | flags);

    if (next < 0)
        return false;
    alloc_cleanup_fd(&place->directory);
    place->directory = next;
    return true;
}

static bool arrive(struct safe_path *place, const char *name, bool exposed)
{
    alloc_replace(&place->path, alloc_format("/proc/self/fd/%d/%s", place->directory, name));
    place->exposed = exposed;
    return true;
}

/* Takes the first name off *rest, and goes there. */
static bool step(struct safe_path *place, char **rest, int *links)
{
    if (**rest == '/' && !enter(place, "/", 0))
        return false;

    const char *start = *rest + strspn(*rest, "/"), *end = strchrnul(start, '/');
    const char *after = end + strspn(end, "/");
    AUTO_FREE char *name = alloc_format("%.*s", (int)(end - start), start);
    struct stat entry;

    if (!*name)
        return arrive(place, "", false);
    if (*end && !*after)
        mkdirat(place->directory, name, DIRECTORY_MODE);
    if (fstatat(place->directory, name, &entry, AT_SYMLINK_NOFOLLOW) < 0)
        return !*end && errno == ENOENT && arrive(place, name, is_exposed(place->directory, NULL));

    bool exposed = is_exposed(place->directory, &entry), is_link = S_ISLNK(entry.st_mode);
    if (is_link && (exposed || !is_ours(&entry) || ++*links > MAX_LINKS)) {
        errno = ELOOP;
        return false;
    }
    if (is_link && !is_in_proc(place->directory)) {
        AUTO_FREE char *text = proc_link(place->directory, "%s", name);
        if (text)
            alloc_replace(rest, alloc_format("%s%s", text, end));
        return text;
    }
    if (!*end && !S_ISDIR(entry.st_mode))
        return arrive(place, name, exposed);
    alloc_replace(rest, alloc_string(after));
    return enter(place, name, is_link ? 0 : O_NOFOLLOW);
}

bool safe_path_find(struct safe_path *place, const char *path)
{
    AUTO_FREE char *rest = alloc_string(path);
    int links = 0;

    *place = (struct safe_path){ .directory = AT_FDCWD };
    if (!enter(place, *path == '/' ? "/" : ".", 0))
        return false;
    while (!place->path && step(place, &rest, &links))
        continue;
    return place->path;
}

bool safe_path_find_name(struct safe_path *place, const char *path)
{
    const char *name = text_basename(path);
    AUTO_FREE char *parent = alloc_format("%.*s.", (int)(name - path), path);

    return safe_path_find(place, parent) && arrive(place, name, true);
}

void safe_path_clear(struct safe_path *place)
{
    alloc_cleanup_fd(&place->directory);
    free(place->path);
}
