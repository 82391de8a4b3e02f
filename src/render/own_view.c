#include "render/own_view.h"

#include "model/own_code.h"

static const struct stack *keep_own(struct catalog *catalog, const struct stack *stack)
{
    struct frame frames[STACK_MAX_FRAMES];
    size_t count = 0;

    if (!stack)
        return NULL;
    for (const struct frame *own = stack_find_own(stack, 0); own;
         own = stack_find_own(stack, (size_t)(own - stack->frames) + 1))
        frames[count++] = *own;
    return catalog_stack(catalog,
                         &(struct stack){ frames, count, stack->complete, stack->truncated });
}

struct report own_view(const struct report *report)
{
    struct report view = *report;
    struct snapshot *snapshot = &view.snapshot;

    snapshot->processes = (typeof(snapshot->processes)){ 0 };
    VEC_EACH (process, &report->snapshot.processes) {
        struct process *copy = VEC_PUSH(&snapshot->processes, *process);

        copy->threads = (typeof(copy->threads)){ 0 };
        copy->tasks = (task_vec){ 0 };
        VEC_EACH (thread, &process->threads)
            VEC_PUSH(&copy->threads, *thread)->stack = keep_own(snapshot->catalog, thread->stack);
        VEC_EACH (task, &process->tasks)
            VEC_PUSH(&copy->tasks, *task)->stack = keep_own(snapshot->catalog, task->stack);
    }
    view.profile.tracks = (typeof(view.profile.tracks)){ 0 };
    VEC_EACH (track, &report->profile.tracks) {
        struct track *copy = VEC_PUSH(&view.profile.tracks, *track);

        copy->tallies = (typeof(copy->tallies)){ 0 };
        VEC_EACH (tally, &track->tallies)
            VEC_PUSH(&copy->tallies, *tally)->posture.stack =
                keep_own(snapshot->catalog, tally->posture.stack);
    }
    return view;
}

void own_view_clear(struct report *view)
{
    VEC_EACH (process, &view->snapshot.processes) {
        VEC_FREE(&process->threads);
        VEC_FREE(&process->tasks);
    }
    VEC_FREE(&view->snapshot.processes);
    VEC_EACH (track, &view->profile.tracks)
        VEC_FREE(&track->tallies);
    VEC_FREE(&view->profile.tracks);
}
