/* Calls that look up a path. */
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>

#include "base/alloc.h"
#include "base/text.h"
#include "follow/caller.h"

#define UNREAD "a file"

/* glibc checks the first whenever it is asked for the local time. */
#define TIME_ZONES "/etc/localtime|*/share/zoneinfo/*"

/* Under /proc/PID, these lead elsewhere or describe the machine. */
#define NOT_OF_THE_PROCESS "*..*|*/root*|*/cwd*|*/fd/?*|*/net*|*/mount*"

void path_look_at(const struct caller *caller, const char *verb, const char *path)
{
    bool is_of_process = text_matches(path, "/proc/self*|/proc/thread-self*|/proc/[1-9]*") &&
                         !text_matches(path, NOT_OF_THE_PROCESS);

    if (is_of_process)
        caller_contact_process(caller, text_count(path + strlen("/proc/")) ?: caller->pid);
    else if (!text_matches(path, TIME_ZONES))
        caller_leave_job(caller, "%s %s", verb, path);
}

/* As the program gave it, unless it is relative to a descriptor. The caller owns it. */
static char *read_path(const struct caller *caller, int dir, uint64_t address)
{
    AUTO_FREE char *path = address ? memory_string(caller->memory, address, ERRAND_SIZE) : NULL;

    if (dir == AT_FDCWD || (path && *path == '/'))
        return TAKE(path) ?: alloc_string(UNREAD);

    AUTO_FREE char *base = descriptor_name(caller, dir);
    return path && *path ? alloc_format("%s/%s", base, path) : TAKE(base);
}

/* The kernel's own files are neither left behind nor waited for. */
static void note_sought(const struct caller *caller, const char *path, bool is_claimed)
{
    struct sought_path *sought = &caller->facts->sought;

    if (strcmp(path, UNREAD) == 0 || strlen(path) >= sizeof sought->path ||
        (text_matches(path, "/proc/*|/sys/*|/dev/*") && !text_starts_with(path, "/dev/shm/")))
        return;
    snprintf(sought->path, sizeof sought->path, "%s", path);
    sought->is_claimed = is_claimed;
}

static void examine_path(const struct caller *caller, const char *verb, const char *path)
{
    bool is_claimed = strcmp(verb, CREATES) == 0;

    path_look_at(caller, verb, path);
    if (is_claimed || strcmp(verb, POLLS) == 0)
        note_sought(caller, path, is_claimed);
}

void path_examine(const struct caller *caller)
{
    AUTO_FREE char *path = read_path(caller, AT_FDCWD, caller->args[0]);
    examine_path(caller, caller->verb, path);
}

void path_examine_at(const struct caller *caller)
{
    AUTO_FREE char *path = read_path(caller, (int)caller->args[0], caller->args[1]);
    examine_path(caller, caller->verb, path);
}

/* What a lock is taken by is the new name. */
void path_examine_link(const struct caller *caller)
{
    const uint64_t *args = caller->args;
    AUTO_FREE char *path = caller->number == SYS_linkat ? read_path(caller, (int)args[2], args[3])
                                                        : read_path(caller, AT_FDCWD, args[1]);

    examine_path(caller, CREATES, path);
}

/* With an empty path, it is glibc's fstat(). */
void path_examine_stat(const struct caller *caller)
{
    if ((int)caller->args[0] != AT_FDCWD &&
        (!caller->args[1] || memory_string_is(caller->memory, caller->args[1], "")))
        descriptor_examine_stat(caller);
    else
        path_examine_at(caller);
}

static void examine_open(const struct caller *caller, int dir, const uint64_t *args)
{
    AUTO_FREE char *path = read_path(caller, dir, args[0]);
    uint64_t flags = args[1];

    if ((flags & O_ACCMODE) == O_WRONLY && !(flags & O_EXCL))
        snprintf(caller->facts->failure, sizeof caller->facts->failure, "tries to open %s", path);
    else
        examine_path(caller, flags & O_EXCL ? CREATES : POLLS, path);
}

void path_examine_open(const struct caller *caller)
{
    examine_open(caller, AT_FDCWD, caller->args);
}

void path_examine_open_at(const struct caller *caller)
{
    examine_open(caller, (int)caller->args[0], caller->args + 1);
}
