/* Only what is listed here can stay inside the job. */
#include "follow/errand.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sched.h>
#include <stddef.h>
#include <sys/un.h>

#include "base/alloc.h"
#include "follow/caller.h"
#include "os/syscalls.h"
#include "sample/arch.h"
#include "sample/capture.h"

#define WHOLE_RANDOM 256 /* getrandom never gives less than it is asked for, up to this */
#define OLD ARCH_OLD_CALL

/* These never sleep where a signal could wake them. */
// clang-format off
static const long own_business[] = {
    SYS_clock_gettime, SYS_clock_getres, SYS_gettimeofday, OLD(time), SYS_times, SYS_getrusage,
    OLD(alarm), SYS_setitimer, SYS_getitimer, SYS_timer_settime, SYS_timer_gettime,
    SYS_timerfd_create, SYS_timerfd_settime, SYS_timerfd_gettime,

    SYS_brk, SYS_mmap, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise, SYS_membarrier,

    SYS_rt_sigprocmask, SYS_rt_sigaction, SYS_rt_sigreturn, SYS_sigaltstack,

    SYS_getpid, SYS_gettid, SYS_getppid, SYS_getuid, SYS_geteuid, SYS_getgid, SYS_getegid,
    SYS_getcpu, SYS_getcwd, SYS_uname, SYS_prlimit64, SYS_sched_getaffinity, SYS_sched_yield,

    SYS_pipe2, SYS_socket, SYS_socketpair, SYS_eventfd2, SYS_epoll_create1, SYS_epoll_ctl, SYS_dup,
    SYS_getsockname, SYS_setsockopt,
};
// clang-format on

void caller_leave_job(const struct caller *caller, const char *format, ...)
{
    va_list arguments;

    if (*caller->facts->errand)
        return;
    va_start(arguments, format);
    vsnprintf(caller->facts->errand, sizeof caller->facts->errand, format, arguments);
    va_end(arguments);
}

void caller_contact_process(const struct caller *caller, pid_t pid)
{
    if (pid != caller->pid)
        VEC_PUSH(&caller->facts->contacts, { caller->tid, CONTACT_PROCESS, .id = pid });
}

static void examine_verb(const struct caller *caller)
{
    caller_leave_job(caller, "%s", caller->verb);
}

static void examine_kill(const struct caller *caller)
{
    pid_t target = (pid_t)caller->args[0];

    if (target > 0)
        caller_contact_process(caller, target);
    else
        caller_leave_job(caller, "signals a process group");
}

static void examine_clone(const struct caller *caller)
{
    uint64_t flags = caller->number == SYS_clone3 ? memory_u64(caller->memory, caller->args[0])
                                                  : caller->args[0];

    caller_leave_job(caller, "starts %s",
                     flags & CLONE_THREAD ? "a thread that cannot be followed" : "a process");
}

static void examine_random(const struct caller *caller)
{
    if (caller->args[1] <= WHOLE_RANDOM)
        caller->facts->risk = RISK_IF_BLOCKED;
}

static void examine_connect(const struct caller *caller)
{
    union {
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
        struct sockaddr_un local;
        char bytes[sizeof(struct sockaddr_un) + 1];
    } to = { .bytes = "" };
    char host[INET6_ADDRSTRLEN];

    if ((socklen_t)caller->args[2] < sizeof to.bytes)
        memory_read(caller->memory, caller->args[1], &to, (socklen_t)caller->args[2]);

    const char *path = to.bytes + offsetof(struct sockaddr_un, sun_path);
    if (to.v4.sin_family == AF_INET)
        caller_leave_job(caller, "connects to %s:%d",
                         inet_ntop(AF_INET, &to.v4.sin_addr, host, sizeof host),
                         ntohs(to.v4.sin_port));
    else if (to.v6.sin6_family == AF_INET6)
        caller_leave_job(caller, "connects to [%s]:%d",
                         inet_ntop(AF_INET6, &to.v6.sin6_addr, host, sizeof host),
                         ntohs(to.v6.sin6_port));
    else if (to.local.sun_family == AF_UNIX)
        caller_leave_job(caller, "connects to %s%s", *path ? "" : "@", path + !*path);
    else
        caller_leave_job(caller, "connects a socket");
}

