/* Which processes have which files open or mapped. */
#pragma once

#include <sys/stat.h>

#include "job/job.h"
#include "os/tcp.h"
#include "os/unix_sockets.h"
#include "sample/sockopt.h"
#include "sample/target.h"
#include "sample/tcp.h"
#include "wait/holder_index.h"

/* For a key of the index. */
#define FILE_ID_FORMAT "%jx:%jx"
#define FILE_ID(id) (uintmax_t)(id).device, (uintmax_t)(id).inode

/* One descriptor or mapping of a file. */
struct handle {
    struct file_id id;
    pid_t pid;
    pid_t tid; /* for paths under /proc */
    int fd;    /* -1 for a mapping */
    bool outside;
};

/* A view into a table, valid until the next look-up. */
struct handles {
    const struct handle *items;
    size_t count;
};

/* Where the holders of a file must be looked for. */
enum file_scope {
    SCOPE_JOB,     /* only the job can have it, unless it has passed it on */
    SCOPE_MACHINE, /* processes outside the job may have it too */
    SCOPE_OUTSIDE, /* such processes are known to have it */
};

struct handle_table {
    bool has_job, has_outside;
    VEC(struct handle) handles; /* by id, then pid */
};

struct open_files {
    const struct snapshot *snapshot;
    const struct job *job;

    /* Searching the whole machine is slow, so it is done only to confirm a finding. */
    bool search_machine;
    bool wants_clues; /* see model/clues.h */

    /* As sockopt_timeout(), which only the watcher may call. */
    duration (*socket_timeout)(void *context, pid_t pid, int fd, enum socket_timeout which);
    void *context;

    /* Filled when first needed. */
    struct handle_table open_files, mapped_files;
    tcp_socket_vec tcp;
    uint64_t tcp_namespace; /* the network namespace of those sockets */
    struct tcp_totals tcp_totals;
    struct unix_sockets unix_sockets;
    struct holder_index index;
    void *locked_files; /* a tsearch tree, which filelock.c keeps */

    /* Filled with `open_files`. */
    struct holder_list unlisted; /* the job's processes that it lacks, for having too many */
    bool has_unreadable;         /* it may lack others, whose descriptors cannot be read */
    bool was_consulted;          /* for the wait that is being decoded */
};

void open_files_clear(struct open_files *files);

/* `named` says that the file can be reached by a path, and not only by inheritance. */
enum file_scope open_files_scope(const struct open_files *files, struct file_id id, bool named);

struct handles open_files_openers(struct open_files *files, struct file_id id,
                                  enum file_scope scope);
struct handles open_files_mappers(struct open_files *files, struct file_id id,
                                  enum file_scope scope);

/* What a descriptor is, without asking its file system, which may never answer. */
bool open_files_stat_fd(pid_t tid, int fd, struct file_id *id, struct statx *file);
