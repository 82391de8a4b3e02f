/* The kernel's counts of the data that has gone through each TCP connection. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/duration.h"
#include "base/vec.h"

struct tcp_total {
    uint64_t inode;
    uint64_t bytes;                  /* that the socket's users have sent and received */
    duration received_ago, sent_ago; /* data, or else since it was connected */
};

/* Of hangdog's own network namespace. It is read when first needed; all zeroes is unread. */
struct tcp_totals {
    VEC(struct tcp_total) connections; /* by inode */
    bool is_read;
};

/* All zeroes if it is not listed. */
struct tcp_total tcp_totals_find(struct tcp_totals *totals, uint64_t inode);

void tcp_totals_clear(struct tcp_totals *totals);
