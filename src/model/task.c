#include "model/task.h"

#include "model/fields.h"

void task_vec_clear(task_vec *tasks)
{
    VEC_EACH (task, tasks)
        type_release(&task_type, task);
    VEC_FREE(tasks);
}

int timer_compare(const void *a, const void *b)
{
    return COMPARE(((const struct timer *)a)->wakes, ((const struct timer *)b)->wakes);
}
