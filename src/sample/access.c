#include "sample/access.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "sample/proc.h"

static long yama_scope(void)
{
    char text[16];

    proc_read(AT_FDCWD, text, sizeof text, "/proc/sys/kernel/yama/ptrace_scope");
    return strtol(text, NULL, 10);
}

char *access_explain_refusal(pid_t pid)
{
    AUTO_FREE char *path = alloc_format("/proc/%d/status", pid);
    AUTO_FREE char *status = proc_slurp(AT_FDCWD, NULL, "%s", path);
    uid_t owner = status ? (uid_t)proc_number(status, "Uid:", 10) : geteuid();
    long scope = yama_scope();
    struct stat file;

    if (scope >= 3)
        return alloc_string("kernel.yama.ptrace_scope is 3, which refuses even root until the "
                            "machine is restarted with a lower value");
    if (geteuid() == 0)
        return alloc_string("root lacks cap_sys_ptrace or cap_dac_read_search here, or a security "
                            "module forbids it; grant them");
    if (owner != geteuid())
        return alloc_format("it belongs to uid %u; run hangdog as that user, or as root", owner);
    if (stat(path, &file) == 0 && file.st_uid != owner)
        return alloc_string("it is set-uid or has made itself non-dumpable; use root");
    if (scope == 2)
        return alloc_string("kernel.yama.ptrace_scope is 2; use root");
    if (scope == 1)
        return alloc_string(
            "kernel.yama.ptrace_scope is 1; start it with 'hangdog run', or use root");
    return alloc_string("it has privileges that hangdog lacks, or a security module forbids it; "
                        "use root");
}
