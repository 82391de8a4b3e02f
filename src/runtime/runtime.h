/*
 * What language runtimes and libraries mean by their waits. Several may apply to one process, as
 * with MPI under Python. Each corrects the picture in the model's own terms, so that the judge
 * need know none of them.
 */
#pragma once

#include "job/job.h"
#include "stack/unwind.h"

/* One process under examination. */
struct inspection {
    struct process *process;
    const struct target *target;
    struct code *code;
    const struct snapshot *snapshot;
    const struct job *job;
    unsigned runtimes; /* a bit for each one that applies */
};

/* Any hook but the first may be NULL. */
struct runtime {
    const char *name; /* for reports; NULL for one that does not define the process */
    bool (*recognise)(const struct inspection *inspection);

    /* Before any stack is taken: may set process->may_spin. */
    void (*survey)(const struct inspection *inspection);

    /* Just after a thread was unwound, while its registers are at hand. */
    void (*inspect)(const struct inspection *inspection, struct thread *thread,
                    const struct trace *trace);

    /* Next, if the stack is to be shown: adds the names and frames of the runtime's language. */
    void (*translate)(const struct inspection *inspection, struct thread *thread,
                      const struct trace *trace);

    /* Last: roles, deadlines and the phase. It runs again and again, and stacks may be missing. */
    void (*annotate)(const struct inspection *inspection);
};

extern const struct runtime native_runtime, shell_runtime, libraries_runtime, mono_runtime,
    jvm_runtime, cpython_runtime, node_runtime, go_runtime, mpi_runtime, mpirun_runtime;

/* These call the hooks of every runtime that applies. */
void runtime_survey(struct inspection *inspection);
void runtime_inspect(const struct inspection *inspection, struct thread *thread,
                     const struct trace *trace);
void runtime_translate(const struct inspection *inspection, struct thread *thread,
                       const struct trace *trace);
void runtime_annotate(const struct inspection *inspection);

/* For the runtimes' files. */

/* Whether the executable's file name matches (see text_matches). */
bool runtime_program_is(const struct inspection *inspection, const char *patterns);

/* The outermost frame that is not the system's, or NULL. */
const struct frame *runtime_root_frame(const struct stack *stack);

/* Whether it has frames in these files, and none elsewhere but in the system's. */
bool runtime_stays_within(const struct stack *stack, const char *files);

/* Whether one of these functions made the thread's present wait, directly or nearly so. */
bool runtime_is_called_from(const struct stack *stack, const char *functions);

/* Fills in a frame from its name in a perf map, which it may change. */
typedef void runtime_name_reader(char *name, struct frame *frame, struct catalog *catalog);

/*
 * Names compiled code from the perf map. Code in `precompiled` files, unless NULL, is managed too.
 */
void runtime_name_compiled(const struct inspection *inspection, struct thread *thread,
                           const struct trace *trace, runtime_name_reader *read_name,
                           const char *precompiled);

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

/* Makes `wait` one for any of the process's children. False, leaving it alone, if it has none. */
bool runtime_await_children(const struct inspection *inspection, struct wait *wait);
