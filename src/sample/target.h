/* One process, opened for reading. Reading it can block for ever: only a worker may. */
#pragma once

#include "model/report.h"
#include "model/signals.h"
#include "sample/maps.h"
#include "sample/memory.h"

struct target {
    struct process *process;
    pid_t tid; /* a live thread: a zombie leader's own /proc files are empty */
    int tasks, memory_fd, maps_fd;
    char *status; /* the contents of that file */

    /* After target_load(): */
    struct memory *memory;
    struct maps maps;
    char *program;  /* the executable's path, or "" */
    bool is_pinned; /* `memory` has a thread's frames as of one instant, whatever it did since */
};

/* Does the part that needs the watcher's rights, and reads nothing that can block for long. */
bool target_open(struct target *target, struct process *process);
void target_load(struct target *target);
void target_close(struct target *target);

/* A file by its absolute path there, or -1. The job chose that, so no FIFO or device is opened. */
int target_open_file(const struct target *target, const char *path);

#define TARGET_WHOLE_COMMAND 65536 /* bytes; Java's arguments follow its class path */

/* Its arguments, cut at `limit` bytes. */
void target_read_command(const struct target *target, size_t limit, string_vec *command);

/* Whether the thread has a child that /proc does not show, as under hidepid. */
bool target_has_hidden_child(pid_t pid, pid_t tid);

/* Locks and wait calls hold ids of the process's own PID namespace. These give hangdog's, or 0. */
pid_t target_find_thread(const struct target *target, const struct process *process, pid_t inner);
pid_t target_inner_id(const struct target *target, pid_t id);

/* How many PID namespaces its own is below hangdog's. */
size_t target_namespace_depth(const struct target *target);
