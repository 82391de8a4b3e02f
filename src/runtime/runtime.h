/*
 * What language runtimes and libraries mean by their waits. Several may apply to one process, as
 * with MPI under Python. Each states its knowledge in the model's terms, so that the judge needs to
 * know none of them. To add one, define its `struct runtime` and list that in table.c.
 */
#pragma once

#include "job/job.h"
#include "rules/rule.h"
#include "stack/unwind.h"
#include "wait/open_files.h"

/* One process that a worker is reading. */
struct inspection {
    struct process *process;
    const struct target *target;
    struct code *code;
    const struct snapshot *snapshot;
    const struct job *job;
    const rule_vec *rules;
    struct open_files *files;
    bool is_shown; /* its runtime's frames are read, so its tasks need theirs too */
    bool wants_source, wants_locals; /* in the frames of stacks that people will see */
    void *state;                     /* in a hook: that runtime's own */
    struct open_runtimes *opened;    /* private to runtime.c */
};

/* What a runtime has copied of a thread, before that can move on. */
enum pin {
    PIN_NOTHING,
    PIN_PART,   /* what its frames need beside its stack */
    PIN_FRAMES, /* all of them: its stack does not tell them */
};

#define NOT_EXITING (-2)

struct unwritten;

/* Any member may be left out. The hooks run in this order. */
struct runtime {
    const char *name; /* a label for reports; NULL for one that does not define the process */
    const char *programs, *libraries; /* patterns of file names: if any are given, one must match */
    const char *functions;     /* patterns of those that wait for a caller: see frame.in_runtime */
    uint64_t reserved_signals; /* it handles these for its own purposes */
    bool spins;                /* some of its waits use the CPU */
    bool has_busy_waits;       /* the same, but only perf is to look for them: see may_yield */
    bool allows_32_bit;        /* it assumes nothing about the layout of the process's memory */
    size_t state_size;         /* of inspection.state, which is zeroed before `open` */

    /* False if it does not apply after all. It may set process->may_spin: no stack is taken yet. */
    bool (*open)(const struct inspection *inspection);

    /* Changes when the thread's interpreted code moves on. 0 if it runs none, or that is unknown.
     */
    uint64_t (*mark)(const struct inspection *inspection, const struct thread *thread);

    /* Corrects the wait of a thread that was just unwound: lock owners, spins, crash handlers. */
    void (*wait)(const struct inspection *inspection, struct thread *thread,
                 const struct trace *trace);

    /*
     * Adds its language's frames to a stack that is to be shown. Those of its standard library and
     * of installed packages get `in_runtime`, unless their paths tell (see frame_is_own).
     */
    void (*frames)(const struct inspection *inspection, struct thread *thread,
                   const struct trace *trace);

    /*
     * For the sampler, within microseconds: reads all that `frames` would from outside the stack
     * and that changes as the thread runs. The cache keeps it. After PIN_FRAMES, `frames` must do
     * with an empty trace.
     */
    enum pin (*pin)(const struct inspection *inspection, const struct thread *thread);

    /* For the sampler: corrects the kind of a thread's wait as `classify` would, by its whole
     * stack. */
    void (*name_wait)(const struct inspection *inspection, struct thread *thread);

    /* Whether native frames in this file are `in_runtime`, so that no source line is sought. */
    bool (*owns)(const struct inspection *inspection, const struct module *module);

    /* Appends to the process's tasks and timers. False if any of them could not be read. */
    bool (*tasks)(const struct inspection *inspection);

    /* Sets names, roles, owners, deadlines and the phase. Stacks may be missing, or from an earlier
     * look. */
    void (*classify)(const struct inspection *inspection);

    /* A thread's `calls`: see runtime_keep_calls(). NULL if it has none, or they cannot be read. */
    const struct stack *(*calls)(const struct inspection *inspection, const struct thread *thread);

    /* A variable that a rule asks about. See struct variable_reader. */
    char *(*variable)(const struct inspection *inspection, const struct thread *thread,
                      const char *name);

    /* Reads why a wait will not end, at the threads that their notes point to. */
    void (*origins)(const struct inspection *inspection);

    /* Names the work that its threads are in, where stacks are shown: see assignment.h. */
    void (*assignments)(const struct inspection *inspection);

    /*
     * The rest are for a process that is about to be finished. This gives the status with which the
     * thread is ending it, NO_EXIT_STATUS, or NOT_EXITING. The first other answer stands.
     */
    int (*exit_status)(const struct inspection *inspection, const struct thread *thread,
                       const struct trace *trace);

