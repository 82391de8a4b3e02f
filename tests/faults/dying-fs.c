/*
 * dying-fs -f MOUNT: serves ./program as "program" until "data" is read, and then answers nothing.
 */
#define FUSE_USE_VERSION 31

#include <errno.h>
#include <fcntl.h>
#include <fuse3/fuse.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

static int program;
static atomic_bool dead;

static void hang_if_dead(void)
{
    while (dead)
        pause();
}

static int get_attributes(const char *path, struct stat *status, struct fuse_file_info *file)
{
    (void)file;
    hang_if_dead();
    fstat(program, status);
    if (strcmp(path, "/") == 0)
        status->st_mode = S_IFDIR | 0755;
    return strstr("/program /data", path) ? 0 : -ENOENT;
}

static int open_file(const char *path, struct fuse_file_info *file)
{
    (void)path, (void)file;
    hang_if_dead();
    return 0;
}

static int read_file(const char *path, char *to, size_t size, off_t at, struct fuse_file_info *file)
{
    (void)file;
    if (strcmp(path, "/data") == 0)
        dead = true;
    hang_if_dead();
    return (int)pread(program, to, size, at);
}

int main(int argc, char **argv)
{
    static const struct fuse_operations operations = { .getattr = get_attributes,
                                                       .open = open_file,
                                                       .read = read_file };

    program = open("program", O_RDONLY);
    return fuse_main(argc, argv, &operations, NULL);
}
