#include "model/clues.h"

#include "base/text.h"
#include "model/snapshot.h"

const struct names prompt_names = NAMES([PROMPT_INPUT] = "input", [PROMPT_PASSWORD] = "password");

const struct names presence_of_file_names =
    NAMES([FILE_ABSENT] = "absent", [FILE_PRESENT] = "present", [FILE_UNUSED] = "unused",
          [FILE_IN_USE] = "in_use");

const struct names keeper_kind_names =
    NAMES([KEEPER_OTHER] = "other", [KEEPER_TIMER] = "timer", [KEEPER_INTERVAL] = "interval",
          [KEEPER_SERVER] = "server", [KEEPER_SOCKET] = "socket", [KEEPER_CHILD] = "child",
          [KEEPER_WORKER] = "worker", [KEEPER_STDIN] = "stdin", [KEEPER_PIPE] = "pipe",
          [KEEPER_WATCHER] = "watcher");

/* The shared library that started the thread, or NULL. */
static const struct module *find_starter(const struct thread *thread)
{
    const struct frame *root = stack_find_root(thread->stack);

    return root && text_matches(frame_module_name(root), "*.so|*.so.*") ? root->module : NULL;
}

/* Start times are in clock ticks, and within one the ids give the order. */
static bool is_left(const struct process *parent, const struct thread *thread,
                    const struct process *child)
{
    return thread->tid != parent->pid && thread_is_live(thread) &&
           (COMPARE(thread->sample.start_time, child->sample.start_time)
                ?: COMPARE(thread->tid, child->pid)) < 0;
}

static unsigned count_started(const struct process *process, const struct module *library)
{
    unsigned count = 0;

    VEC_EACH (thread, &process->threads)
        count += thread->tid != process->pid && find_starter(thread) == library;
    return count;
}

static bool waits_in(const struct process *process, const struct module *library)
{
    VEC_EACH (thread, &process->threads) {
        if (stack_find_module(thread->stack, text_basename(library->path)) &&
            find_starter(thread) != library)
            return true;
    }
    return false;
}

struct left_threads clues_left_threads(const struct snapshot *snapshot,
                                       const struct process *process)
{
    const struct process *parent = snapshot_process(snapshot, process->ppid);
    const struct module *previous = NULL;
    struct left_threads left = { 0 };
    unsigned most = 0;

    if (!process->is_forked || !parent)
        return left;

    /* What runs the program itself, as libpython does, starts the program's threads. */
    const struct thread *first = process_thread(parent, parent->pid);
    VEC_EACH (thread, &parent->threads) {
        if (!is_left(parent, thread, process))
            continue;
        left.count++;

        const struct module *library = find_starter(thread);
        if (!library || library == previous || left.is_awaited ||
            (first && stack_find_module(first->stack, text_basename(library->path))))
            continue;
        previous = library;

        unsigned count = count_started(parent, library);
        left.is_awaited = waits_in(process, library) && count_started(process, library) < count;
        if (left.is_awaited || count > most) {
            left.library = text_basename(library->path);
            most = count;
        }
    }
    return left;
}
