/* The descriptors that a call of poll, select or epoll_wait is about. */
#pragma once

#include "base/vec.h"
#include "sample/memory.h"

struct polled {
    VEC(int) fds; /* in place of an epoll set, its members; -1 for one that has lost its number */
    int terminal; /* the last of them that is a terminal and is to be read; or -1 */
    bool has_set; /* an epoll set, to which another thread may add */
    bool is_partial; /* there are too many, or they could not be read */
};

/* Each takes the call's arguments. The caller frees `fds`. */
typedef struct polled polled_lister(pid_t tid, struct memory *memory, const uint64_t *args);
polled_lister polled_list_array, polled_list_sets, polled_list_epoll;
