#include "wait/mount.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "base/alloc.h"
#include "base/text.h"
#include "os/proc.h"

#define REMOTE_TYPES "fuse*|nfs*|cifs|smb3|ceph|lustre|gpfs|beegfs|panfs|9p|afs|virtiofs|wekafs"

struct mount {
    uint64_t id, device;
    const char *point, *type;
};

struct mounts {
    VEC(struct mount) all;
    char *text;
};

static void clear_mounts(struct mounts *mounts)
{
    VEC_FREE(&mounts->all);
    free(mounts->text);
}

/* The kernel writes a space, tab, newline or backslash in octal. */
static char *unescape(char *text)
{
    for (char *at = text; (at = strchr(at, '\\')) && strspn(at + 1, "01234567") >= 3; at++) {
        *at = (char)((at[1] - '0') << 6 | (at[2] - '0') << 3 | (at[3] - '0'));
        memmove(at + 1, at + 4, strlen(at + 4) + 1);
    }
    return text;
}

/* "36 35 98:0 /root /point options [tags] - type source options" */
static bool parse_mount(char *line, struct mount *mount)
{
    enum {
        ID,
        DEVICE = 2,
        POINT = 4
    };
    char *fields[POINT + 1], *minor;

    ARRAY_EACH (field, fields)
        *field = strsep(&line, " ");
    if (!line || !(line = strstr(line, " - ")))
        return false;
    line += strlen(" - ");

    unsigned major = (unsigned)strtoul(fields[DEVICE], &minor, 10);
    *mount = (struct mount){
        .id = strtoull(fields[ID], NULL, 10),
        .device = makedev(major, (unsigned)strtoul(minor + (*minor == ':'), NULL, 10)),
        .point = unescape(fields[POINT]),
        .type = strsep(&line, " "),
    };
    return true;
}

static struct mounts read_mounts(const struct target *target)
{
    struct mounts mounts = { .text =
                                 proc_slurp(AT_FDCWD, NULL, "/proc/%d/mountinfo", target->tid) };
    struct mount mount;

    for (char *rest = mounts.text, *line; (line = strsep(&rest, "\n"));) {
        if (parse_mount(line, &mount))
            VEC_PUSH(&mounts.all, mount);
    }
    return mounts;
}

static const struct mount *mount_of_fd(const struct mounts *mounts, const struct target *target,
                                       int fd)
{
    char info[256];

    proc_read(AT_FDCWD, info, sizeof info, "/proc/%d/fdinfo/%d", target->tid, fd);
    VEC_EACH (mount, &mounts->all) {
        if (mount->id == proc_number(info, "mnt_id:", 10))
            return mount;
    }
    return NULL;
}

/* By the path's text alone: following its links would mean asking the file system. */
static const struct mount *mount_of_path(const struct mounts *mounts, const char *path)
{
    const struct mount *best = NULL;

    VEC_EACH (mount, &mounts->all) {
        size_t length = strlen(mount->point);

        if (text_starts_with(path, mount->point) &&
            (length == 1 || !path[length] || path[length] == '/') &&
            (!best || length >= strlen(best->point)))
            best = mount;
    }
    return best;
}

static char *describe(const char *path, const struct mount *mount)
{
    return mount ? alloc_format("%s on the %s mount %s", path, mount->type, mount->point)
                 : alloc_string(path);
}

uint64_t mount_device_of_fd(const struct target *target, int fd)
{
    AUTO(clear_mounts) struct mounts mounts = read_mounts(target);
    const struct mount *mount = mount_of_fd(&mounts, target, fd);

    return mount ? mount->device : 0;
}

char *mount_describe_fd(const struct target *target, int fd)
{
    AUTO(clear_mounts) struct mounts mounts = read_mounts(target);
    AUTO_FREE char *path = proc_link(AT_FDCWD, "/proc/%d/fd/%d", target->tid, fd);

    return path ? describe(path, mount_of_fd(&mounts, target, fd)) : NULL;
}

char *mount_describe_path(const struct target *target, int dir, uint64_t path_address)
{
    AUTO_FREE char *path = memory_string(target->memory, path_address, PATH_MAX);
    if (!path)
        return NULL;
    if (!*path)
        return mount_describe_fd(target, dir);

    AUTO_FREE char *base = dir == AT_FDCWD
                               ? proc_link(AT_FDCWD, "/proc/%d/cwd", target->tid)
                               : proc_link(AT_FDCWD, "/proc/%d/fd/%d", target->tid, dir);
    if (*path != '/' && base) {
        const char *rest = text_starts_with(path, "./") ? path + 2 : path;
        alloc_replace(&path, alloc_format("%s/%s", base[1] ? base : "", rest));
    }

    AUTO(clear_mounts) struct mounts mounts = read_mounts(target);
    return describe(path, mount_of_path(&mounts, path));
}

char *mount_describe_mapped(const struct target *target)
{
    AUTO(clear_mounts) struct mounts mounts = read_mounts(target);

    VEC_EACH (mount, &mounts.all) {
        if (!text_matches(mount->type, REMOTE_TYPES))
            continue;
        VEC_EACH (mapping, &target->maps.mappings) {
            if (mapping->inode && mapping->device == mount->device) {
                AUTO_FREE char *what = alloc_format("a mapped file such as %s", mapping->path);
                return describe(what, mount);
            }
        }
    }
    return NULL;
}
