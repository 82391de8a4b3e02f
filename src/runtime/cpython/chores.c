#include "runtime/cpython/chores.h"

#include "base/alloc.h"
#include "runtime/cpython/pycode.h"
#include "runtime/cpython/pyobject.h"
#include "runtime/cpython/pystruct.h"
#include "runtime/cpython/pythreads.h"
#include "runtime/housekeeping/housekeeping.h"

#define WAITING_FILES                                                                              \
    "*/threading.py|*/queue.py|*/selectors.py|*/socket.py|*/multiprocessing/connection.py|"        \
    "*/multiprocessing/queues.py|*/multiprocessing/synchronize.py|*/multiprocessing/process.py|"   \
    "*/multiprocessing/popen_*.py"

#define RANDOM_KEY_SIZE 32

struct context {
    const struct pylayout *layout;
    uint64_t frames[HOUSEKEEPING_MAX_CALLS];
};

/* The source is a module. */
static const char *read_version(const struct housekeeping_view *view, const char *source)
{
    const struct pylayout *layout = ((const struct context *)view->context)->layout;

    if (*source)
        return pyobject_string(
            layout, pyobject_attribute(layout, pyobject_module(layout, source), "__version__"));

    AUTO_FREE char *own = alloc_format("3.%u", layout->minor);
    return catalog_string(layout->catalog, own);
}

/* The variable is an attribute of the call's `self`. */
static bool is_set(const struct housekeeping_view *view, size_t call, const char *name)
{
    const struct context *context = view->context;
    const struct pylayout *layout = context->layout;
    uint64_t value =
        pyobject_attribute(layout, pycode_local(layout, context->frames[call], 0), name);
    double number;

    /* A key that multiprocessing has made up is known only to the job. */
    if (pyobject_is(layout, value, "AuthenticationString"))
        return pystruct_word(layout, value, OBJECT_SIZE) != RANDOM_KEY_SIZE;
    return !pyobject_is(layout, value, "NoneType") &&
           !(pyobject_number(layout, value, &number) && number == 0);
}

static void classify_thread(const struct inspection *inspection, const struct pylayout *layout,
                            struct thread *thread)
{
    struct context context = { .layout = layout };
    struct frame calls[HOUSEKEEPING_MAX_CALLS];
    struct housekeeping_view view = {
        .runtime = "cpython",
        .calls = calls,
        .waiting_files = WAITING_FILES,
        .version = read_version,
        .is_set = is_set,
        .context = &context,
    };
    struct pyframes frames;

    /* A marker may follow each call. */
    pythreads_list_frames(layout, pythreads_state(inspection, thread), 2 * ARRAY_COUNT(calls),
                          &frames);
    for (size_t i = 0; i < frames.count && view.count < ARRAY_COUNT(calls); i++) {
        if (pycode_name(layout, frames.items[i], &calls[view.count]))
            context.frames[view.count++] = frames.items[i];
    }
    housekeeping_classify(inspection, thread, &view);
}

void chores_classify(const struct inspection *inspection)
{
    const struct pylayout *layout = &((const struct python *)inspection->state)->layout;

    VEC_EACH (thread, &inspection->process->threads)
        classify_thread(inspection, layout, thread);
}
