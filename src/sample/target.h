/* One process, opened for reading. Reading it can block for ever: only a worker may. */
#pragma once

#include <signal.h>

#include "model/report.h"
#include "sample/maps.h"
#include "sample/memory.h"

#define SIGNAL_BIT(signal) (UINT64_C(1) << ((signal)-1))
#define FATAL_FAULTS                                                                               \
    (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) |          \
     SIGNAL_BIT(SIGABRT))

/* Handlers for these say nothing of what a program waits for. glibc installs 32 and 33 itself. */
#define INCIDENTAL_SIGNALS                                                                         \
    (FATAL_FAULTS | SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSYS) | SIGNAL_BIT(SIGINT) |                \
     SIGNAL_BIT(SIGQUIT) | SIGNAL_BIT(SIGPIPE) | SIGNAL_BIT(SIGXCPU) | SIGNAL_BIT(SIGXFSZ) |       \
     SIGNAL_BIT(SIGWINCH) | SIGNAL_BIT(32) | SIGNAL_BIT(33))

struct target {
    struct process *process;
    pid_t tid; /* a live thread: a zombie leader's own /proc files are empty */
    int tasks, memory_fd, maps_fd;
    char *status; /* the contents of that file */

    /* After target_load(): */
    struct memory *memory;
    struct maps maps;
    char *program; /* the executable's path, or "" */
};

/* Does the part that needs the watcher's rights, and reads nothing that can block for long. */
bool target_open(struct target *target, struct process *process);
void target_load(struct target *target);
void target_close(struct target *target);

/* Its arguments, cut at a limit. */
void target_read_command(const struct target *target, string_vec *command);

/* Locks and wait calls hold ids of the process's own PID namespace. These give hangdog's, or 0. */
pid_t target_find_thread(const struct target *target, const struct process *process, pid_t inner);
pid_t target_inner_id(const struct target *target, pid_t id);
