#include "worker/exec.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

#include "base/alloc.h"
#include "base/text.h"
#include "os/descriptors.h"
#include "os/privilege.h"
#include "worker/link.h"

/* The file that is running, even after it has been deleted or replaced. */
#define SELF "/proc/self/exe"

/* This walks the loader's list without its lock, which another thread may have held at the fork. */
static bool has_library_in(const char *directory)
{
    for (const struct link_map *library = _r_debug.r_map; library; library = library->l_next) {
        if (text_starts_with(library->l_name, directory))
            return true;
    }
    return false;
}

/* The other directories are for the job, and the loader would block on one whose server is down. */
static char *trim_library_path(void)
{
    AUTO_FREE char *given = alloc_string(getenv("LD_LIBRARY_PATH") ?: "");
    char *kept = NULL;

    for (char *rest = given, *directory; (directory = strtok_r(rest, ":;", &rest));) {
        if (has_library_in(directory) || strchr(directory, '$'))
            alloc_replace(&kept, alloc_format("%s%s%s", kept ?: "LD_LIBRARY_PATH=", kept ? ":" : "",
                                              directory));
    }
    return kept;
}

/* LD_PRELOAD and its like are for the job. A privileged hangdog's variables are not for the user.
 */
static char **make_environment(void)
{
    string_vec variables = { 0 };

    for (char **each = privilege_is_held() ? NULL : environ; each && *each; each++) {
        if (!text_starts_with(*each, "LD_"))
            VEC_PUSH(&variables, *each);
    }
    VEC_PUSH(&variables, trim_library_path());
    VEC_PUSH(&variables, NULL);
    return variables.items;
}

/* Having given up cap_dac_override, root can read another user's private file, but not execute it.
 */
static void exec_copy(char **arguments, char **variables)
{
    int file = open(SELF, O_RDONLY | O_CLOEXEC), copy = memfd_create(WORKER_NAME, MFD_CLOEXEC);
    ssize_t sent;

    do
        sent = sendfile(copy, file, NULL, INT32_MAX);
    while (sent > 0);
    if (sent == 0)
        fexecve(copy, arguments, variables);
}

/*
 * Descriptors are closed first, as the exec can block and must not then keep a job's pipe open. The
 * user is changed afterwards, as the job's user may have no access to the executable.
 */
void exec_worker(int socket, int pipe_end)
{
    char name[] = WORKER_NAME, *arguments[] = { name, NULL };

    if (dup2(socket, LINK_SOCKET) < 0 || dup2(pipe_end, LINK_PIPE) < 0)
        _exit(WORKER_NOT_STARTED);
    close(socket); /* listing the others takes a free descriptor */
    descriptors_keep(NULL, 0);
    descriptors_silence(STDERR_FILENO);
    if (!link_die_with_watcher())
        _exit(WORKER_NOT_STARTED);
    privilege_prepare_exec();

    char **variables = make_environment();
    execve(SELF, arguments, variables);
    if (errno == EACCES)
        exec_copy(arguments, variables);
    _exit(WORKER_NOT_STARTED);
}
