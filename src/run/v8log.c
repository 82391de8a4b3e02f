#include "run/v8log.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "os/proc.h"

/* The main thread and each worker have one. */
static bool is_log_of(const char *name, pid_t pid)
{
    AUTO_FREE char *pattern = alloc_format("isolate-0x*-%d-v8.log", pid);
    return text_matches(name, pattern);
}

bool v8log_is_asked_for(const char *argument)
{
    return text_matches(argument, "--prof|--prof[-_]*|--ll[-_]prof|--log|--log[-_][!l]*|--logfile*|"
                                  "--trace[-_]ic|--trace[-_]maps");
}

/* Arguments that are empty may have been wiped by a new process title. */
static bool may_want_logs(pid_t pid)
{
    size_t length = 0;
    AUTO_FREE char *words = proc_slurp(AT_FDCWD, &length, "/proc/%d/cmdline", pid);

    for (size_t at = 0; words && at < length; at += strlen(words + at) + 1) {
        if (!words[at] || v8log_is_asked_for(words + at))
            return true;
    }
    return length == 0;
}

char *v8log_find_unwanted(pid_t pid)
{
    pid_vec fds = { 0 };
    char *directory = NULL;

    proc_list(AT_FDCWD, &fds, "/proc/%d/fd", pid);
    for (size_t i = 0; i < fds.count && !directory; i++) {
        AUTO_FREE char *path = proc_link(AT_FDCWD, "/proc/%d/fd/%d", pid, fds.items[i]);

        if (path && path[0] == '/' && is_log_of(text_basename(path), pid) && !may_want_logs(pid))
            directory = alloc_format("%.*s", (int)(text_basename(path) - path), path);
    }
    VEC_FREE(&fds);
    return directory;
}

void v8log_remove(const char *directory, pid_t pid)
{
    AUTO_CLOSEDIR DIR *entries = opendir(directory);

    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        if (is_log_of(entry->d_name, pid))
            unlinkat(dirfd(entries), entry->d_name, 0);
    }
}
