/* The common mistakes that can be told from how a hang's waits fit together. */
#pragma once

#include "judge/subject.h"

enum shape {
    SHAPE_OTHER,

    SHAPE_LOCK_TAKEN_TWICE,
    SHAPE_LOCK_NOT_RELEASED, /* its owner is not known */
    SHAPE_LOCKS_CROSSED,     /* nor are these locks' */
    SHAPE_FILE_LOCKED_TWICE,
    SHAPE_IDLE_LOCK_HOLDER,
    SHAPE_OUTSIDE_LOCK_HOLDER,
    SHAPE_WAITS_HOLDING_LOCK,
    SHAPE_JOIN_CYCLE,
    SHAPE_INTERPRETER_LOCK,
    SHAPE_INITIALISERS,
    SHAPE_FORKED_LOCK,
    SHAPE_OWNER_EXITED,

    SHAPE_OUTPUT_UNREAD,
    SHAPE_QUEUE_UNDRAINED,
    SHAPE_QUEUE_UNENDED,
    SHAPE_BOTH_WRITE,
    SHAPE_WRITES_TO_ITSELF,
    SHAPE_READS_FROM_ITSELF,
    SHAPE_INPUT_NOT_CLOSED,
    SHAPE_BOTH_READ,
    SHAPE_STRAY_WRITER,
    SHAPE_FIFO_UNOPENED,
    SHAPE_NO_INPUT,
    SHAPE_NO_CLIENT,
    SHAPE_AWAITS_FUTURE,
    SHAPE_ENDLESS_SLEEP,
    SHAPE_EXIT_HANDLER,

    SHAPE_RANK_GONE,
    SHAPE_RANK_FINISHED,
    SHAPE_RANKS_NOT_JOINED,
    SHAPE_RANKS_RECEIVE,
    SHAPE_RANKS_SEND,
    SHAPE_RANKS_MISMATCH,
    SHAPE_RANKS_BEHIND_GPU, /* their lines only await collectives that were launched earlier */

    SHAPE_COUNT,
};

enum shape shape_of(const struct wait_graph *graph, const struct cause *cause,
                    const struct subject *subject);
