#include "os/rotated.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/alloc.h"
#include "base/text.h"
#include "os/program.h"

#define LEAST_DATE 6 /* digits, so that node-1 is not taken for an older file of node */

static const struct packer {
    const char *suffix, *program;
} packers[] = { { ".xz", "xz" }, { ".bz2", "bzip2" }, { ".zst", "zstd" } };

static const struct packer *find_packer(const char *name)
{
    ARRAY_EACH (packer, packers) {
        if (text_ends_with(name, packer->suffix))
            return packer;
    }
    return NULL;
}

static bool is_rotation(const char *suffix)
{
    if (!text_matches(suffix, "[-._][0-9]*"))
        return false;

    size_t length = strspn(suffix + 1, "0123456789-_");
    const char *rest = suffix + 1 + length;
    const struct packer *packer = find_packer(rest);
    return (*suffix == '.' || length >= LEAST_DATE) &&
           (!*rest || strcmp(rest, packer ? packer->suffix : ".gz") == 0);
}

static int compare_paths(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

/* Only plain files: a FIFO that someone has left beside a log must not hang its reader. */
string_vec rotated_list(const char *path)
{
    const char *name = text_basename(path);
    AUTO_FREE char *directory = alloc_format("%.*s", (int)(name - path), path);
    AUTO_CLOSEDIR DIR *entries = *name ? opendir(*directory ? directory : ".") : NULL;
    string_vec paths = { 0 };
    struct stat status;

    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        if (text_starts_with(entry->d_name, name) && is_rotation(entry->d_name + strlen(name)) &&
            fstatat(dirfd(entries), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISREG(status.st_mode))
            VEC_PUSH(&paths, alloc_format("%s%s", directory, entry->d_name));
    }
    VEC_SORT(&paths, compare_paths);
    return paths;
}

/* zlib takes a file that is cut short for one that is still being written. */
static ssize_t read_inflated(void *file, char *buffer, size_t size)
{
    int count = gzread(file, buffer, (unsigned)MIN(size, INT_MAX)), error = Z_OK;

    if (count <= 0)
        gzerror(file, &error);
    if (error != Z_OK && error != Z_ERRNO)
        errno = EBADMSG;
    return error == Z_OK ? count : -1;
}

static int close_inflated(void *file)
{
    gzclose(file);
    return 0;
}

static FILE *unpack(const struct packer *packer, const char *path, char **failure)
{
    AUTO(program_result_clear)
    struct program_result result = program_run(&(struct program){
        .argv = (const char *const[]){ packer->program, "-dc", "--", path, NULL } });

    if (result.failure) {
        *failure = TAKE(result.failure);
        errno = EIO;
        return NULL;
    }

    FILE *file = alloc_checked(fmemopen(NULL, result.output_size + 1, "w+"));
    fwrite(result.output, 1, result.output_size, file);
    rewind(file);
    return file;
}

FILE *rotated_open(const char *path, char **failure)
{
    const struct packer *packer = find_packer(path);
    int fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                    : open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);

    if (fd < 0) {
        int error = errno;

        *failure = alloc_string(strerror(error));
        errno = error;
        return NULL;
    }
    if (packer) {
        close(fd);
        return unpack(packer, path, failure);
    }
    return alloc_checked(
        fopencookie(alloc_checked(gzdopen(fd, "r")), "r",
                    (cookie_io_functions_t){ .read = read_inflated, .close = close_inflated }));
}
