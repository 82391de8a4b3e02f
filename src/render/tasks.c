#include "render/tasks.h"

#include "base/alloc.h"
#include "render/describe.h"
#include "render/line.h"
#include "render/listing.h"

struct task_group {
    const struct task *first;
    size_t count;
};
typedef VEC(struct task_group) task_group_vec;

static int compare_likeness(const struct task *a, const struct task *b)
{
    return COMPARE((uintptr_t)a->stack, (uintptr_t)b->stack)
               ?: COMPARE(a->wait.kind, b->wait.kind)
               ?: COMPARE(a->wait.deadline, b->wait.deadline);
}

static int compare_positions(const void *left, const void *right)
{
    const struct task_group *a = left, *b = right;
    return COMPARE(b->first->is_main, a->first->is_main) ?: COMPARE(a->first, b->first);
}

static int compare_groups(const void *left, const void *right)
{
    const struct task_group *a = left, *b = right;
    return compare_likeness(a->first, b->first) ?: compare_positions(a, b);
}

static task_group_vec group_tasks(const struct process *process)
{
    task_group_vec groups = { 0 };
    size_t kept = 0;

    VEC_EACH (task, &process->tasks) {
        if (task->stack && task->stack->count > 0)
            VEC_PUSH(&groups, (struct task_group){ task, 1 });
    }
    VEC_SORT(&groups, compare_groups);
    VEC_EACH (group, &groups) {
        if (kept > 0 && compare_likeness(groups.items[kept - 1].first, group->first) == 0)
            groups.items[kept - 1].count++;
        else
            groups.items[kept++] = *group;
    }
    groups.count = kept;
    VEC_SORT(&groups, compare_positions);
    return groups;
}

void tasks_print(FILE *out, const struct process *process, size_t limit)
{
    AUTO_VEC task_group_vec groups = group_tasks(process);
    size_t unlisted = 0;

    VEC_EACH (group, &groups) {
        if ((size_t)(group - groups.items) >= limit) {
            unlisted += group->count;
            continue;
        }

        AUTO_FREE char *words = describe_task(process, group->first, group->count - 1);
        fputc('\n', out);
        line_print(out, "%s (%d), %s", process->name, process->pid, words);
        listing_stack(out, group->first->stack);
    }
    if (unlisted > 0)
        line_print(out, "and %zu more task%s", unlisted, unlisted == 1 ? "" : "s");
}
