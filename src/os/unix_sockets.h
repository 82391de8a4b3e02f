/* Unix sockets, as sock_diag(7) gives them: only those of hangdog's own network namespace. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/vec.h"

struct unix_socket {
    uint64_t inode;
    uint64_t peer; /* its inode, or 0 */
    char *name;    /* NULL if it has none */
};

/* All zeroes is an empty one. */
struct unix_sockets {
    VEC(struct unix_socket) known; /* by inode */
    unsigned questions;
};

/* NULL if there is none. The result is good until the next call. */
const struct unix_socket *unix_sockets_find(struct unix_sockets *sockets, uint64_t inode);
void unix_sockets_clear(struct unix_sockets *sockets);
