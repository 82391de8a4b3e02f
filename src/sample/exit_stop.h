/*
 * Crashed processes, held in their exit until they have been read. The core file has been written
 * by then, the status is settled, and none of the job's code will run again.
 */
#pragma once

#include "sample/traced_threads.h"

#define EXIT_STOP_LIMIT (10 * SECOND) /* for which a process is held, whatever happens */

struct exit_stop {
    struct crashed_process crashed;
    duration since;
    bool complete; /* no more threads are expected */
    bool taken;    /* by the reader, who may use `crashed` until it sets `closed` */
    bool closed;
    bool released;
};
typedef VEC(struct exit_stop *) exit_stop_vec;

/* Deals with a TRACEE_EXITING stop. */
void exit_stop_note_exit(exit_stop_vec *exits, traced_threads *threads,
                         const struct tracee_stop *stop);

/* Completes, releases and frees the entries that are due. True if any is still held. */
bool exit_stop_update(exit_stop_vec *exits, traced_threads *threads);
