/* What a look saw of one job on one node. Each look brings the same snapshot up to date. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <time.h>

#include "base/duration.h"
#include "base/names.h"
#include "base/vec.h"
#include "model/device.h"
#include "model/event.h"
#include "model/file_progress.h"
#include "model/history.h"
#include "model/input.h"
#include "model/note.h"
#include "model/own_exit.h"
#include "model/place.h"
#include "model/stack.h"
#include "model/task.h"
#include "model/wait.h"

enum thread_state {
    THREAD_UNKNOWN,
    THREAD_ACTIVE,
    THREAD_TICKING,
    THREAD_TIMED,
    THREAD_PARKED,
    THREAD_STOPPED,
    THREAD_ZOMBIE,
};
extern const struct names thread_state_names;

/* Whose a thread is, as its runtime's reader has found. Notes may say more: see noted.h. */
enum thread_role {
    ROLE_APPLICATION,
    ROLE_BYSTANDER, /* its deadline counts, but once it merely ticks, it does not */
    ROLE_SERVICE,   /* a runtime's or library's own: only real computing counts */
    ROLE_DELEGATE,  /* it keeps the application's timers or sockets: counted, but never blamed */
    ROLE_FINALIZER, /* a runtime's own, but in the application's code, so it counts in full */
};
extern const struct names thread_role_names;

/* Why a live thread has no stack. */
enum stack_gap {
    GAP_NONE,
    GAP_REFUSED, /* no permission */
    GAP_UNSAFE,  /* it runs, and --stop forbids the stop that its registers need */
    GAP_MOVED,   /* it ended or ran on while it was read */
    GAP_LOST,    /* the worker crashed or missed its deadline */
    GAP_FOREIGN, /* it is 32-bit, or in a 32-bit system call; its wait is not known either */
    GAP_KERNEL,  /* the kernel started it, and it has none */
};
extern const struct names stack_gap_names;

struct thread {
    pid_t tid;
    char name[NAME_SIZE];
    char runtime_name[NAME_SIZE]; /* what the program calls it, if that is known */
    bool is_daemon;               /* its runtime does not wait for it at exit */
    enum thread_state state;
    enum thread_role role;
    bool in_crash_handler;
    struct wait wait;
    const struct stack *stack; /* NULL if there is none; `gap` then says why, if one was wanted */
    enum stack_gap gap;
    const struct stack *calls;    /* its innermost managed frames, if they are cheap to read */
    VEC(struct variable) answers; /* see rules/questions.h */
    const char *errand;   /* in the catalog: what a followed turn did outside the job; or NULL */
    const char *callback; /* in the catalog: a function of the user's that it has held; or NULL */
    struct polled_file polled; /* of that errand */
    VEC(struct assignment) assignments;
    struct thread_sample sample;

    note_vec notes;
    struct wait noted_wait; /* WAIT_NONE unless they bear on its wait */
    struct thread_history history;
};

enum process_phase {
    PHASE_RUNNING,
    PHASE_MAIN_RETURNED, /* it waits for its other threads, or tidies up */
    PHASE_EXITING,       /* it has called exit() or the like */
};
extern const struct names process_phase_names;

#define NO_RANK (-1)

/* When a process such as timeout(1) will end its descendants. */
struct limit {
    duration due_at;      /* by duration_now(); 0 if it has none */
    duration after_quiet; /* it may also end them once the job has been quiet for so long; or 0 */
    bool is_detached;     /* what it will end is some other process of the job */
};

/* Whether the kernel has killed any process of the job for lack of memory. */
enum oom {
    OOM_UNKNOWN,
    OOM_NONE,
    OOM_IN_CGROUP,
};
extern const struct names oom_names;

/* A worker that died before its time. */
struct lost_child {
    bool exists;
    pid_t pid;  /* 0 if not known */
    int status; /* as wait(2) gives it; 0 if not known */
    enum oom oom;
};

/* A process that waits for some that are not its children. */
enum proxy_kind {
    PROXY_NONE,
    PROXY_LAUNCHER, /* srun or qrsh */
    PROXY_WRAPPER,  /* hangdog run */
};
extern const struct names proxy_kind_names;

