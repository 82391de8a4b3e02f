#include "runtime/cpython/chores.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "runtime/cpython/pycode.h"
#include "runtime/cpython/pyobject.h"
#include "runtime/cpython/pystruct.h"
#include "runtime/cpython/pythreads.h"
#include "runtime/housekeeping/housekeeping.h"

#define WAITING_FILES                                                                              \
    "*/threading.py|*/queue.py|*/selectors.py|*/socket.py|*/multiprocessing/connection.py|"        \
    "*/multiprocessing/queues.py|*/multiprocessing/synchronize.py|*/multiprocessing/process.py|"   \
    "*/multiprocessing/popen_*.py"

#define MAX_BYTES 256
#define MAX_SCRIPT_SIZE (1 << 20)

struct context {
    const struct inspection *inspection;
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

    return !pyobject_is(layout, value, "NoneType") &&
           !(pyobject_number(layout, value, &number) && number == 0);
}

/* A spawned process has run the main script, but keeps none of its top level. */
static bool script_may_name(const struct context *context, const char *name)
{
    const struct pylayout *layout = context->layout;
    const char *file = pyobject_string(
        layout, pyobject_attribute(layout, pyobject_module(layout, "__main__"), "__file__"));

    if (!file || *file != '/')
        return false;
    if (context->inspection->code->library->closed)
        return true;

    AUTO_FREE char *path = alloc_format("/proc/%d/root%s", layout->target->tid, file);
    AUTO_FREE char *text = alloc_zeroed(MAX_SCRIPT_SIZE, 1);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    ssize_t size = fd < 0 ? -1 : pread(fd, text, MAX_SCRIPT_SIZE, 0);

    return size < 0 || size == MAX_SCRIPT_SIZE || memmem(text, (size_t)size, name, strlen(name));
}

static bool may_use(const struct housekeeping_view *view, const char *name)
{
    const struct context *context = view->context;

    return pythreads_may_use(context->inspection, name) || script_may_name(context, name);
}

/* The first argument of the innermost call of that name, or else that module. */
static uint64_t find_root(const struct housekeeping_view *view, const char *name)
{
    const struct context *context = view->context;

    for (size_t i = 0; i < view->count; i++) {
        if (strcmp(view->calls[i].function, name) == 0)
            return pycode_local(context->layout, context->frames[i], 0);
    }
    return pyobject_module(context->layout, name);
}

/* Bytes may be a secret, so they are given by their hash. */
static char *describe(const struct pylayout *layout, uint64_t object)
{
    uint64_t size = pystruct_word(layout, object, OBJECT_SIZE);
    uint8_t bytes[MAX_BYTES];
    int64_t integer;

    if (pyobject_integer(layout, object, &integer))
        return alloc_format("%" PRId64, integer);
    if (pyobject_is(layout, object, "bytes") && size <= sizeof bytes &&
        memory_read(layout->target->memory, object + sizeof(struct pysequence), bytes, size))
        return alloc_format("%" PRIx64, hash_bytes(HASH_START, bytes, size));
    return alloc_string_or_null(pyobject_string(layout, object));
}

/* The name is ROOT:STEP.STEP, by attributes or keys. A last step of __len__ gives the length. */
static char *read_value(const struct housekeeping_view *view, const char *name)
{
    const struct pylayout *layout = ((const struct context *)view->context)->layout;
    AUTO_FREE char *copy = alloc_string(name);
    char *rest = copy;
    uint64_t object = find_root(view, strsep(&rest, ":"));

    for (const char *step; object && (step = strsep(&rest, "."));) {
        if (strcmp(step, "__len__") == 0)
            return alloc_format("%" PRIu64, pystruct_word(layout, object, OBJECT_SIZE));
        object = pyobject_lookup(layout, object, step) ?: pyobject_attribute(layout, object, step);
    }
    return describe(layout, object);
}

static void classify_thread(const struct inspection *inspection, const struct pylayout *layout,
                            struct thread *thread)
{
    struct context context = { .inspection = inspection, .layout = layout };
    struct frame calls[HOUSEKEEPING_MAX_CALLS];
    struct housekeeping_view view = {
        .runtime = "cpython",
        .calls = calls,
        .waiting_files = WAITING_FILES,
        .version = read_version,
        .is_set = is_set,
        .may_use = may_use,
        .read_value = read_value,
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
