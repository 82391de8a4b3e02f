/* The far end of a pipe or socket: who has it. */
#pragma once

#include "wait/waiter.h"

struct channel_end {
    struct file_id id;
    bool named;    /* it can be reached by a path or an address */
    mode_t access; /* S_IRUSR or S_IWUSR: what a holder must have it open for */
    uint64_t mark; /* of a TCP socket, or 0 */
    bool is_socket;
};

/* S_IRUSR, S_IWUSR or both, as the descriptor was opened. */
mode_t channel_access(pid_t tid, int fd);

void channel_add_holders(const struct waiter *waiter, const struct channel_end *end);
