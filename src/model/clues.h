/* What helps to name the cause of a hang. No verdict rests on it, and only shown stacks have it. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/duration.h"
#include "base/names.h"
#include "base/vec.h"

struct process;
struct snapshot;

/* Of the TCP connections of a wait that lead out of the job, the one that was used last. */
struct peer {
    char *address;       /* "10.0.0.7:5432"; NULL if there is none, or its times were not read */
    duration silent_for; /* since data last came, or else since it was connected */
    duration sent_ago;   /* the same for data that went; the lesser of the two came last */
};

/* A wait for someone to type at a terminal. */
enum prompt {
    PROMPT_NONE,
    PROMPT_INPUT,    /* of any other kind, or the terminal's settings could not be read */
    PROMPT_PASSWORD, /* for a line that is not echoed */
};
extern const struct names prompt_names;

enum presence_of_file {
    FILE_UNKNOWN,
    FILE_ABSENT,
    FILE_PRESENT, /* who has it open could not be found out */
    FILE_UNUSED,  /* no process of this node that can be seen has it open or locked */
    FILE_IN_USE,
};
extern const struct names presence_of_file_names;

/* A path that a thread's turns look up, or try to create. */
struct polled_file {
    const char *path; /* in the catalog: as the program gives it; NULL if there is none */
    bool is_claimed;  /* they try to create it, as one takes a lock */
    enum presence_of_file presence;
    duration age; /* since it was last written, if it is there */
    pid_t user;   /* for FILE_IN_USE */
};

enum keeper_kind {
    KEEPER_OTHER,
    KEEPER_TIMER, /* it fires once, or could not be told from an interval */
    KEEPER_INTERVAL,
    KEEPER_SERVER,
    KEEPER_SOCKET,
    KEEPER_CHILD,
    KEEPER_WORKER, /* or a message port */
    KEEPER_STDIN,
    KEEPER_PIPE,
    KEEPER_WATCHER, /* of a file */
};
extern const struct names keeper_kind_names;

/* Something that keeps an event loop from ending. What is 0 or NULL is not known. */
struct keeper {
    enum keeper_kind kind;
    duration period;             /* of an interval, or a timer's delay */
    const char *function, *file; /* in the catalog: of their callback */
    unsigned line;
    unsigned port; /* on which a server listens, or to which a socket is connected */
    pid_t child;
};
typedef VEC(struct keeper) keeper_vec;

/* The threads that a fork left behind. */
struct left_threads {
    unsigned count;      /* 0 unless it has called no exec, and its parent still has such threads */
    const char *library; /* the file of most of them, if any but the program's; or NULL */
    bool is_awaited;     /* the process is inside that library, and has fewer threads of it */
};

/* Of the parent's threads that are older than the process, all but one. */
struct left_threads clues_left_threads(const struct snapshot *snapshot,
                                       const struct process *process);
