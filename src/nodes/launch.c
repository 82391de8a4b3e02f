#include "nodes/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "judge/join.h"
#include "os/privilege.h"
#include "os/subprocess.h"
#include "os/users.h"

#define START_LIMIT (15 * SECOND)
#define MAX_COMPLAINT 300

static bool is_this_host(const char *node)
{
    struct utsname system;
    AUTO_FREE char *own = join_name_host(uname(&system) == 0 ? system.nodename : "");
    AUTO_FREE char *other = join_name_host(node);

    return strcmp(own, other) == 0;
}

static string_vec word_ssh(const char *node, const string_vec *command)
{
    static const char *const words[] = {
        "ssh", "-T", "-a", "-x", "-oBatchMode=yes", "-oClearAllForwardings=yes"
    };
    AUTO(string_vec_clear) string_vec quoted = { 0 };
    string_vec argv = { 0 };

    ARRAY_EACH (word, words)
        VEC_PUSH(&argv, alloc_string(*word));
    VEC_PUSH(&argv, alloc_string(node));
    VEC_PUSH(&quoted, alloc_string("exec"));
    VEC_EACH (word, command)
        VEC_PUSH(&quoted, text_quote(*word));
    VEC_PUSH(&argv, string_vec_join(&quoted, " "));
    return argv;
}

/*
 * Slurm starts a step only for the job's owner, and Grid Engine may refuse root any job. The owner
 * can then read this process, so it keeps only the variables that say how to reach the cluster.
 */
static void become_owner(uid_t owner, struct program *program)
{
    struct users users = { 0 };
    const struct user_entry *user = users_find(&users, owner);
    gid_vec groups = user ? users_list_groups(user) : (gid_vec){ 0 };

    if (!user || !privilege_become_user(owner, user->group, groups.items, groups.count) ||
        !privilege_confine(false) || prctl(PR_SET_PDEATHSIG, SIGKILL) < 0) {
        dprintf(STDERR_FILENO, "cannot become the job's owner, user %u", owner);
        _exit(EXIT_FAILURE);
    }
    setenv("HOME", user->home ?: "/", true);
    program->unset = "*";
    program->kept =
        "HOME=*|PATH=*|SLURM_CONF=*|SLURM_CONF_SERVER=*|SGE_ROOT=*|SGE_CELL=*|SGE_*_PORT=*";
}

/* A session of its own keeps it from the caller's terminal, at which nothing is to be asked. */
static _Noreturn void execute(enum launcher launcher, const struct located_job *job,
                              string_vec *argv, const int *streams)
{
    struct program program = { 0 };

    setsid();
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(streams[fd], fd);
    if (launcher == LAUNCHER_SCHEDULER) {
        const struct control_commands *commands = sched_find(job->identity.scheduler)->commands;

        program = (struct program){ .unset = commands->unset, .kept = commands->kept };
        if (job->owner != geteuid())
            become_owner(job->owner, &program);
    } else {
        privilege_prepare_exec();
    }
    VEC_PUSH(argv, NULL);
    program.argv = (const char *const *)argv->items;
    program_execute(&program);
}

static string_vec word_launch(struct launch *launch, enum launcher launcher,
                              const struct located_job *job, const struct job_part *part,
                              const string_vec *command)
{
    const struct remote_commands *commands = sched_find(job->identity.scheduler)->remote;
    string_vec argv = { 0 };

    *launch = (struct launch){ .name = "hangdog", .limit = START_LIMIT };
    if (launcher == LAUNCHER_SSH) {
        launch->name = "ssh";
        return *part->node == '-' ? argv : word_ssh(part->node, command);
    }
    if (launcher == LAUNCHER_SCHEDULER) {
        launch->name = commands->launcher;
        launch->limit += commands->launch_delay;
        VEC_PUSH(&argv, alloc_string(commands->launcher));
        commands->word_launch(part, &argv);
    } else if (!is_this_host(part->node)) {
        return argv;
    }
    VEC_EACH (word, command)
        VEC_PUSH(&argv, alloc_string(*word));
    return argv;
}

bool launch_start(struct launch *launch, enum launcher launcher, const struct located_job *job,
                  const struct job_part *part, const string_vec *command)
{
    AUTO(string_vec_clear) string_vec argv = word_launch(launch, launcher, job, part, command);
    int ends[2];

    if (argv.count == 0)
        return true;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return false;

    int complaints = memfd_create("complaints", MFD_CLOEXEC);
    pid_t child = complaints < 0 ? -1 : subprocess_fork();
    int error = errno;
    if (child == 0)
        execute(launcher, job, &argv, (const int[]){ ends[1], ends[1], complaints });
    close(ends[1]);
    if (child < 0) {
        close(ends[0]);
        alloc_cleanup_fd(&complaints);
        errno = error;
        return false;
    }
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    launch->child = child;
    launch->socket = ends[0];
    launch->complaints = complaints;
    return true;
}

char *launch_read_complaint(const struct launch *launch)
{
    char start[MAX_COMPLAINT + 1] = "";

    (void)!pread(launch->complaints, start, MAX_COMPLAINT, 0);

    const char *line = text_trim(start);
    return alloc_format("%.*s", (int)strcspn(line, "\r\n"), line);
}

void launch_release(const struct launch *launch)
{
    if (launch->child)
        shutdown(launch->socket, SHUT_WR);
}

void launch_clear(struct launch *launch, duration deadline)
{
    if (!launch->child)
        return;
    if (!subprocess_reap(launch->child, NULL, deadline - duration_now())) {
        /* Only then does qrsh withdraw its request, and srun its step. */
        kill(launch->child, SIGTERM);
        if (!subprocess_reap(launch->child, NULL, 20 * MILLISECOND)) {
            kill(-launch->child, SIGKILL);
            subprocess_abandon(launch->child);
        }
    }
    close(launch->socket);
    close(launch->complaints);
    *launch = (struct launch){ 0 };
}
