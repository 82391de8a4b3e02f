#include "os/program.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "os/descriptors.h"
#include "os/proc.h"
#include "os/subprocess.h"

#define SYSTEM_PATH "/usr/bin:/bin:/usr/local/bin:/usr/sbin:/sbin" /* cron's has only two */
#define STREAMS 3

static void set_environment(const struct program *program)
{
    const char *path = getenv("PATH");
    char **kept = environ;

    for (char **variable = environ; variable && *variable; variable++) {
        if (!program->unset || !text_matches(*variable, program->unset) ||
            (program->kept && text_matches(*variable, program->kept)))
            *kept++ = *variable;
    }
    if (kept)
        *kept = NULL;
    putenv(alloc_format("PATH=%s%s" SYSTEM_PATH, path ?: "", path && *path ? ":" : ""));
    if (program->set)
        putenv(alloc_string(program->set));
}

static _Noreturn void execute(const struct program *program, const int *streams)
{
    setpgid(0, 0);
    for (int fd = 0; fd < STREAMS; fd++)
        dup2(streams[fd], fd);
    descriptors_keep(NULL, 0);
    subprocess_reset_signals();
    set_environment(program);
    execvp(*program->argv, (char *const *)program->argv);
    dprintf(STDERR_FILENO, "%s", errno == ENOENT ? "it is not on PATH" : strerror(errno));
    _exit(SUBPROCESS_NO_SUCH_COMMAND);
}

static char *read_back(int fd)
{
    return (lseek(fd, 0, SEEK_SET) == 0 ? proc_slurp_fd(fd, NULL) : NULL) ?: alloc_string("");
}

struct program_result program_run(const struct program *program)
{
    /* Files, unlike pipes, block neither side, and need no end from a child that it leaves. */
    AUTO_CLOSE int in = memfd_create("input", MFD_CLOEXEC);
    AUTO_CLOSE int out = memfd_create("output", MFD_CLOEXEC);
    AUTO_CLOSE int errors = memfd_create("errors", MFD_CLOEXEC);
    const char *name = *program->argv, *input = program->input ?: "";
    bool is_ready = in >= 0 && out >= 0 && errors >= 0 && pwrite(in, input, strlen(input), 0) >= 0;
    pid_t child = is_ready ? subprocess_fork() : -1;
    struct program_result result = { 0 };
    int status = 0;

    if (child == 0)
        execute(program, (const int[STREAMS]){ in, out, errors });
    if (child < 0) {
        result.failure = alloc_format("%s could not be started: %s", name, strerror(errno));
    } else if (!subprocess_reap(child, &status, PROGRAM_LIMIT)) {
        kill(-child, SIGKILL);
        subprocess_abandon(child);
        result.timed_out = true;
        result.failure =
            alloc_format("%s did not answer within %s", name, duration_format(PROGRAM_LIMIT).text);
    }
    result.output = read_back(out);
    if (status != 0) {
        AUTO_FREE char *how = subprocess_describe(status);
        AUTO_FREE char *complaints = read_back(errors);
        const char *words = *complaints ? complaints : result.output;

        result.failure = alloc_format("%s %s%s%.*s", name, how, *words ? ": " : "",
                                      (int)strcspn(words, "\n"), words);
    }
    return result;
}

void program_result_clear(struct program_result *result)
{
    free(result->output);
    free(result->failure);
    *result = (struct program_result){ 0 };
}
