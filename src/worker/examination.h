/* What a worker is told, so that it can read some of a job's processes, and what it may say back.
 */
#pragma once

#include "job/job.h"
#include "rules/rule.h"
#include "sample/capture.h"
#include "sample/crashed.h"
#include "sample/target.h"
#include "worker/plan.h"
#include "worker/wire.h"

struct examination {
    struct snapshot *snapshot;
    const struct job *job;
    duration pass; /* when the pass began, of which this is one batch */
    struct plan plan;
    rule_vec rules; /* so that it reads what they ask about */
    enum stop_policy stop;
    struct tracer *tracer; /* in the watcher only */
    struct follower *follower;
    const struct crashed_process *crashed; /* unless NULL, the one target is held in its exit */
    pid_t exit_of;                         /* see struct read_settings */
    bool lines, locals, only_own_lines;
    const char *debuginfod;
    bool wants_command;         /* the root's arguments are not yet known */
    bool avoid_files;           /* an earlier worker is still blocked on one, or crashed on one */
    VEC(struct target) targets; /* all with the same credentials */
};

/* From the worker. Each but the last is followed by a target's pid. */
enum message {
    MESSAGE_THREAD,  /* a tid and that thread */
    MESSAGE_PROCESS, /* that process */
    MESSAGE_COMMAND, /* its arguments */
    MESSAGE_CAPTURE, /* a tid and an enum capture_need: answered by examination_wire_capture() */
    MESSAGE_SOCKET,  /* a descriptor and an option: answered by a bool */
    MESSAGE_DONE,
};

/*
 * The job's other processes may be another user's. Of those it writes only what is IN_ROSTER:
 * ids, names, states and ranks, but no stack, wait, register or argument.
 */
void examination_write(struct wire *wire, struct examination *examination);

/* The rest, which is all that a worker needs that has had an earlier batch of the pass. */
void examination_wire_targets(struct wire *wire, struct examination *examination);

/* Initializes all three. The snapshot shares the wire's catalog.
 */
void examination_read(struct wire *wire, struct examination *examination, struct job *job,
                      struct snapshot *snapshot);

/* The result of capture_thread(), with the thread's new sample. Returns the gap. */
enum stack_gap examination_wire_capture(struct wire *wire, enum stack_gap gap,
                                        struct thread *thread, struct capture *capture);