    /* Whether the program is known to have failed. It is asked if the status is not known. */
    bool (*has_failed)(const struct inspection *inspection);

    /* Tells of its buffers of output: see unwritten.h. */
    void (*buffers)(const struct inspection *inspection, struct unwritten *unwritten);

    /* Frees what the state points to. It is called only if the runtime applies. */
    void (*close)(void *state);
};

/* Ends with NULL. Later rows correct earlier ones, and the last with a name labels the process. */
extern const struct runtime *const runtime_table[];

/* These call the hooks of every runtime that applies. */
void runtime_open(struct inspection *inspection);
void runtime_read_wait(const struct inspection *inspection, struct thread *thread,
                       const struct trace *trace);
void runtime_add_frames(const struct inspection *inspection, struct thread *thread,
                        const struct trace *trace);
void runtime_classify(const struct inspection *inspection); /* also reads tasks and timers */
void runtime_read_assignments(const struct inspection *inspection);
int runtime_read_exit_status(const struct inspection *inspection, const struct thread *thread,
                             const struct trace *trace);
bool runtime_has_failed(const struct inspection *inspection);
const char *runtime_find_unwritten(const struct inspection *inspection);
void runtime_close(struct inspection *inspection);

/* For the sampler, which reads one thread at a time. The last runs only the `classify` hooks. */
enum pin runtime_pin(const struct inspection *inspection, const struct thread *thread);
enum wait_kind runtime_name_wait(const struct inspection *inspection, struct thread *thread);
void runtime_name_threads(const struct inspection *inspection);

/* The stack, which may be NULL, with `in_runtime` set. The result belongs to the catalog. */
const struct stack *runtime_mark_frames(const struct inspection *inspection,
                                        const struct stack *stack);

/* For the runtimes' files. */

/* Whether the executable's file name matches (see text_matches). */
bool runtime_program_is(const struct inspection *inspection, const char *patterns);

/* Managed frames, innermost first. Only a language's own means of waiting are `in_runtime`. */
const struct stack *runtime_keep_calls(const struct inspection *inspection, struct frame *calls,
                                       size_t count, const char *waiting_files);

/* The function of one step, or NULL; and the innermost step in one of these, or their count. */
const char *runtime_name_step(const struct inspection *inspection, const struct trace *trace,
                              size_t step);
size_t runtime_find_step(const struct inspection *inspection, const struct trace *trace,
                         const char *functions);

/* Whether one of these functions made the thread's present wait, directly or nearly so. */
bool runtime_is_called_from(const struct stack *stack, const char *functions);

/* Makes the thread's wait a sleep if it is timed and inside one of these functions. */
void runtime_recognise_sleep(struct thread *thread, const char *functions);

void runtime_set_exiting(struct process *process, enum process_phase phase,
                         const struct thread *by);

/* Marks the process's native threads that no managed thread is calling into as bystanders. */
void runtime_mark_bystanders(struct process *process,
                             bool (*is_managed)(const struct stack *stack));

/* A loop that only tries again and again, and so is a wait however much CPU it takes. */
struct spin {
    enum wait_kind kind;
    const char *call;           /* its name for people, or NULL */
    uint64_t mark;              /* anything that would differ if the thread had left the loop */
    const struct frame *caller; /* the innermost frame that stays the same, or NULL */
};

/* Makes that the thread's wait. Any thread of its process could end it. */
void runtime_declare_spin(const struct inspection *inspection, struct thread *thread,
                          struct spin spin);

/* Adds where a frame is, in the code and on the stack, to a mark. */
uint64_t runtime_mark_step(uint64_t mark, const struct step *step);

/* Whether it has called no exec since its fork. It is asked only where stacks are shown. */
bool runtime_is_forked(const struct inspection *inspection);

/* A mark of the variables of that frame and its nearest callers, wherever in its code it is. */
uint64_t runtime_mark_variables(const struct inspection *inspection, const struct trace *trace,
                                size_t frame);

/* The `mark` of the first runtime that has one for the thread, or 0. */
uint64_t runtime_mark_interpreter(const struct inspection *inspection, const struct thread *thread);

/* Where that frame's call returns to, or 0: a breakpoint on a guess might never be reached. */
uint64_t runtime_return_address(const struct trace *trace, size_t caller);

/*
 * Whether an alarm would kill the process, and its parent might then go on. The kernel does not
 * show whether one is set, so the second function takes one for a timeout that cannot be read.
 */
bool runtime_alarm_would_kill(const struct inspection *inspection);
void runtime_allow_for_alarm(struct process *process);
