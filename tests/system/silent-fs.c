/* silent-fs -f MOUNT: a FUSE daemon that never answers a read of "data" or a lookup of "slow". */
#define FUSE_USE_VERSION 31

#include <errno.h>
#include <fuse3/fuse.h>
#include <string.h>
#include <unistd.h>

static int stay_silent(void)
{
    pause();
    return -EIO;
}

static int get_attributes(const char *path, struct stat *status, struct fuse_file_info *file)
{
    (void)file;
    if (strcmp(path, "/slow") == 0)
        return stay_silent();
    status->st_mode = strcmp(path, "/") == 0 ? S_IFDIR | 0755 : S_IFREG | 0644;
    status->st_size = 1;
    return 0;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the type is libfuse's */
static int read_file(const char *path, char *to, size_t size, off_t at, struct fuse_file_info *file)
{
    (void)path, (void)to, (void)size, (void)at, (void)file;
    return stay_silent();
}

int main(int argc, char **argv)
{
    static const struct fuse_operations operations = { .getattr = get_attributes,
                                                       .read = read_file };

    return fuse_main(argc, argv, &operations, NULL);
}