struct process {
    pid_t pid, ppid;
    const char *host; /* in the catalog; NULL unless the snapshot is joined from several nodes' */
    pid_t local_pid;  /* its id there, if another node had taken that; or 0 */
    bool is_launched; /* it is neither the script nor its descendant, and the job lasts while it
                         runs */
    uint64_t step;    /* marks the parallel step that it is a task of; or 0 */
    VEC(uint64_t) connections; /* the marks of its TCP connections, if its job spans nodes */
    char name[NAME_SIZE];
    const char *runtime;         /* in the catalog: "mono", "native"; NULL until it is known */
    const char *language;        /* in the catalog: the runtime whose frames it has; or NULL */
    const char *program;         /* in the catalog: its file's name, or its applet's; or NULL */
    VEC(const char *) libraries; /* in the catalog: those of its files that rules ask about */
    bool gives_calls;            /* its threads may have `calls` */
    bool is_awaited;             /* by hangdog, a scheduler or a proxy */
    enum proxy_kind proxy;
    struct wait proxy_wait;
    const char *untranslated; /* in the catalog: why its stacks lack managed frames; or NULL */
    enum process_phase phase;
    int rank;                    /* in MPI_COMM_WORLD, or NO_RANK */
    int world_size;              /* 0 if not known */
    pid_t exiting_thread;        /* the one that carries out the exit, if any does */
    bool may_spin;               /* its running threads may be waiting all the same */
    uint64_t shared_memory_hash; /* a checksum of what its spinning threads poll, or 0 */
    uint64_t program_mark;       /* tells apart the programs that one runtime runs, or 0 */
    uint64_t caught_signals;     /* those whose handlers could run now; none of OWN_FAULTS */
    uint64_t reserved_signals;   /* of those, the ones that a runtime handles for itself */
    bool has_timer;              /* one whose time cannot be seen may signal it */
    struct own_exit exit;
    struct limit limit;
    struct lost_child lost_child;
    const char *ended_thread; /* in the catalog: the name of one of the program's that has ended */
    keeper_vec keepers;       /* if its script has run to its end, and only these keep it alive */
    bool is_forked;           /* it has called no exec: see clues_left_threads() */
    bool stopped_by_terminal; /* by SIGTTIN or SIGTTOU, so that SIGCONT would not help */
    bool has_hidden_child;    /* as of the latest DEPTH_CONFIRM */
    bool never_spins;         /* its runtimes are known, and none of them spins in a wait */
    bool has_busy_waits;      /* a library of it may wait as a loop around sched_yield does */
    bool has_unread_tasks;    /* a runtime's list of tasks or timers could not be read */
    struct device_use devices;
    communicator_vec communicators;
    task_vec tasks;
    timer_vec timers; /* by the task that they wake */
    struct process_input input;
    struct process_sample sample;
    note_vec notes;
    duration noted_limit_at; /* by duration_now(): the first of its threads' limits; or 0 */
    struct process_history history;
    VEC(struct thread) threads; /* by tid */
};

/* How much a look reads. Each reads what the one before does, but for DEPTH_SPINS. */
enum depth {
    DEPTH_NONE,     /* no look has been made, or none is to be */
    DEPTH_COUNTERS, /* no worker: counters, and what each call's number and arguments say */
    DEPTH_SPINS,    /* DEPTH_SURVEY, only to follow spinning threads: no finding is confirmed */
    DEPTH_ROUTINE,  /* the waits of threads that have just come to rest, and the holders of locks */
    DEPTH_SURVEY,   /* every wait, and the stacks that runtimes go by */
    DEPTH_FRAMES,   /* and the frames of threads and tasks, to tell which are the user's; no stop */
    DEPTH_STACKS,   /* every thread's wait and stack, to be shown */
    DEPTH_CONFIRM,  /* the same, and a search for processes outside the job that could end a wait */
};

#define MAX_NODES 65536 /* of one job's list, beyond which they are not named */

/* NULL: not known, or not under a scheduler. */
struct job_identity {
    char *scheduler, *id, *task, *user;
    char *name, *queue, *account;
    int cpus, gpus, nodes; /* of the whole job; 0: not known */
    char *node_list;       /* "node[2-3]", if there are several */
    char *script;          /* as submitted: the scheduler runs a copy with another name */
    char *output;          /* Grid Engine's path for its standard output: a file, or a directory */

    /* Slurm's id for an array task. `id` and `task` are then only what its environment claims. */
    char *own_id;
    char *leader_id;     /* if it is a component of a heterogeneous job: the first one's id */
    bool is_scriptless;  /* it is one parallel step, and ends with that */
    bool is_interactive; /* its scheduler says that it is no batch job */
    string_vec command;
};

/* Whether a job that waits for ever has thereby gone wrong. */
enum job_purpose {
    PURPOSE_TO_END,  /* it is a batch job, or the user pointed at it */
    PURPOSE_NAMED,   /* not known, but the user asked for programs of its name */
    PURPOSE_UNKNOWN, /* it may be a server or an interactive program */
};

