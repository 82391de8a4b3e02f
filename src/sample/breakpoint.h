/*
 * Whether a call ever returns, by a hardware breakpoint on its return address. The breakpoint only
 * counts, so the thread gets no stop and no signal.
 */
#pragma once

#include "model/snapshot.h"

struct breakpoint {
    pid_t tid;
    uint64_t start_time, address;
    int fd;
};

/* Those of one job. All zeroes is none. */
struct breakpoints {
    VEC(struct breakpoint) set;
    bool is_tested, works; /* on this machine, for this process */
};

/*
 * Once in each look: notes in each thread's sample what its breakpoint has seen, and leaves one on
 * the return address of each wait that has one, where the kernel allows that.
 */
void breakpoints_update(struct breakpoints *breakpoints, struct snapshot *snapshot);

void breakpoints_clear(struct breakpoints *breakpoints);
