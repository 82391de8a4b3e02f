/*
 * hangdog doctor: find out what can be seen here, by trying it on processes made for the purpose.
 */
#include <elfutils/libdwfl.h>
#include <errno.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "cli/command.h"
#include "os/proc.h"
#include "os/subprocess.h"
#include "sample/access.h"
#include "sample/perf.h"
#include "sample/tracee.h"

#define TRIAL_LIMIT (10 * SECOND)
#define PERF_TRIES 10 /* on a busy machine the patient may wait long for a turn */

enum doctor_status {
    DOCTOR_ALL,
    DOCTOR_NOT_ALL,
    DOCTOR_FAILED,
};

enum patient {
    PATIENT_ASLEEP,
    PATIENT_BUSY,
    PATIENT_STRANGER, /* of another user */
};

struct trial {
    const char *name;
    enum patient kind;
    char *(*attempt)(pid_t patient); /* NULL for success, or else the cause and the remedy */
};

struct visit {
    const struct trial *trial;
    pid_t patient;
    char fault[512];
};

static void attempt(void *task)
{
    struct visit *visit = task;
    AUTO_FREE char *fault = visit->trial->attempt(visit->patient);

    snprintf(visit->fault, sizeof visit->fault, "%s", fault ?: "");
}

/* In a child, since a seccomp filter may answer a call by killing the caller. */
static char *visit_aside(void (*work)(void *task), struct visit visit)
{
    if (!subprocess_call(work, &visit, sizeof visit, TRIAL_LIMIT))
        return alloc_string("the trial was killed or got stuck; look for a seccomp filter");
    return *visit.fault ? alloc_string(visit.fault) : NULL;
}

static char *try_child(pid_t patient)
{
    char text[256];

    if (proc_read(AT_FDCWD, text, sizeof text, "/proc/%d/syscall", patient) < 0 ||
        !tracee_seize(patient, TRACEE_ALONE))
        return access_explain_refusal(patient);
    return NULL;
}

static char *try_sibling(pid_t patient)
{
    return visit_aside(attempt, (struct visit){ .trial = &(struct trial){ .attempt = try_child },
                                                .patient = patient });
}

static char *try_perf(pid_t patient)
{
    AUTO_FREE struct capture *capture = alloc_zeroed(1, sizeof *capture);

    for (int i = 0; i < PERF_TRIES; i++) {
        errno = 0;
        if (perf_capture(patient, capture))
            return NULL;
    }
    if (errno)
        return access_explain_call("perf_event_open", errno);
    return alloc_string("perf events give no samples; --stop=always gets these stacks, at a risk");
}

static char *try_pidfd(pid_t patient)
{
    AUTO_CLOSE int process = (int)syscall(SYS_pidfd_open, patient, 0);
    if (process < 0)
        return access_explain_call("pidfd_open", errno);

    AUTO_CLOSE int copy = (int)syscall(SYS_pidfd_getfd, process, STDIN_FILENO, 0);
    if (copy >= 0)
        return NULL;

    int error = errno;
    return try_child(patient) ?: access_explain_call("pidfd_getfd", error);
}

static char *try_schedstat(pid_t patient)
{
    char text[128];

    /* The last number counts its turns on a CPU, and it has had one. */
    if (proc_read(AT_FDCWD, text, sizeof text, "/proc/%d/schedstat", patient) > 0 &&
        !text_ends_with(text, " 0\n"))
        return NULL;
    return alloc_string("coarser counters stand in; use a kernel with CONFIG_SCHED_INFO");
}

static char *try_symbols(pid_t patient)
{
    static const Dwfl_Callbacks callbacks = { .find_elf = dwfl_linux_proc_find_elf,
                                              .find_debuginfo = dwfl_build_id_find_debuginfo };
    Dwfl *session = alloc_checked(dwfl_begin(&callbacks));
    Dwarf_Addr bias;

    (void)patient; /* it has the same C library as this process */
    unsetenv("DEBUGINFOD_URLS");
    dwfl_linux_proc_report(session, getpid());
    dwfl_report_end(session, NULL, NULL);

    Dwfl_Module *libc = dwfl_addrmodule(session, (uintptr_t)gnu_get_libc_version());
    bool found = libc && dwfl_module_getdwarf(libc, &bias);
    dwfl_end(session);
    return found ? NULL
                 : alloc_string("some of the C library's frames will lack names; install libc6-dbg "
                                "or glibc-debuginfo");
}

static const struct trial trials[] = {
    { "jobs under 'hangdog run'", PATIENT_ASLEEP, try_child },
    { "your other processes", PATIENT_ASLEEP, try_sibling },
    { "other users' processes", PATIENT_STRANGER, try_sibling },
    { "running threads (perf)", PATIENT_BUSY, try_perf },
    { "socket timeouts (pidfds)", PATIENT_ASLEEP, try_pidfd },
    { "exact progress (schedstat)", PATIENT_ASLEEP, try_schedstat },
    { "debug symbols", PATIENT_ASLEEP, try_symbols },
};

/* It lives until the other end of `link` is closed, so that nobody needs the right to kill it. */
static _Noreturn void become_patient(enum patient kind, int link)
{
    if (kind == PATIENT_STRANGER && !privilege_become_stranger())
        _exit(EXIT_FAILURE);
    if (dup2(link, STDIN_FILENO) < 0 || write(link, "", 1) != 1)
        _exit(EXIT_FAILURE);
    while (poll(&(struct pollfd){ link, POLLIN, 0 }, 1, kind == PATIENT_BUSY ? 0 : -1) == 0) {
        for (volatile int i = 0; i < 1000000; i++)
            continue;
    }
    _exit(EXIT_SUCCESS);
}

static void admit_and_attempt(void *task)
{
    struct visit *visit = task;
    int link[2];
    pid_t patient;
    char ready;

    if (socketpair(AF_UNIX, SOCK_STREAM, 0, link) < 0 || (patient = fork()) < 0) {
        snprintf(visit->fault, sizeof visit->fault, "cannot start a process: %s", strerror(errno));
        return;
    }
    if (patient == 0) {
        close(link[0]);
        become_patient(visit->trial->kind, link[1]);
    }
    close(link[1]);
    visit->patient = patient; /* only now: the patient shares this memory */
    if (read(link[0], &ready, 1) == 1) {
        attempt(visit);
    } else {
        AUTO_FREE char *why = access_explain_strangers();
        snprintf(visit->fault, sizeof visit->fault, "%s", why);
    }
    close(link[0]);
    subprocess_reap(visit->patient, NULL, SECOND);
}

static int run(const struct options *options)
{
    enum doctor_status status = DOCTOR_ALL;

    (void)options;
    signal(SIGCHLD, SIG_DFL);
    privilege_forget_environment();
    ARRAY_EACH (trial, trials) {
        AUTO_FREE char *fault = visit_aside(admit_and_attempt, (struct visit){ .trial = trial });

        printf("%-4s %s%s%s\n", fault ? "no" : "yes", trial->name, fault ? ": " : "", fault ?: "");
        fflush(stdout);
        if (fault)
            status = DOCTOR_NOT_ALL;
    }
    return (int)status;
}

const struct command doctor_command = {
    .name = "doctor",
    .purpose = "Say what hangdog can see here, and how to see more",
    .details = "Exit status: 0 everything works, 1 something does not, 2 bad usage.\n",
    .failure_status = DOCTOR_FAILED,
    .options = (const struct option_use[]){ { 0 } },
    .needs = PRIVILEGE_WATCH,
    .run = run,
};
