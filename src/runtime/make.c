/* The target that each of GNU make's children is making. make exports its list, for its plugins. */
#include <limits.h>

#include "base/alloc.h"
#include "base/text.h"
#include "runtime/assignment.h"
#include "runtime/reader.h"

#define PROGRAMS "make|gmake"
#define MAX_JOBS 1024

/* Of `struct child` in job.h. A `struct file` starts with its name. */
static const struct layout {
    const char *versions;
    uint64_t next, file, pid;
} layouts[] = {
    { "4.[012]|4.[012].*", 0, 8, 64 },
    { "4.*", 32, 40, 76 },
};

static const struct layout *find_layout(const struct inspection *inspection)
{
    AUTO_FREE char *version =
        memory_string_at(inspection->target->memory,
                         reader_symbol(inspection, PROGRAMS, "version_string"), NAME_SIZE);

    ARRAY_EACH (layout, layouts) {
        if (text_matches(version, layout->versions))
            return layout;
    }
    return NULL;
}

/* The list has the ids of make's own PID namespace. */
static pid_t find_child(const struct inspection *inspection, pid_t inner)
{
    VEC_EACH (child, &inspection->snapshot->processes) {
        if (child->ppid == inspection->process->pid &&
            target_inner_id(inspection->target, child->pid) == inner)
            return child->pid;
    }
    return 0;
}

static void add_targets(const struct inspection *inspection)
{
    struct memory *memory = inspection->target->memory;
    const struct layout *layout = find_layout(inspection);
    uint64_t job = memory_u64(memory, reader_symbol(inspection, PROGRAMS, "children"));

    for (int i = 0; layout && job && i < MAX_JOBS; i++) {
        pid_t child = find_child(inspection, (pid_t)memory_u32(memory, job + layout->pid));
        AUTO_FREE char *name =
            memory_string_at(memory, memory_u64(memory, job + layout->file), PATH_MAX);
        AUTO_FREE char *text = child && name ? alloc_format("target: %s", name) : NULL;

        if (text)
            assignment_add(inspection, inspection->process->threads.items, child, text);
        job = memory_u64(memory, job + layout->next);
    }
}

const struct runtime make_runtime = {
    .programs = PROGRAMS,
    .assignments = add_targets,
};
