#include "rules/match.h"

#include "base/text.h"

#define NATIVE_CALLEE "-"

/* A key that is not given holds. */
static bool holds(const struct rule *rule, enum rule_key key, const char *fact)
{
    return !rule->keys[key] || text_matches(fact, rule->keys[key]);
}

static bool holds_switch(const struct rule *rule, enum rule_key key, bool fact)
{
    return holds(rule, key, fact ? "yes" : "no");
}

static bool has_library(const struct process *process, const char *patterns)
{
    VEC_EACH (name, &process->libraries) {
        if (text_matches(*name, patterns))
            return true;
    }
    return false;
}

static bool has_task(const struct process *process, const char *calls)
{
    VEC_EACH (task, &process->tasks) {
        if (text_matches(task->wait.call, calls))
            return true;
    }
    return false;
}

static bool has_function(const struct stack *stack, size_t from, const char *functions)
{
    for (size_t i = from; stack && i < stack->count; i++) {
        if (text_matches(stack->frames[i].function, functions))
            return true;
    }
    return false;
}

static bool match_function(const struct thread *thread, const char *functions)
{
    return has_function(thread->calls, 0, functions) || has_function(thread->stack, 0, functions);
}

bool match_under(const struct process *process, const struct thread *thread, const char *functions)
{
    bool is_loop = functions && thread->wait.kind == WAIT_POLL;

    for (size_t i = 0; is_loop && i < process->tasks.count; i++) {
        if (has_function(process->tasks.items[i].stack, 0, functions))
            return true;
    }
    return match_function(thread, functions);
}

static bool has_thread_in(const struct process *process, const char *functions)
{
    VEC_EACH (thread, &process->threads) {
        if (match_function(thread, functions))
            return true;
    }
    return false;
}

bool match_process(const struct rule *rule, const struct process *process)
{
    char *const *keys = rule->keys;

    return (holds(rule, KEY_RUNTIME, process->runtime) ||
            holds(rule, KEY_RUNTIME, process->language)) &&
           holds(rule, KEY_PROGRAM, process->program) &&
           holds(rule, KEY_PROXY, proxy_kind_names.items[process->proxy]) &&
           (!keys[KEY_LIBRARY] || has_library(process, keys[KEY_LIBRARY])) &&
           (!keys[KEY_TASK] || has_task(process, keys[KEY_TASK])) &&
           (!keys[KEY_BESIDE] || has_thread_in(process, keys[KEY_BESIDE]));
}

/* A native frame is in its source file, if that is known, and in its module. */
static bool is_in(const struct frame *frame, const char *files)
{
    return text_matches(frame->file, files) ||
           (frame->module && text_matches(frame->module->path, files));
}

/* Whatever the function has called must be of its own file, or a means of waiting. */
static bool is_at(const struct rule *rule, const struct stack *stack, bool takes_managed)
{
    const char *files = rule->keys[KEY_FILE];

    for (size_t i = 0; stack && i < stack->count; i++) {
        const struct frame *frame = &stack->frames[i];

        /* A name is far cheaper to match than a path. */
        if ((takes_managed || frame->kind != FRAME_MANAGED) &&
            holds(rule, KEY_FUNCTION, frame->function) &&
            holds(rule, KEY_CALLEE, i > 0 ? frame[-1].function : NATIVE_CALLEE) &&
            (!files || is_in(frame, files)))
            return !rule->keys[KEY_UNDER] || has_function(stack, i, rule->keys[KEY_UNDER]);
        if (files && !frame->in_runtime && !frame_is_system(frame) && !is_in(frame, files) &&
            !is_in(frame, rule->keys[KEY_THROUGH]))
            return false;
    }
    return false;
}

/* A wait for a file system, or for an interpreter's own lock, is none of the library's. */
static bool is_held_up(const struct thread *thread)
{
    return thread->sample.in_filesystem ||
           (thread->wait.is_managed && wait_is_for_lock(&thread->wait));
}

