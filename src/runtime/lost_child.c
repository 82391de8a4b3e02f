#include "runtime/lost_child.h"

#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>

#include "base/alloc.h"
#include "model/signals.h"
#include "os/proc.h"

static const struct hierarchy {
    const char *controllers; /* as /proc/PID/cgroup names it */
    const char *mount, *file;
} hierarchies[] = {
    { "memory", "/sys/fs/cgroup/memory", "memory.oom_control" },
    { "", "/sys/fs/cgroup", "memory.events" },
};

static enum oom read_kills(const char *path, enum oom if_any)
{
    AUTO_FREE char *text = proc_slurp(AT_FDCWD, NULL, "%s", path);
    const char *count = text ? strstr(text, "\noom_kill ") : NULL;

    if (!count)
        return OOM_UNKNOWN;
    return strtoull(strchr(count, ' '), NULL, 10) > 0 ? if_any : OOM_NONE;
}

/* The machine's count can only clear the kernel, as it says nothing of whose the victims were. */
static enum oom find_oom(pid_t pid)
{
    AUTO_FREE char *text = proc_slurp(AT_FDCWD, NULL, "/proc/%d/cgroup", pid);
    enum oom oom = OOM_UNKNOWN;

    for (char *rest = text, *line; !oom && (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");

        ARRAY_EACH (hierarchy, hierarchies) {
            AUTO_FREE char *path =
                alloc_format("%s%s/%s", hierarchy->mount, line ?: "", hierarchy->file);

            if (line && strcmp(controllers, hierarchy->controllers) == 0)
                oom = read_kills(path, OOM_IN_CGROUP);
        }
    }
    return oom ?: read_kills("/proc/vmstat", OOM_UNKNOWN);
}

void lost_child_note(const struct inspection *inspection, pid_t pid, int status)
{
    struct process *process = inspection->process;
    bool may_be_oom = status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);

    if (!process->lost_child.exists)
        process->lost_child = (struct lost_child){
            .exists = true,
            .pid = pid,
            .status = status,
            .oom = may_be_oom ? find_oom(process->pid) : OOM_UNKNOWN,
        };
}

/* The last field of a zombie's `stat` is the status that wait(2) would give. */
static int read_status(pid_t pid)
{
    AUTO_FREE char *stat = proc_slurp(AT_FDCWD, NULL, "/proc/%d/stat", pid);

    return stat ? (uint16_t)strtol(strrchr(stat, ' ') ?: stat, NULL, 10) : 0;
}

void lost_child_find(const struct inspection *inspection)
{
    inspection->process->lost_child = (struct lost_child){ 0 };
    VEC_EACH (child, &inspection->snapshot->processes) {
        bool is_zombie = child->ppid == inspection->process->pid && !child->sample.live_tid;
        int status = is_zombie ? read_status(child->pid) : 0;

        if (status_is_untimely(status))
            lost_child_note(inspection, child->pid, status);
    }
}
