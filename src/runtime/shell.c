/* Shells. Of their signal handlers only a script's traps count, and only where a trap can run. */
#include <sys/syscall.h>

#include "base/alloc.h"
#include "base/text.h"
#include "runtime/command.h"

#define ALMQUIST_SHELLS "sh|ash|dash"

/* What each handles with no trap set. The first match counts. */
static const struct shell {
    const char *names;
    uint64_t own_signals;
} shells[] = {
    { "mksh|lksh", SIGNAL_BIT(SIGHUP) | SIGNAL_BIT(SIGALRM) | SIGNAL_BIT(SIGWINCH) | END_REQUESTS },
    { "zsh|zsh-*", SIGNAL_BIT(SIGHUP) | SIGNAL_BIT(SIGWINCH) },
    { "csh|bsd-csh|tcsh", SIGNAL_BIT(SIGALRM) },
    { "ksh|ksh93", SIGNAL_BIT(SIGWINCH) },
    { "bash|" ALMQUIST_SHELLS, 0 },
};

/* With a trap on EXIT, bash handles every signal that would end it. Its own table has the rest. */
static uint64_t read_bash_traps(const struct inspection *inspection)
{
    enum {
        LAST_SPECIAL = 1 /* SIG_DFL and SIG_IGN stand for themselves */
    };
    const struct mapping *program = maps_find_code(&inspection->target->maps, "bash");
    uint64_t table = program ? code_find_symbol(inspection->code, program, "trap_list") : 0;
    uint64_t commands[NSIG], traps = 0;

    if (!table || !memory_read(inspection->target->memory, table, commands, sizeof commands))
        return ALL_SIGNALS;
    for (int signal = 1; signal < NSIG; signal++)
        traps |= commands[signal] > LAST_SPECIAL ? SIGNAL_BIT(signal) : 0;
    return traps;
}

/* It is the only builtin to read byte by byte or from standard input. */
static bool is_read_builtin(const struct thread *thread)
{
    const struct call *call = &thread->sample.call;

    return (call->number == SYS_read && (call->args[0] == 0 || call->args[2] == 1)) ||
           stack_find_function(thread->stack, "read_builtin");
}

/* Whether it is known to wait for a command or its output, and so not in `wait` or `read`. */
static bool runs_command(const char *name, const struct thread *thread)
{
    bool is_bash = text_matches(name, "bash");

    if (thread->wait.kind == WAIT_PIPE_READ && thread->sample.call.number == SYS_read)
        return (is_bash || text_matches(name, ALMQUIST_SHELLS)) && !is_read_builtin(thread);
    if (thread->wait.kind != WAIT_CHILD || thread->sample.call.number != SYS_wait4)
        return false;
    if (!is_bash)
        return text_matches(name, ALMQUIST_SHELLS); /* their `wait` is in sigsuspend */
    return stack_find_function(thread->stack, "wait_for") && thread->stack->complete &&
           !stack_find_function(thread->stack, "wait_builtin");
}

/* The command was started last. The older children may be in the background. */
static void keep_newest_child(const struct inspection *inspection, struct wait *wait)
{
    const struct process *newest = NULL;

    VEC_EACH (holder, &wait->holders) {
        const struct process *child = snapshot_process(inspection->snapshot, holder->id);

        if (child && (!newest || child->sample.start_time >= newest->sample.start_time))
            newest = child;
    }
    if (newest) {
        wait->holders.count = 0;
        wait_add_holder(wait, (struct holder){ .kind = HOLDER_PROCESS, .id = newest->pid });
    }
}

static void classify_shell(const struct inspection *inspection, const char *name,
                           uint64_t own_signals)
{
    struct process *process = inspection->process;
    struct thread *thread = process->threads.items;
    struct wait *wait = &thread->wait;

    /* ksh93 and bash before 5.2 end `read -t` with an alarm, and ksh93 keeps its handler after. */
    bool may_read =
        wait->kind != WAIT_CHILD && (text_matches(name, "ksh|ksh93") ||
                                     (text_matches(name, "bash") && is_read_builtin(thread)));
    process->has_timer |= may_read && (process->caught_signals & SIGNAL_BIT(SIGALRM));

    process->caught_signals &= ~(own_signals | SIGNAL_BIT(SIGCHLD));
    if (process->caught_signals && text_matches(name, "bash"))
        process->caught_signals &= read_bash_traps(inspection);
    if (wait->kind == WAIT_CHILD && wait->reach != REACH_HOLDERS)
        snapshot_await_children(inspection->snapshot, inspection->process, wait);

    /* A trap runs only once the command has ended. */
    if (runs_command(name, thread)) {
        process->caught_signals = 0;
        if (wait->kind == WAIT_CHILD)
            keep_newest_child(inspection, wait);
    }
}

static void classify(const struct inspection *inspection)
{
    const char *name = command_name(inspection);

    ARRAY_EACH (shell, shells) {
        if (text_matches(name, shell->names)) {
            classify_shell(inspection, name, shell->own_signals);
            return;
        }
    }
}

const struct runtime shell_runtime = {
    .programs = "bash|ksh|ksh93|mksh|lksh|zsh|zsh-*|csh|bsd-csh|tcsh|" ALMQUIST_SHELLS
                "|" MULTICALL_PROGRAMS,
    .classify = classify,
};