static const struct call_row {
    long number;
    enum call_risk risk;
    examiner *examine;
    const char *verb;
} calls[] = {
#define PATH(call, verb)                                                                           \
    {                                                                                              \
        call, RISK_IF_BLOCKED, path_examine, verb                                                  \
    }
#define PATH_AT(call, verb)                                                                        \
    {                                                                                              \
        call, RISK_IF_BLOCKED, path_examine_at, verb                                               \
    }
#define OUTSIDE(call, words)                                                                       \
    {                                                                                              \
        call, RISK_ALWAYS, examine_verb, words                                                     \
    }
    { SYS_exit, .risk = RISK_ALWAYS },
    { SYS_exit_group, .risk = RISK_ALWAYS },
    { SYS_close, .risk = RISK_IF_BLOCKED },
    { SYS_fsync, .risk = RISK_IF_BLOCKED },
    { SYS_fdatasync, .risk = RISK_IF_BLOCKED },
    { SYS_ftruncate, .risk = RISK_IF_BLOCKED },
    { SYS_getrandom, RISK_ALWAYS, .examine = examine_random },
    { SYS_kill, RISK_NONE, .examine = examine_kill },
    { SYS_tgkill, RISK_NONE, .examine = examine_kill },

    { SYS_read, .examine = transfer_examine_read },
    { SYS_readv, .examine = transfer_examine_read },
    { SYS_pread64, .examine = transfer_examine_read },
    { SYS_preadv, .examine = transfer_examine_read },
    { SYS_recvfrom, .examine = transfer_examine_read },
    { SYS_recvmsg, .examine = transfer_examine_read },
    { SYS_write, .examine = transfer_examine_write },
    { SYS_writev, .examine = transfer_examine_write },
    { SYS_pwrite64, .examine = transfer_examine_write },
    { SYS_pwritev, .examine = transfer_examine_write },
    { SYS_sendto, .examine = transfer_examine_write },
    { SYS_sendmsg, .examine = transfer_examine_write },
    { SYS_accept, .examine = transfer_examine_accept },
    { SYS_accept4, .examine = transfer_examine_accept },
    { SYS_connect, RISK_ALWAYS, .examine = examine_connect },

    { OLD(poll), RISK_NONE, .examine = descriptor_examine_array },
    { SYS_ppoll, RISK_NONE, .examine = descriptor_examine_array },
    { OLD(select), RISK_NONE, .examine = descriptor_examine_sets },
    { SYS_pselect6, RISK_NONE, .examine = descriptor_examine_sets },
    { OLD(epoll_wait), RISK_EINTR, .examine = descriptor_examine_epoll },
    { SYS_epoll_pwait, RISK_EINTR, .examine = descriptor_examine_epoll },
    { SYS_epoll_pwait2, RISK_EINTR, .examine = descriptor_examine_epoll },
    { SYS_fstat, RISK_IF_BLOCKED, .examine = descriptor_examine_stat },
    { SYS_lseek, RISK_IF_BLOCKED, .examine = descriptor_examine_stat },
    { SYS_getdents64, RISK_IF_BLOCKED, .examine = descriptor_examine_stat },
    { SYS_getsockopt, RISK_NONE, .examine = descriptor_examine_stat },
    { SYS_ioctl, RISK_IF_BLOCKED, .examine = descriptor_examine_ioctl },
    { SYS_fcntl, RISK_NONE, .examine = descriptor_examine_fcntl },
    { SYS_flock, RISK_ALWAYS, .examine = descriptor_examine_lock },

    { OLD(open), RISK_IF_BLOCKED, .examine = path_examine_open },
    { SYS_openat, RISK_IF_BLOCKED, .examine = path_examine_open_at },
    { SYS_newfstatat, RISK_IF_BLOCKED, path_examine_stat, POLLS },
    { SYS_statx, RISK_IF_BLOCKED, path_examine_stat, POLLS },
    PATH(OLD(stat), POLLS),
    PATH(OLD(lstat), POLLS),
    PATH(OLD(access), POLLS),
    PATH(OLD(readlink), POLLS),
    PATH(SYS_statfs, POLLS),
    PATH_AT(SYS_faccessat, POLLS),
    PATH_AT(SYS_faccessat2, POLLS),
    PATH_AT(SYS_readlinkat, POLLS),
    PATH(OLD(mkdir), CREATES),
    PATH_AT(SYS_mkdirat, CREATES),
    { OLD(link), RISK_IF_BLOCKED, .examine = path_examine_link },
    { SYS_linkat, RISK_IF_BLOCKED, .examine = path_examine_link },
    PATH(OLD(rename), "renames"),
    PATH_AT(SYS_renameat, "renames"),
    PATH_AT(SYS_renameat2, "renames"),
    PATH(OLD(unlink), "removes"),
    PATH_AT(SYS_unlinkat, "removes"),
    PATH_AT(SYS_utimensat, "touches"),

    { SYS_clone, RISK_ALWAYS, .examine = examine_clone },
    { SYS_clone3, RISK_ALWAYS, .examine = examine_clone },
    OUTSIDE(OLD(fork), "starts a process"),
    OUTSIDE(OLD(vfork), "starts a process"),
    OUTSIDE(SYS_execve, "starts a program"),
    OUTSIDE(SYS_bind, "tries to take a socket's address"),
    OUTSIDE(SYS_rt_sigtimedwait, "waits for a signal"),
    OUTSIDE(SYS_semop, "tries a System V semaphore"),
    OUTSIDE(SYS_semtimedop, "tries a System V semaphore"),
    OUTSIDE(SYS_msgrcv, "reads a message queue"),
    OUTSIDE(SYS_mq_timedreceive, "reads a message queue"),
};

bool errand_is_ruled_out(const struct call *call)
{
    ARRAY_EACH (number, own_business) {
        if (*number == call->number)
            return true;
    }
    return capture_is_resumable(call->number) || call->number == SYS_restart_syscall;
}

static void examine_unknown(const struct caller *caller)
{
    if (caller->number != CALL_UNKNOWN)
        caller_leave_job(caller, "makes system call %ld", caller->number);
}

static const struct call_row *find_row(long number)
{
    static const struct call_row unknown = { .risk = RISK_ALWAYS, .examine = examine_unknown };

    ARRAY_EACH (row, calls) {
        if (row->number == number)
            return row;
    }
    return &unknown;
}

struct call_facts errand_examine(pid_t pid, pid_t tid, const struct call *call)
{
    const struct call_row *row = find_row(call->number);
    struct call_facts facts = { .risk = row->risk, .timeout = DURATION_MAX };
    AUTO_FREE char *path = alloc_format("/proc/%d/mem", tid);
    AUTO_CLOSE int memory_fd = open(path, O_RDONLY | O_CLOEXEC);

    /* A process that has become undumpable shows neither its memory nor its descriptors. */
    if (memory_fd < 0)
        return (struct call_facts){ .risk = RISK_ALWAYS };

    struct memory *memory = memory_new(memory_fd);
    if (row->examine)
        row->examine(
            &(struct caller){ pid, tid, memory, call->number, call->args, row->verb, &facts });
    memory_free(memory);
    return facts;
}