static bool starts_in(const struct stack *stack, const char *modules)
{
    const struct frame *root = stack_find_root(stack);

    return root && text_matches(frame_module_name(root), modules);
}

/* Where a runtime gives `calls`, they are fresher than the managed frames of the stack. */
static bool match_frames(const struct rule *rule, const struct thread *thread)
{
    char *const *keys = rule->keys;
    const struct stack *stack = thread->stack;

    if ((keys[KEY_FUNCTION] || keys[KEY_FILE]) &&
        (is_held_up(thread) ||
         !(is_at(rule, thread->calls, true) || is_at(rule, stack, !thread->calls))))
        return false;
    return (!keys[KEY_IF_RUNNING] || thread_is_asleep(thread) ||
            stack_find_function(stack, keys[KEY_IF_RUNNING])) &&
           (!keys[KEY_MODULE] || stack_find_module(stack, keys[KEY_MODULE])) &&
           (!keys[KEY_STARTED_IN] || starts_in(stack, keys[KEY_STARTED_IN])) &&
           (!keys[KEY_ONLY_IN] || stack_stays_within(stack, keys[KEY_ONLY_IN]));
}

bool match_lacks_frames(const struct rule *rule, const struct process *process,
                        const struct thread *thread)
{
    char *const *keys = rule->keys;

    if (!thread->stack && (keys[KEY_STARTED_IN] || keys[KEY_ONLY_IN] || keys[KEY_MODULE]))
        return true;

    /* A runtime's list of threads may change while it is read. */
    return (keys[KEY_FUNCTION] || keys[KEY_FILE]) && !thread->calls &&
           (!thread->stack ||
            (process->gives_calls && stack_find_kind(thread->stack, FRAME_MANAGED)));
}

/* The JVM's launcher, for one, runs the program in a second thread and joins that. */
static bool is_joined_by_main(const struct process *process, const struct thread *thread)
{
    const struct thread *first = process_thread(process, process->pid);

    return first && first->wait.kind == WAIT_JOIN && first->wait.holders.count == 1 &&
           first->wait.holders.items->id == thread->tid;
}

static bool holds_main(const struct rule *rule, const struct process *process,
                       const struct thread *thread)
{
    bool is_main = thread->tid == process->pid;

    return holds_switch(rule, KEY_MAIN, is_main) ||
           (holds(rule, KEY_MAIN, "joined") && is_joined_by_main(process, thread));
}

/* Nothing of the program's is left that could have been meant to end its wait. */
static bool is_alone(const struct process *process, const struct thread *thread)
{
    VEC_EACH (holder, &thread->wait.holders) {
        if (holder->id != process->pid ||
            (holder->kind != HOLDER_PROCESS && holder->kind != HOLDER_SHARER))
            return false;
    }
    VEC_EACH (other, &process->threads) {
        bool only_joins = other->tid == process->pid && is_joined_by_main(process, thread);

        if (other != thread && other->role != ROLE_SERVICE && !only_joins)
            return false;
    }
    return thread->wait.holders.count > 0 && process->tasks.count == 0;
}

bool match_thread(const struct rule *rule, const struct process *process,
                  const struct thread *thread)
{
    const struct wait *wait = &thread->wait;

    return thread_is_live(thread) && holds(rule, KEY_WAIT, wait_kind_names.items[wait->kind]) &&
           holds_switch(rule, KEY_TIMED, wait->deadline != DEADLINE_NONE) &&
           holds(rule, KEY_CALL, wait->call) && holds(rule, KEY_OBJECT, wait->object) &&
           (holds(rule, KEY_THREAD, thread->name) ||
            holds(rule, KEY_THREAD, thread_name(thread))) &&
           holds_main(rule, process, thread) &&
           (!rule->keys[KEY_ALONE] || holds_switch(rule, KEY_ALONE, is_alone(process, thread))) &&
           match_frames(rule, thread);
}