/* Where a job's end is decided, and what limits this look at it. */
struct job_scope {
    pid_t root; /* the command: the job has ended when it has */
    enum job_purpose purpose;
    duration horizon; /* how long a mere clock keeps a way out open; 0: the default */
    bool proof_waits; /* even a certain hang is reported only once it has lasted the patience */
    bool script_elsewhere; /* this node has only steps of it */
    bool has_guests;       /* someone has logged in to it, and their processes are not watched */
    bool brief;            /* it is watched for a few seconds only, with a patience to match */

    bool has_all_nodes;  /* the snapshot is joined from those of every node of the job */
    const char *unheard; /* in the catalog: which nodes have not answered, or not lately; or NULL */
    duration spread;     /* between the first and the last of the nodes' looks */

    /* What the job's environment asks, for whoever acts on the snapshot. */
    bool opts_out;
    duration own_patience;
};

struct snapshot {
    char *version, *host;
    struct timespec time;
    enum depth depth; /* DEPTH_NONE in a report from a file, which lacks what the judge reads */
    struct job_identity job;
    struct job_scope scope;
    struct job_history history;
    struct file_progress files;
    struct event event;
    VEC(struct process) processes; /* by pid */
    bool lost_process;             /* one has ended since the previous look */
    bool is_for_others;            /* in a copy that is being written: it quotes no private line */
    device_vec reported_devices; /* only of a report that was read or redacted: see job_devices.h */
    string_vec warnings;
    string_vec census;       /* see snapshot_is_census() */
    struct catalog *catalog; /* owns the stacks */
};

/* Visits every thread. `break` moves on to the next process. */
#define THREAD_EACH(process, thread, snapshot)                                                     \
    VEC_EACH (process, &(snapshot)->processes)                                                     \
        VEC_EACH (thread, &(process)->threads)

void snapshot_init(struct snapshot *snapshot);
void snapshot_clear(struct snapshot *snapshot);
void process_clear(struct process *process);

/* Adds a warning, unless the snapshot has the same one. */
void snapshot_warn(struct snapshot *snapshot, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Such a snapshot is of no job. It lists the ids of all that have a process on its node. */
bool snapshot_is_census(const struct snapshot *snapshot);

/* For one that has only some ranks of an MPI job: a name that the others' share. Or else NULL. */
char *snapshot_name_mpi_job(const struct snapshot *snapshot);

/* Whether the job is more than what one node has under one id. */
bool job_identity_has_parts(const struct job_identity *job);

/* A copy without the command. */
struct job_identity job_identity_copy_names(const struct job_identity *job);
/* A user whose name could not be learnt is given by number. */
bool job_identity_has_user_name(const struct job_identity *job);

void job_identity_clear(struct job_identity *job);

/* Puts processes and threads in the order that the look-ups below need. */
void snapshot_sort(struct snapshot *snapshot);

/* Each gives NULL if there is none. `owner`, unless NULL, receives the thread's process. */
struct process *snapshot_process(const struct snapshot *snapshot, pid_t pid);
struct thread *snapshot_thread(const struct snapshot *snapshot, pid_t tid, struct process **owner);
struct thread *process_thread(const struct process *process, pid_t tid);
const struct task *process_task(const struct process *process, uint64_t id);

/* The task that is at the place; NULL if a thread is. */
const struct task *snapshot_task_at(const struct snapshot *snapshot, const struct place *place);

/* The stack of that task or thread, or NULL. */
const struct stack *snapshot_stack_at(const struct snapshot *snapshot, const struct place *place);

/* Makes `wait` one for any of the process's children. False, leaving it alone, if it has none. */
bool snapshot_await_children(const struct snapshot *snapshot, const struct process *process,
                             struct wait *wait);

/* Whether the task sleeps, or a timer will wake it. */
bool task_is_timed(const struct process *process, const struct task *task);

/* What its program calls it, or else the kernel. */
const char *thread_name(const struct thread *thread);

/* Whether the kernel would show that user all that the snapshot holds of the process. */
bool process_is_readable_by(const struct process *process, uid_t user);

/* Whether the kernel has refused to say what some live thread does. */
bool snapshot_has_refused_thread(const struct snapshot *snapshot);

/* Whether it has yet to exit. */
bool thread_is_live(const struct thread *thread);

/* Whether it is known to sleep in the kernel, so that its `call` has a position. */
bool thread_is_asleep(const struct thread *thread);
