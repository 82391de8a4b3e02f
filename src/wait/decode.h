/* What a blocked thread waits for: from its system call and memory first, from names second. */
#pragma once

#include "wait/open_files.h"

/* Only what the call's number and arguments say. It leaves open who could end the wait. */
void decode_outline(struct thread *thread);

/* Whether it is 32-bit, or in a 32-bit call. It reads the job's memory: for workers only. */
bool decode_is_foreign(const struct target *target, const struct thread *thread);

/* The whole of thread->wait. It reads the job's memory, so only a worker may call it. */
void decode_wait(struct open_files *files, const struct target *target, struct thread *thread);

/* How many listening TCP sockets its process has. */
unsigned socket_count_listeners(struct open_files *files, pid_t tid);

/* On which that TCP socket listens, or to which it is connected; or 0. */
unsigned socket_find_port(struct open_files *files, pid_t tid, int fd);

/* Whether its process has a TCP connection whose other end is not the job's, or may have one. */
bool socket_has_outside_peer(struct open_files *files, pid_t tid);
