/* hangdog doctor: find out what can be read here, by trying it on processes of its own. */
#include <elfutils/libdwfl.h>
#include <errno.h>
#include <fcntl.h>
#include <paths.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/hook_settings.h"
#include "cli/policy_file.h"
#include "device/query.h"
#include "os/proc.h"
#include "os/subprocess.h"
#include "os/syscalls.h"
#include "render/line.h"
#include "sample/access.h"
#include "sample/perf.h"
#include "sample/tracee.h"

#define PROBE_LIMIT (10 * SECOND)
#define PERF_TRIES 10 /* on a busy machine the target may wait long for a CPU */

enum doctor_status {
    DOCTOR_ALL,
    DOCTOR_NOT_ALL,
    DOCTOR_FAILED,
};

enum target_kind {
    TARGET_ASLEEP,
    TARGET_BUSY,
    TARGET_OTHER_USER,
    TARGET_SHELL, /* it has the machine's C library, which a static hangdog has not */
};

struct probe {
    const char *name;
    enum target_kind kind;
    char *(*attempt)(pid_t target); /* NULL for success, or else the cause and the remedy */
    const char *loss;               /* what a failure costs, if the name does not say; or NULL */
};

struct probe_call {
    const struct probe *probe;
    pid_t target;
    char fault[512];
};

static void attempt(void *task)
{
    struct probe_call *call = task;
    AUTO_FREE char *fault = call->probe->attempt(call->target);

    snprintf(call->fault, sizeof call->fault, "%s", fault ?: "");
}

/* In a child, since a seccomp filter may answer a call by killing the caller. */
static char *call_in_child(void (*work)(void *task), struct probe_call call)
{
    if (!subprocess_call(work, &call, sizeof call, PROBE_LIMIT))
        return errno == ETIMEDOUT
                   ? alloc_string("the trial was killed or got stuck; look for a seccomp filter")
                   : alloc_format("the trial could not be started: %s", strerror(errno));
    return *call.fault ? alloc_string(call.fault) : NULL;
}

static char *try_child(pid_t target)
{
    char text[256];

    if (proc_read(AT_FDCWD, text, sizeof text, "/proc/%d/syscall", target) < 0 ||
        !tracee_seize(target, TRACEE_ALONE))
        return access_explain_refusal(target);
    return NULL;
}

static char *try_sibling(pid_t target)
{
    return call_in_child(
        attempt,
        (struct probe_call){ .probe = &(struct probe){ .attempt = try_child }, .target = target });
}

static char *try_perf(pid_t target)
{
    AUTO_FREE struct capture *capture = alloc_zeroed(1, sizeof *capture);

    for (int i = 0; i < PERF_TRIES; i++) {
        errno = 0;
        if (perf_capture(target, capture))
            return NULL;
    }
    if (errno)
        return access_explain_call("perf_event_open", errno);
    return alloc_string("perf events give no samples; --stop=always gets these stacks, at a risk");
}

static char *try_pidfd(pid_t target)
{
    AUTO_CLOSE int process = (int)syscall(SYS_pidfd_open, target, 0);
    if (process < 0)
        return access_explain_call("pidfd_open", errno);

    AUTO_CLOSE int copy = (int)syscall(SYS_pidfd_getfd, process, STDIN_FILENO, 0);
    if (copy >= 0)
        return NULL;

    int error = errno;
    return try_child(target) ?: access_explain_call("pidfd_getfd", error);
}

static char *try_schedstat(pid_t target)
{
    char text[128];

    /* The last number counts its time slices, and it has had one. */
    if (proc_read(AT_FDCWD, text, sizeof text, "/proc/%d/schedstat", target) > 0 &&
        !text_ends_with(text, " 0\n"))
        return NULL;
    return alloc_string("coarser counters stand in; use a kernel with CONFIG_SCHED_INFO");
}

static int find_libc_symbols(Dwfl_Module *module, void **data, const char *path, Dwarf_Addr start,
                             void *found)
{
    Dwarf_Addr bias;

    (void)data, (void)start;
    if (text_matches(text_basename(path), "libc.so*|libc-2.*|ld-musl*"))
        *(bool *)found = dwfl_module_getdwarf(module, &bias);
    return DWARF_CB_OK;
}

