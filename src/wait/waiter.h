/* What the decoders in this folder share. Each fills in the wait of one family of calls. */
#pragma once

#include "wait/open_files.h"

/* Programs write "no timeout" as a very long one. */
#define ENDLESS_WAIT (366 * DAY)

struct waiter {
    struct open_files *files;
    const struct target *target;
    const struct thread *thread;
    const uint64_t *args; /* of the system call */
    struct wait *wait;    /* starts with the call's usual kind, its deadline and REACH_HOLDERS */
};

typedef void decoder(const struct waiter *waiter);

decoder futex_decode;
decoder semaphore_decode;
decoder child_decode_wait4, child_decode_waitid, child_decode_vfork;
decoder signal_decode_pause, signal_decode_suspend, signal_decode_wait;
decoder descriptor_decode_read, descriptor_decode_write, descriptor_decode_splice,
    descriptor_decode_open;
decoder poll_decode_array, poll_decode_sets, poll_decode_epoll;
decoder filelock_decode_flock, filelock_decode_fcntl;

/* Nothing is known of who could end the wait: it may be any process, in the job or not. */
void waiter_depend_on_anyone(const struct waiter *waiter);

/* Any thread of the waiter's own process could end it, and nobody else. */
void waiter_depend_on_own_process(const struct waiter *waiter);

/* Adds the holders one by one or, if they are many, as a set. The list must be complete. */
void waiter_add_holders(const struct waiter *waiter, struct holder_list *list);

/* Once the wait is decoded: adds those that may have its files, but were not asked. */
void waiter_add_unlisted(const struct waiter *waiter);

/* Says what the wait is on. With several objects, it lists the first few. */
void waiter_name_object(const struct waiter *waiter, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Adds the waiter's children as holders, and returns whether it has any. */
bool child_add_all(const struct waiter *waiter);

/* Adds those who could send one of these signals. */
void signal_add_senders(const struct waiter *waiter, uint64_t signals);

enum direction {
    DIRECTION_IN,
    DIRECTION_OUT,
    DIRECTION_EITHER, /* under poll, whose timeout is the only one that applies */
};

/* Adds those who could make `fd` ready, and returns the kind of a wait on it alone. */
enum wait_kind descriptor_add(const struct waiter *waiter, int fd, enum direction direction);
void socket_add(const struct waiter *waiter, int fd, struct file_id id, enum direction direction);

/* Sets the wait's prompt, if `fd`, which it is to read, is a terminal. */
void terminal_find_prompt(const struct waiter *waiter, int fd);

/* Whether anyone has locked the file. `taker` is then who did, or 0. */
bool filelock_is_listed(uint64_t inode, pid_t *taker);
