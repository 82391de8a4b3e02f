/* The places where libraries wait, on the user's behalf or their own. */
#pragma once

#include "model/snapshot.h"

/* The oldest and newest releases that were read. Only a version's first two numbers count. */
struct release_range {
    const char *runtime; /* its name in runtime/table.c */
    const char *source;  /* what the runtime's reader takes the version from; NULL for its own */
    struct release {
        unsigned major, minor;
    } first, last;
};

enum chore_kind {
    CHORE_IDLE,     /* it waits to be given work, or only tidies up */
    CHORE_LISTENS,  /* the same, on a socket that only the job knows of */
    CHORE_COLLECTS, /* it waits for the workers, to pass on what they send */
    CHORE_LAUNCHES, /* it stands for a process that only waits for its children */
    CHORE_AWAITS,   /* it is the user's thread, and waits for a result */
};

enum chore_pace {
    PACE_RESTS,    /* any timeout on its wait is the user's, and counts */
    PACE_RETRIES,  /* after a timeout it only waits again */
    PACE_POLLS,    /* the same, so often or with so many calls that it looks like work */
    PACE_GIVES_UP, /* its timeout ends it, by an error or an exit, and so is a limit */
};

/* Whose death it looks for at each turn, and then acts on. */
enum chore_check {
    CHECKS_NOBODY,
    CHECKS_CHILDREN,
    CHECKS_PARENT,
};

/*
 * A thread is at a chore if `function` in `file` is on its stack, and all the calls inside that are
 * in the same file, in `through`, or the runtime's own means of waiting. Names are patterns (see
 * text_matches), without classes. Any after `file` may be left out.
 */
struct chore {
    const struct release_range *library;
    enum chore_kind kind;
    enum chore_pace pace;
    const char *function, *file;
    const char *callee; /* what `function` calls; "-" stands for native code */
    const char *through;
    const char *under;      /* a caller that it must have */
    const char *native;     /* if it is caught running, a native function that it must be in */
    const char *socket;     /* for CHORE_LISTENS: the names that the library makes up */
    const char *only_if;    /* equations between spaces, of values, numbers and 'words' */
    const char *unless_set; /* variables, between spaces, that give it a timeout or outside peers */
    const char *unless_used;  /* names by which the user's code does the same */
    const char *unless_under; /* callers that do the same */
    enum chore_check checks;
    enum reach reach; /* who else can make it release or restart the work */
    bool spans_ranks; /* what it waits for comes from other ranks */
};

/* Ends with a row that has no library. The first that fits applies. */
extern const struct chore housekeeping_table[];
