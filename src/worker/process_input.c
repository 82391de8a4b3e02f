#include "worker/process_input.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/secret.h"
#include "base/text.h"
#include "os/proc.h"

#define MAX_ARGUMENTS 128
#define ARGUMENT_SIZE 1024
#define KEPT_SIZE 8192

#define MAX_FILES 8
#define MAX_DESCRIPTORS 1024
#define FEW_DESCRIPTORS                                                                            \
    32 /* for each of a crowd, which may have inherited a pipe to every other                      \
        */
#define CROWD 64
#define FIRST_OF_SHELL                                                                             \
    10 /* a shell keeps its script, and the streams that it has set aside, here */

/* A file is data unless its place or its name says that it belongs to a program. */
#define PROGRAM_PLACES                                                                             \
    "/usr/lib*|/usr/local/lib*|/usr/share/*|/lib*|/etc/*|/proc/*|/sys/*|/dev/*|/run/*|/var/cache/" \
    "*|"                                                                                           \
    "/var/lib/sss/*|/var/log/*"
#define PROGRAM_NAMES                                                                              \
    "*/.*|*.so|*.so.*|*.jar|*.dll|*.pdb|*.py|*.[Rr]|*.rd[bx]|*.pl|*.rb|*.jl|*.sh|"                 \
    "*.[ot]tf|*.lock|*.lck|*.pid|*.log|" STANDARD_SOURCES "|" INSTALLED_SOURCES

static void read_arguments(const struct target *target, string_vec *argv)
{
    AUTO(string_vec_clear) string_vec words = { 0 };
    size_t size = 0;

    target_read_command(target, TARGET_WHOLE_COMMAND, &words);

    /* A process that writes a title over its arguments pads it with NULs. */
    while (words.count > 0 && !*words.items[words.count - 1])
        free(words.items[--words.count]);
    for (size_t i = 0; i < MIN(words.count, MAX_ARGUMENTS) && size < KEPT_SIZE; i++)
        size += strlen(*VEC_PUSH(argv, alloc_format("%.*s", ARGUMENT_SIZE, words.items[i])));
    secret_mask_arguments(argv);
}

/* A hidden folder that the process works in, or beside, is not one of a program's. */
static bool is_data_path(const char *path, const char *directory)
{
    size_t shared = 0;

    for (size_t i = 0; path[i] == (directory[i] ?: '/'); i++) {
        shared = path[i] == '/' ? i : shared;
        if (!directory[i])
            break;
    }
    return *path == '/' && !text_matches(path + shared, PROGRAM_NAMES) &&
           (!text_matches(path, PROGRAM_PLACES) || (shared > 1 && !directory[shared]));
}

/* Such as conda's or a JDK's, wherever that has been unpacked. */
static bool is_installed_with(const char *path, const char *program)
{
    const char *end = strstr(program, "/lib/") ?: strstr(program, "/bin/");
    size_t length = end ? (size_t)(end - program) : 0;

    return end && strncmp(path, program, length) == 0 &&
           text_matches(path + length, "/lib/*|/share/*");
}

static bool is_source(const struct process *process, const char *path)
{
    VEC_EACH (thread, &process->threads) {
        for (size_t i = 0; thread->stack && i < thread->stack->count; i++) {
            const char *file = thread->stack->frames[i].file;

            if (file && strcmp(file, path) == 0)
                return true;
        }
    }
    return false;
}

/* Its standard error, or where the whole job's output goes. */
static bool is_log(const struct inspection *inspection, int fd)
{
    struct file_id id, errors;
    struct statx file;

    return !open_files_stat_fd(inspection->target->tid, fd, &id, &file) ||
           open_files_scope(inspection->files, id, true) == SCOPE_OUTSIDE ||
           (open_files_stat_fd(inspection->target->tid, 2, &errors, &file) &&
            errors.device == id.device && errors.inode == id.inode);
}

static void add_file(const struct inspection *inspection, int fd)
{
    struct process_input *input = &inspection->process->input;
    pid_t tid = inspection->target->tid;
    AUTO_FREE char *path = proc_link(AT_FDCWD, "/proc/%d/fd/%d", tid, fd);

    if (!path || maps_strip_deleted(path) || !is_data_path(path, input->directory ?: "") ||
        is_installed_with(path, inspection->target->program) ||
        is_source(inspection->process, path))
        return;

    /* The size is the one that the kernel has cached, since a file server may never answer. */
    AUTO_FREE char *link = alloc_format("/proc/%d/fd/%d", tid, fd);
    AUTO_FREE char *info = proc_slurp(AT_FDCWD, NULL, "/proc/%d/fdinfo/%d", tid, fd);
    struct statx status;
    if (!info || statx(AT_FDCWD, link, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_SIZE, &status) < 0 ||
        !S_ISREG(status.stx_mode))
        return;

    uint64_t flags = proc_number(info, "flags:", 8);
    const struct data_file file = {
        .path = catalog_string(inspection->snapshot->catalog, path),
        .access = (flags & O_ACCMODE) == O_RDONLY   ? ACCESS_READ
                  : (flags & O_ACCMODE) == O_WRONLY ? ACCESS_WRITE
                                                    : ACCESS_BOTH,
        .position = proc_number(info, "pos:", 10),
        .size = status.stx_size,
    };

    /* An empty file that is open both ways is there to be locked. */
    if ((file.access != ACCESS_READ && is_log(inspection, fd)) ||
        (file.access == ACCESS_BOTH && file.size == 0))
        return;
    VEC_EACH (known, &input->files) {
        if (known->path == file.path && known->access == file.access)
            return;
    }
    VEC_PUSH(&input->files, file);
}

static void read_files(const struct inspection *inspection)
{
    const struct target *target = inspection->target;
    AUTO_VEC pid_vec fds = { 0 };
    int end = text_matches(inspection->process->program, "sh|?ash|ash|[kz]sh") ? FIRST_OF_SHELL
                                                                               : INT32_MAX;

    if (inspection->snapshot->processes.count > CROWD &&
        proc_number(target->status, "FDSize:", 10) > CROWD) {
        for (int fd = 0; fd < FEW_DESCRIPTORS; fd++)
            VEC_PUSH(&fds, fd);
    } else {
        proc_list(AT_FDCWD, &fds, "/proc/%d/fd", target->tid);
    }

    /* The highest were mostly opened last. */
    for (size_t i = MIN(fds.count, MAX_DESCRIPTORS);
         i-- > 0 && inspection->process->input.files.count < MAX_FILES;) {
        if (fds.items[i] < end)
            add_file(inspection, fds.items[i]);
    }
}

void process_input_read(const struct inspection *inspection)
{
    struct process_input *input = &inspection->process->input;
    AUTO_FREE char *directory = proc_link(AT_FDCWD, "/proc/%d/cwd", inspection->target->tid);

    string_vec_clear(&input->argv);
    input->files.count = 0;
    input->directory = catalog_string(inspection->snapshot->catalog, directory);
    read_arguments(inspection->target, &input->argv);
    if (!inspection->code->library->closed)
        read_files(inspection);
}
