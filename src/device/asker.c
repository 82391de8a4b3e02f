#include "device/asker.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "device/vendor.h"
#include "job/wrappers.h"
#include "os/descriptors.h"
#include "os/privilege.h"
#include "os/proc.h"
#include "os/program.h"

#define PAUSE (100 * MILLISECOND)
#define TURN_LIMIT (PROGRAM_LIMIT + 2 * SECOND)
#define SIGKILL_BIT (UINT64_C(1) << (SIGKILL - 1))

static const struct vendor *const vendors[] = { &nvidia_vendor };

struct asker {
    struct readings *readings;
    pid_t parent;
    duration deadline;
    const char *path; /* of the program */
    int turn;         /* see take_turn(); -1 once the program has run */
    bool has_given_up;
};

static void fail(struct asker *asker, char *why)
{
    if (!*asker->readings->failure)
        snprintf(asker->readings->failure, sizeof asker->readings->failure, "%s", why);
    free(why);
}

static void pause_for(duration length)
{
    struct timespec time = duration_to_timespec(length);

    nanosleep(&time, NULL);
}

static char *run(void *context, const char *arguments)
{
    struct asker *asker = context;
    duration left = asker->deadline - duration_now();
    AUTO_FREE char *words = alloc_string(arguments);
    AUTO_VEC VEC(const char *) argv = { 0 };

    if (asker->has_given_up || left <= 0 || getppid() != asker->parent)
        return NULL;
    VEC_PUSH(&argv, asker->path);
    for (char *rest = words; rest;)
        VEC_PUSH(&argv, strsep(&rest, " "));
    VEC_PUSH(&argv, NULL);

    AUTO(program_result_clear)
    struct program_result result =
        program_run(&(struct program){ argv.items, .limit = MIN(left, PROGRAM_LIMIT) });
    alloc_cleanup_fd(&asker->turn);
    asker->turn = -1;
    asker->has_given_up = result.timed_out;
    if (!result.failure)
        return TAKE(result.output);

    /* Once the GPUs are listed, a refusal only means that these cannot tell that. */
    if (result.timed_out || asker->readings->gpu_count == 0)
        fail(asker, TAKE(result.failure));
    return NULL;
}

/*
 * A sick GPU stalls all its jobs at once, so their watchers ask at once. A user's take turns at the
 * first command, by an abstract socket's name, which ends with its holder. Anyone can take that
 * name, so it only delays. Returns the socket, or -1.
 */
static int take_turn(duration began_at)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    int turn = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, ASKER_NAME "-%u", getuid());
    while (bind(turn, (struct sockaddr *)&address, sizeof address) < 0 && errno == EADDRINUSE &&
           duration_now() - began_at < TURN_LIMIT)
        pause_for(PAUSE / 2);
    return turn;
}

enum blockage {
    BLOCKAGE_NONE,
    BLOCKAGE_FOR_NOW,  /* as a healthy program is, for moments */
    BLOCKAGE_FOR_GOOD, /* it has outlived SIGKILL */
};

/* Only root's and this user's count, or any user could keep the others' GPUs from being read. */
static enum blockage find_blockage(pid_t pid, const char *program)
{
    struct proc_stat stat;

    if (!proc_read_stat(pid, pid, &stat) || strcmp(stat.name, program) != 0 ||
        (stat.state == 'Z' && stat.threads <= 1))
        return BLOCKAGE_NONE;

    AUTO_FREE char *status = proc_status(pid);
    uid_t owner = status ? (uid_t)proc_number(status, "Uid:", 10) : 0;
    if (!status || (owner != 0 && owner != getuid()))
        return BLOCKAGE_NONE;
    if (proc_number(status, "ShdPnd:", 16) & SIGKILL_BIT)
        return BLOCKAGE_FOR_GOOD;
    return stat.state == 'D' || stat.state == 'Z' ? BLOCKAGE_FOR_NOW : BLOCKAGE_NONE;
}

