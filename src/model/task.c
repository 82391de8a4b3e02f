#include "model/task.h"

void task_vec_clear(task_vec *tasks)
{
    VEC_EACH (task, tasks)
        wait_clear(&task->wait);
    VEC_FREE(tasks);
}
