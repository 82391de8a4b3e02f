#include "sample/freezer.h"

#include <fcntl.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "base/vec.h"
#include "os/proc.h"

static const struct hierarchy {
    const char *controllers; /* as /proc/PID/cgroup names it */
    const char *mount, *file;
    const char *frozen; /* patterns for the file's contents */
} hierarchies[] = {
    { "", "/sys/fs/cgroup", "cgroup.events", "*frozen 1*" },
    { "", "/sys/fs/cgroup/unified", "cgroup.events", "*frozen 1*" },
    { "freezer", "/sys/fs/cgroup/freezer", "freezer.state", "FROZEN*|FREEZING*" },
};

static bool is_frozen(const struct hierarchy *hierarchy, const char *group)
{
    AUTO_FREE char *path = alloc_format("%s%s/%s", hierarchy->mount, group, hierarchy->file);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    AUTO_FREE char *text = fd < 0 ? NULL : proc_slurp_fd(fd, NULL);

    return text_matches(text, hierarchy->frozen);
}

bool freezer_holds(pid_t pid)
{
    AUTO_FREE char *text = proc_slurp(AT_FDCWD, NULL, "/proc/%d/cgroup", pid);

    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");

        ARRAY_EACH (hierarchy, hierarchies) {
            if (line && strcmp(controllers, hierarchy->controllers) == 0 &&
                is_frozen(hierarchy, line))
                return true;
        }
    }
    return false;
}
