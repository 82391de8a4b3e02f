#include "sample/access.h"

#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "os/privilege.h"
#include "os/proc.h"

static long read_setting(const char *name)
{
    char text[16] = "";

    proc_read(AT_FDCWD, text, sizeof text, "/proc/sys/kernel/%s", name);
    return strtol(text, NULL, 10);
}

static bool is_filtered(void)
{
    return prctl(PR_GET_SECCOMP) > 0;
}

/* A debugger may hold any one thread. */
static pid_t find_tracer(pid_t pid)
{
    pid_vec tids = { 0 };
    pid_t tracer = 0;

    proc_list(AT_FDCWD, &tids, "/proc/%d/task", pid);
    for (size_t i = 0; i < tids.count && !tracer; i++)
        tracer = (pid_t)proc_status_number(tids.items[i], "TracerPid:", 10);
    VEC_FREE(&tids);
    return tracer;
}

/* For a process whose memory is open to us, so that only the ptrace stop can have been refused. */
static char *explain_stop(pid_t pid)
{
    pid_t tracer = find_tracer(pid);

    if (tracer)
        return alloc_format("process %d is already tracing it, so some stacks are missing; "
                            "detach that debugger",
                            tracer);
    return access_explain_call("ptrace", EPERM);
}

static char *explain_to_user(pid_t pid, const char *status, long scope)
{
    AUTO_FREE char *path = alloc_format("/proc/%d/status", pid);
    uid_t owner = status ? (uid_t)proc_number(status, "Uid:", 10) : geteuid();
    struct stat file;

    if (owner != geteuid())
        return alloc_format("it belongs to uid %u; run hangdog as that user, or as root", owner);
    if (stat(path, &file) == 0 && file.st_uid != owner)
        return alloc_string("it is set-uid or has made itself non-dumpable; use root");
    if (scope == 2)
        return alloc_string("kernel.yama.ptrace_scope is 2; use root");
    if (status && proc_number(status, "CapPrm:", 16))
        return alloc_string("it has capabilities that hangdog lacks; use root");
    if (scope == 1)
        return alloc_string(
            "kernel.yama.ptrace_scope is 1; start it with 'hangdog run', or use root");
    return alloc_string("its group differs, or a security module forbids it; use root");
}

char *access_explain_refusal(pid_t pid)
{
    AUTO_FREE char *status = proc_slurp(AT_FDCWD, NULL, "/proc/%d/status", pid);
    AUTO_FREE char *path = alloc_format("/proc/%d/mem", pid);
    AUTO_CLOSE int memory = open(path, O_RDONLY | O_CLOEXEC);
    AUTO_FREE char *missing = privilege_is_held() ? privilege_name_missing() : NULL;
    long scope = read_setting("yama/ptrace_scope");
    bool own = status && proc_number(status, "Uid:", 10) == geteuid();
    char *hiding = status ? NULL : access_explain_hiding();

    if (hiding)
        return hiding;
    if (scope >= 3)
        return alloc_string("kernel.yama.ptrace_scope is 3, which refuses even root until the "
                            "machine is restarted with a lower value");
    if (memory >= 0 && (own || !missing))
        return explain_stop(pid);
    if (missing)
        return alloc_format("hangdog lacks %s; have the service or container grant that", missing);
    if (privilege_is_held())
        return alloc_string("a security module or a user namespace forbids it; see the audit log");
    return explain_to_user(pid, status, scope);
}

char *access_explain_hiding(void)
{
    AUTO_FREE char *missing = privilege_name_missing();
    AUTO_FCLOSE FILE *mounts = fopen("/proc/self/mounts", "re");
    bool hides = false;

    /* The last mount is the one on top. The kernel lists the option only when it is on. */
    for (const struct mntent *mount; mounts && (mount = getmntent(mounts));) {
        if (strcmp(mount->mnt_dir, "/proc") == 0)
            hides = hasmntopt(mount, "hidepid");
    }
    if (!hides || !missing)
        return NULL;
    return alloc_string("/proc is mounted with hidepid, which hides other users' processes; run "
                        "hangdog as the owner, or as root");
}

char *access_explain_call(const char *call, int error)
{
    long paranoid = read_setting("perf_event_paranoid");

    if (strcmp(call, "perf_event_open") == 0 && error == EACCES && paranoid > 2)
        return alloc_format("kernel.perf_event_paranoid is %ld; set it to 2", paranoid);
    if (is_filtered())
        return alloc_format("%s is refused, and hangdog runs under a seccomp filter; allow the "
                            "call in the service's or container's profile",
                            call);
    if (error == ENOSYS)
        return alloc_format("this kernel lacks %s; use a newer one", call);
    return alloc_format("%s failed: %s; see the audit log for a security module", call,
                        strerror(error));
}

char *access_explain_user_change(void)
{
    AUTO_FREE char *missing = privilege_name_missing();

    if (!missing)
        return alloc_string(
            "hangdog cannot change its user here; run it outside this user namespace");
    return access_explain_hiding()
               ?: alloc_format("hangdog lacks %s; use root, or a service with those", missing);
}
