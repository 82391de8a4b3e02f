/*
 * A thread of the watcher's that traces the system calls of some threads of its jobs. It runs only
 * while there is something to follow. Its exit detaches them all, and wakes none.
 */
#pragma once

#include "follow/followed.h"
#include "sample/capture.h"

struct follower;

typedef VEC(struct follow_order) follow_order_vec;
typedef VEC(struct follow_log) follow_log_vec;

/* One for a process, which must block SIGCHLD and leave it unread. It starts nothing yet. */
struct follower *follower_new(void);

/* These replace the earlier orders of `owner`, which stands for one job. They are in order of tid.
 */
void follower_order(struct follower *follower, const void *owner, const follow_order_vec *orders);

/* Nothing more need be seen of this thread. */
void follower_dismiss(struct follower *follower, pid_t tid);

/* A log for each thread that is traced or may soon be. The caller frees each one's contacts. */
follow_log_vec follower_take_logs(struct follower *follower, const void *owner);

/* On return no thread is traced, until the next orders. */
void follower_let_go(struct follower *follower);

/* As capture_thread(). One that is traced needs no stop: its registers were seen as it fell asleep.
 */
enum stack_gap follower_capture(struct follower *follower, const struct process *process,
                                struct thread *thread, int memory_fd, enum capture_need need,
                                enum stop_policy policy, struct capture *capture);
