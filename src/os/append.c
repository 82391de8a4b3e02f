#include "os/append.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "os/safe_path.h"
#include "os/write.h"

#define FILE_MODE 0600
#define DIRECTORY_MODE 0755

int append_open(const char *path, bool exposed)
{
    int fd =
        open(path, O_RDWR | O_APPEND | O_CREAT | O_NOCTTY | O_CLOEXEC | (exposed ? O_NOFOLLOW : 0),
             FILE_MODE);
    struct stat status;

    if (fd < 0)
        return -1;

    /* A hard link can be planted too, and so can a file that its planter may read. */
    if (fstat(fd, &status) < 0 || (exposed && (!S_ISREG(status.st_mode) || status.st_nlink > 1 ||
                                               status.st_uid != geteuid()))) {
        close(fd);
        errno = EPERM;
        return -1;
    }
    if (S_ISREG(status.st_mode) && status.st_size == 0)
        fchmod(fd, FILE_MODE);
    return fd;
}

bool append_lines(int fd, const char *lines)
{
    off_t size = lseek(fd, 0, SEEK_END);
    char last;
    bool is_torn = size > 0 && pread(fd, &last, 1, size - 1) == 1 && last != '\n';
    AUTO_FREE char *text = alloc_format("%s%s", is_torn ? "\n" : "", lines);

    return write_all(fd, text);
}

static void make_parent(const char *path)
{
    AUTO_FREE char *parent = alloc_format("%.*s", (int)(text_basename(path) - path) - 1, path);
    AUTO(safe_path_clear) struct safe_path resolved;

    if (safe_path_find_name(&resolved, parent))
        mkdir(resolved.path, DIRECTORY_MODE);
}

bool append_durably(const char *path, const char *lines)
{
    AUTO(safe_path_clear) struct safe_path resolved;

    make_parent(path);

    AUTO_CLOSE int fd =
        safe_path_find(&resolved, path) ? append_open(resolved.path, resolved.exposed) : -1;
    if (fd < 0)
        return false;

    /* Over NFS, O_APPEND alone lets two hosts write to the same place. */
    bool is_locked = fcntl(fd, F_SETLKW, &(struct flock){ .l_type = F_WRLCK }) == 0;
    off_t size = lseek(fd, 0, SEEK_END);
    if (append_lines(fd, lines) && (fdatasync(fd) == 0 || errno == EINVAL))
        return true;

    int error = errno;
    if (is_locked)
        (void)!ftruncate(fd, size);
    errno = error;
    return false;
}
