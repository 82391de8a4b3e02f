/*
 * Crashed processes, held in their exit until they have been read. The core file has been written
 * by then, the status is settled, and none of the job's code will run again.
 */
#pragma once

#include "sample/traced_threads.h"

#define MORGUE_LIMIT (10 * SECOND) /* for which a process is held, whatever happens */

struct morgue_case {
    struct death death;
    duration since;
    bool complete; /* no more threads are expected */
    bool taken;    /* by the reader, who may use `death` until it sets `closed` */
    bool closed;
    bool released;
};
typedef VEC(struct morgue_case *) morgue;

/* Deals with a TRACEE_EXITING stop. */
void morgue_note_exit(morgue *cases, roster *threads, const struct tracee_stop *stop);

/* Completes, releases and frees the cases that are due. True if any is still held. */
bool morgue_tend(morgue *cases, roster *threads);
