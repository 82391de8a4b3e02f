#include "runtime/cpython/position.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "runtime/cpython/pycode.h"
#include "runtime/cpython/pyobject.h"
#include "runtime/cpython/pythreads.h"

#define MAX_GLOBALS 1024
#define MAX_SHARED_NAMES 16384

static int compare_addresses(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Names are interned, so their addresses will do. */
static pyobject_vec list_names_of_others(const struct inspection *inspection,
                                         const struct thread *thread)
{
    const struct pylayout *layout = pythreads_layout(inspection);
    pyobject_vec all = { 0 };
    struct pyframes frames;

    VEC_EACH (other, &inspection->process->threads) {
        pythreads_list_frames(layout, other == thread ? 0 : pythreads_state(inspection, other),
                              PYTHREADS_MAX_FRAMES, &frames);
        for (size_t i = 0; i < frames.count && all.count < MAX_SHARED_NAMES; i++) {
            AUTO_VEC pyobject_vec names = pycode_list_names(layout, frames.items[i]);

            VEC_EACH (name, &names)
                VEC_PUSH(&all, *name);
        }
    }
    VEC_SORT(&all, compare_addresses);
    return all;
}

/* A script's variables are globals. Those that another thread uses may count its heartbeats. */
static uint64_t mark_globals(const struct inspection *inspection, const struct thread *thread,
                             uint64_t mark)
{
    const struct pylayout *layout = pythreads_layout(inspection);
    AUTO_VEC pyobject_vec shared = list_names_of_others(inspection, thread);
    AUTO_VEC pyentry_vec globals =
        pyobject_entries(layout, pyobject_dict(layout, pyobject_module(layout, "__main__")));

    for (size_t i = 0; i < globals.count && i < MAX_GLOBALS; i++) {
        if (!VEC_FIND(&shared, &globals.items[i].key, compare_addresses))
            mark = pycode_mark_object(layout, globals.items[i].value, mark);
    }
    return mark;
}

uint64_t position_mark(const struct inspection *inspection, const struct thread *thread)
{
    const struct pylayout *layout = pythreads_layout(inspection);
    uint64_t mark = HASH_START;
    struct pyframes frames;

    if (layout->obstacle)
        return 0;
    pythreads_list_frames(layout, pythreads_state(inspection, thread), PYTHREADS_MAX_FRAMES,
                          &frames);
    for (size_t i = 0; i < frames.count; i++)
        mark = pycode_mark_call(layout, frames.items[i], mark);
    if (pythreads_find_frame(layout, &frames, "<module>", "*"))
        mark = mark_globals(inspection, thread, mark);
    return frames.count ? mark : 0;
}