static char *try_symbols(pid_t target)
{
    static const Dwfl_Callbacks callbacks = { .find_elf = dwfl_linux_proc_find_elf,
                                              .find_debuginfo = dwfl_build_id_find_debuginfo };
    Dwfl *session = alloc_checked(dwfl_begin(&callbacks));
    bool found = false;

    unsetenv("DEBUGINFOD_URLS");
    dwfl_linux_proc_report(session, target);
    dwfl_report_end(session, NULL, NULL);
    dwfl_getmodules(session, find_libc_symbols, &found, 0);
    dwfl_end(session);
    return found ? NULL
                 : alloc_string("some of the C library's frames will lack names; install libc6-dbg "
                                "or glibc-debuginfo");
}

static const struct probe probes[] = {
    { "jobs under 'hangdog run'", TARGET_ASLEEP, try_child, NULL },
    { "your other processes", TARGET_ASLEEP, try_sibling, NULL },
    { "other users' processes", TARGET_OTHER_USER, try_sibling, NULL },
    { "running threads (perf)", TARGET_BUSY, try_perf,
      "some running threads get no stack, a loop around sched_yield counts as work, and an MPI "
      "stall over UCX or MPICH is only possible" },
    { "socket timeouts (pidfds)", TARGET_ASLEEP, try_pidfd,
      "a deadlock on sockets is only possible until the horizon" },
    { "exact progress (schedstat)", TARGET_ASLEEP, try_schedstat, NULL },
    { "debug symbols", TARGET_SHELL, try_symbols, NULL },
};

/* It lives until the other end of `link` is closed, so that nobody needs the right to kill it. */
static _Noreturn void run_target(enum target_kind kind, int link)
{
    if (kind == TARGET_OTHER_USER && !privilege_become_nobody())
        _exit(EXIT_FAILURE);
    if (dup2(link, STDIN_FILENO) < 0)
        _exit(EXIT_FAILURE);
    if (kind == TARGET_SHELL)
        execle(_PATH_BSHELL, "sh", "-c", "echo >&0; read line", NULL, (char *[]){ NULL });
    if (write(link, "", 1) != 1)
        _exit(EXIT_FAILURE);
    while (poll(&(struct pollfd){ link, POLLIN, 0 }, 1, kind == TARGET_BUSY ? 0 : -1) == 0) {
        for (volatile int i = 0; i < 1000000; i++)
            continue;
    }
    _exit(EXIT_SUCCESS);
}

static void start_target_and_attempt(void *task)
{
    struct probe_call *call = task;
    int link[2];
    pid_t target;
    char ready;

    if (socketpair(AF_UNIX, SOCK_STREAM, 0, link) < 0 || (target = fork()) < 0) {
        snprintf(call->fault, sizeof call->fault, "cannot start a process: %s", strerror(errno));
        return;
    }
    if (target == 0) {
        close(link[0]);
        run_target(call->probe->kind, link[1]);
    }
    close(link[1]);
    call->target = target; /* only now: the target shares this memory */
    if (read(link[0], &ready, 1) == 1) {
        attempt(call);
    } else {
        AUTO_FREE char *why = access_explain_user_change();
        snprintf(call->fault, sizeof call->fault, "%s", why);
    }
    close(link[0]);
    subprocess_reap(call->target, NULL, SECOND);
}

static bool print_faults(const char *name, const struct config_file *file)
{
    VEC_EACH (fault, &file->faults)
        line_print(stdout, "no   %s: %s", name, *fault);
    if (file->faults.count == 0)
        line_print(stdout, "yes  %s: %s", name, file->path);
    return file->faults.count == 0;
}

static bool check_policy(const struct options *options)
{
    AUTO(config_file_clear) struct config_file file;
    AUTO(site_policy_clear) struct site_policy site;

    config_file_read(&file, options->config, TRUST_FILE);
    policy_file_apply(&file, options, &site);
    return (file.is_absent && !options->given[OPTION_CONFIG]) || print_faults("the policy", &file);
}

