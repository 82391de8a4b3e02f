/* Which mount a file is on, worked out without touching the mount. */
#pragma once

#include "sample/target.h"

/* Each gives "/data/in.csv on the nfs4 mount /data", or NULL. The caller owns the result. */
char *mount_describe_fd(const struct target *target, int fd);
char *mount_describe_path(const struct target *target, int dir, uint64_t path_address);

/* For a page fault, whose address is not known: a mapped file that a server has to supply. */
char *mount_describe_mapped(const struct target *target);

/* The device as /proc/locks shows it, which on btrfs and overlayfs is not what stat says. */
uint64_t mount_device_of_fd(const struct target *target, int fd);