/*
 * On a sick GPU every run of the program blocks, past SIGKILL. The processes themselves are the one
 * record of that which all wrappers and sweeps share. Returns one that stays blocked, or 0.
 */
static pid_t find_stuck(const char *program, duration began_at)
{
    for (;; pause_for(PAUSE)) {
        AUTO_VEC pid_vec pids = { 0 };
        enum blockage worst = BLOCKAGE_NONE;
        pid_t blocked = 0;

        proc_list(AT_FDCWD, &pids, "/proc");
        VEC_EACH (pid, &pids) {
            enum blockage blockage = find_blockage(*pid, program);

            blocked = blockage > worst ? *pid : blocked;
            worst = MAX(worst, blockage);
        }

        /* One that has just been killed may yet go. */
        if (!blocked ||
            duration_now() - began_at >= (worst == BLOCKAGE_FOR_GOOD ? 3 * PAUSE : PROGRAM_LIMIT))
            return blocked;
    }
}

/* Some systems let only a group, such as `video`, open the device. */
static bool give_up_privilege(void)
{
    gid_t groups[ARRAY_COUNT(vendors)];
    size_t count = 0;

    ARRAY_EACH (vendor, vendors) {
        struct stat file;

        if (stat((*vendor)->control_file, &file) == 0 && file.st_gid != 0)
            groups[count++] = file.st_gid;
    }

    /* A user namespace may have no other user. The capabilities go all the same. */
    if (privilege_can_change_user())
        privilege_become_user(NOBODY, NOBODY, groups, count);
    return privilege_confine(false) && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0;
}

static void ask(struct asker *asker, const struct vendor *vendor)
{
    duration began_at = duration_now();

    asker->turn = take_turn(began_at);

    pid_t blocked = find_stuck(vendor->program, began_at);
    if (blocked)
        fail(asker,
             alloc_format("an earlier %s (%d) is stuck in the kernel, so no other was started",
                          vendor->program, blocked));
    else
        vendor->read(asker->readings, run, asker);
    alloc_cleanup_fd(&asker->turn);
    if (asker->readings->gpu_count == 0)
        fail(asker, alloc_format("%s lists no GPU", vendor->program));
}

static void answer_query(struct asker *asker, struct asker_answer *answer)
{
    char *paths[ARRAY_COUNT(vendors)];
    bool is_privileged = privilege_is_held();

    for (size_t i = 0; i < ARRAY_COUNT(vendors); i++) {
        char *refusal = NULL;

        paths[i] = program_find(vendors[i]->program, &refusal);
        if (!paths[i] && !refusal && access(vendors[i]->control_file, F_OK) < 0)
            continue;
        answer->has_vendor = true;
        if (!paths[i])
            fail(asker, refusal ?: alloc_format("%s is not on PATH", vendors[i]->program));
    }
    if (is_privileged)
        program_distrust_environment();
    asker->has_given_up = is_privileged && !give_up_privilege();
    if (asker->has_given_up)
        fail(asker, alloc_string("hangdog could not give up its privilege"));
    for (size_t i = 0; i < ARRAY_COUNT(vendors); i++) {
        asker->path = paths[i];
        if (paths[i])
            ask(asker, vendors[i]);
        free(paths[i]);
    }
    if (!answer->has_vendor)
        fail(asker, alloc_format("%s is not on PATH", vendors[0]->program));
}

void asker_main(struct asker_answer *answer)
{
    struct asker asker = { &answer->readings, getppid(), .deadline = duration_now() + ASKER_LIMIT };

    prctl(PR_SET_NAME, ASKER_NAME);
    setsid();
    descriptors_keep(NULL, 0);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        descriptors_silence(fd);
    answer_query(&asker, answer);
    answer->is_complete = true;

    /* A parent without cap_kill cannot signal this user, even by its death. */
    while (waitpid(-1, NULL, WNOHANG) >= 0 && getppid() == asker.parent)
        pause_for(5 * PAUSE);
    _exit(EXIT_SUCCESS);
}