static bool check_hook_settings(void)
{
    AUTO(config_file_clear) struct config_file file;
    AUTO(string_vec_clear) string_vec words = { 0 };

    config_file_read(&file, config_path_of_hooks, TRUST_DIRECTORY_TOO);
    hook_settings_find(&file, "", &words);
    return file.is_absent || print_faults("the hooks' settings", &file);
}

static bool check_rules(const struct rulebook *book)
{
    struct text built_in;

    text_begin(&built_in);
    VEC_EACH (source, &book->sources) {
        if (source->path)
            line_print(stdout, "%-4s %zu rule%s of %s", source->is_faulty ? "no" : "yes",
                       source->count, source->count == 1 ? "" : "s", source->path);
        else
            fprintf(built_in.out, "%s%s", ftell(built_in.out) ? ", " : "", source->name);
    }

    AUTO_FREE char *names = text_end(&built_in);
    line_print(stdout, "yes  built-in rules: %s", names);
    VEC_EACH (fault, &book->faults)
        line_print(stdout, "no   the rules: %s", *fault);
    return book->faults.count == 0;
}

static bool check_gpu(const struct gpu_reading *gpu)
{
    const struct device *figures = &gpu->figures;
    bool is_read = figures->kernel_time != DEVICE_UNREAD || figures->memory_time != DEVICE_UNREAD;

    line_print(stdout, "%-4s GPU %d (%s): %s", is_read ? "yes" : "no", figures->index, gpu->name,
               !is_read ? "it tells no activity, as under MIG, so only calls that return show work"
               : figures->arithmetic == DEVICE_UNREAD
                   ? "kernels and memory; it does not tell its cores and arithmetic, so a long "
                     "kernel that uses no memory may get a possible finding"
                   : "kernels, memory, cores and arithmetic");
    return is_read;
}

static bool check_gpus(struct device_query *query)
{
    device_query_wait(query);
    if (!query->has_vendor)
        return true;

    const struct readings *readings = query->readings;
    bool is_all_read = !*readings->failure;
    if (!is_all_read)
        line_print(stdout, "no   GPUs: %s. Meanwhile a long kernel may get a possible finding",
                   readings->failure);
    for (size_t i = 0; i < readings->gpu_count; i++)
        is_all_read &= check_gpu(&readings->gpus[i]);
    return is_all_read;
}

static int run(const struct options *options)
{
    AUTO(device_query_clear) struct device_query gpus = { 0 };
    enum doctor_status status = DOCTOR_ALL;

    signal(SIGCHLD, SIG_DFL);
    device_query_start(&gpus);
    privilege_forget_environment();
    ARRAY_EACH (probe, probes) {
        AUTO_FREE char *fault =
            call_in_child(start_target_and_attempt, (struct probe_call){ .probe = probe });

        printf("%-4s %s%s%s", fault ? "no" : "yes", probe->name, fault ? ": " : "", fault ?: "");
        if (fault && probe->loss)
            printf(". Meanwhile %s", probe->loss);
        putchar('\n');
        fflush(stdout);
        if (fault)
            status = DOCTOR_NOT_ALL;
    }
    if (!check_gpus(&gpus))
        status = DOCTOR_NOT_ALL;
    if (!check_rules(&options->rulebook))
        status = DOCTOR_NOT_ALL;
    if (!check_policy(options))
        status = DOCTOR_NOT_ALL;
    return (int)(check_hook_settings() ? status : DOCTOR_NOT_ALL);
}

const struct command doctor_command = {
    .name = "doctor",
    .purpose = "Say what hangdog can see here, and how to see more",
    .details = "Exit status: 0 everything works, 1 something does not, 2 bad usage.\n",
    .failure_status = DOCTOR_FAILED,
    .options =
        (const struct option_use[]){ { OPTION_CONFIG, POLICY_FILE_USUAL, "check this policy" },
                                     { .id = OPTION_RULES },
                                     { 0 } },
    .checks_config = true,
    .needs = PRIVILEGE_WATCH,
    .run = run,
};
