#include "os/program.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "os/descriptors.h"
#include "os/privilege.h"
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

_Noreturn void program_execute(const struct program *program)
{
    descriptors_keep(NULL, 0);
    subprocess_reset_signals();
    set_environment(program);
    execvp(*program->argv, (char *const *)program->argv);
    dprintf(STDERR_FILENO, "%s", errno == ENOENT ? PROGRAM_IS_MISSING : strerror(errno));
    _exit(SUBPROCESS_NO_SUCH_COMMAND);
}

static _Noreturn void execute(const struct program *program, const int *streams)
{
    setpgid(0, 0);
    for (int fd = 0; fd < STREAMS; fd++)
        dup2(streams[fd], fd);
    program_execute(program);
}

static char *read_back(int fd, size_t *size)
{
    return (lseek(fd, 0, SEEK_SET) == 0 ? proc_slurp_fd(fd, size) : NULL) ?: alloc_string("");
}

struct program_result program_run(const struct program *program)
{
    /* Files, unlike pipes, block neither side, and need no end from a child that it leaves. */
    AUTO_CLOSE int in = memfd_create("input", MFD_CLOEXEC);
    AUTO_CLOSE int out = memfd_create("output", MFD_CLOEXEC);
    AUTO_CLOSE int errors = memfd_create("errors", MFD_CLOEXEC);
    const char *name = text_basename(*program->argv), *input = program->input ?: "";
    bool is_ready = in >= 0 && out >= 0 && errors >= 0 && pwrite(in, input, strlen(input), 0) >= 0;
    pid_t child = is_ready ? subprocess_fork() : -1;
    struct program_result result = { 0 };
    duration limit = program->limit ?: PROGRAM_LIMIT;
    int status = 0;

    if (child == 0)
        execute(program, (const int[STREAMS]){ in, out, errors });
    if (child < 0) {
        result.failure = alloc_format("%s could not be started: %s", name, strerror(errno));
    } else if (!subprocess_reap(child, &status, limit)) {
        kill(-child, SIGKILL);
        subprocess_abandon(child);
        result.timed_out = true;
        result.failure =
            alloc_format("%s did not answer within %s", name, duration_format(limit).text);
    }
    result.output = read_back(out, &result.output_size);
    if (status != 0) {
        AUTO_FREE char *how = subprocess_describe(status);
        AUTO_FREE char *complaints = read_back(errors, NULL);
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

/* Its real path, or NULL. In a user namespace, root has another number. */
static char *resolve_if_trusted(const char *path)
{
    AUTO_FREE char *real = *path == '/' ? realpath(path, NULL) : NULL;
    struct stat top, file;

    if (!real || stat("/", &top) < 0)
        return NULL;
    for (const char *end = real; *end;) {
        end = strchrnul(end + 1, '/');

        AUTO_FREE char *step = alloc_format("%.*s", (int)(end - real), real);
        if (lstat(step, &file) < 0 || (file.st_uid != 0 && file.st_uid != top.st_uid) ||
            (file.st_mode & (S_IWGRP | S_IWOTH) && !(*end && file.st_mode & S_ISVTX)))
            return NULL;
    }
    return TAKE(real);
}

char *program_find(const char *name, char **refusal)
{
    AUTO_FREE char *list = alloc_format("%s:" SYSTEM_PATH, getenv("PATH") ?: "");
    AUTO_FREE char *refused = NULL;

    for (char *rest = list, *directory; (directory = strsep(&rest, ":"));) {
        AUTO_FREE char *path = alloc_format("%s/%s", directory, name);
        struct stat file;

        if (!*directory || stat(path, &file) < 0 || !S_ISREG(file.st_mode) ||
            !(file.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)))
            continue;
        if (!privilege_is_held())
            return TAKE(path);

        AUTO_FREE char *real = resolve_if_trusted(directory), *target = resolve_if_trusted(path);
        if (real && target)
            return alloc_format("%s/%s", real, name);
        refused = refused ?: TAKE(path);
    }
    if (refused)
        *refusal = alloc_format("%s was not run, since a user other than root can change it or a "
                                "directory above it",
                                refused);
    return NULL;
}

static char *keep_trusted(const char *variable)
{
    AUTO_FREE char *list = alloc_string(getenv(variable) ?: "");
    AUTO(string_vec_clear) string_vec kept = { 0 };

    for (char *rest = list; rest;) {
        char *real = resolve_if_trusted(strsep(&rest, ":"));

        if (real && !strpbrk(real, ":;$"))
            VEC_PUSH(&kept, real);
        else
            free(real);
    }
    return kept.count ? string_vec_join(&kept, ":") : NULL;
}

/* In many containers the GPU's libraries are found only by LD_LIBRARY_PATH. */
void program_distrust_environment(void)
{
    AUTO_FREE char *programs = keep_trusted("PATH"), *libraries = keep_trusted("LD_LIBRARY_PATH");

    clearenv();
    if (programs)
        setenv("PATH", programs, true);
    if (libraries)
        setenv("LD_LIBRARY_PATH", libraries, true);
}
