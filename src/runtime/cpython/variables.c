#include "runtime/cpython/variables.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "runtime/cpython/pycode.h"
#include "runtime/cpython/pyobject.h"
#include "runtime/cpython/pystruct.h"
#include "runtime/cpython/pythreads.h"
#include "runtime/cpython/pyvalue.h"

#define WAITING_FILES                                                                              \
    "*/threading.py|*/queue.py|*/selectors.py|*/socket.py|*/multiprocessing/connection.py|"        \
    "*/multiprocessing/queues.py|*/multiprocessing/synchronize.py|*/multiprocessing/process.py|"   \
    "*/multiprocessing/popen_*.py|*/multiprocess/connection.py|*/multiprocess/queues.py|*/"        \
    "multiprocess/synchronize.py"

#define MAX_BYTES 256
#define MAX_SCRIPT_SIZE (1 << 20)

#define MAX_CALLS 12

struct calls {
    struct frame names[MAX_CALLS];
    uint64_t frames[MAX_CALLS];
    size_t count;
};

static void list_calls(const struct inspection *inspection, const struct thread *thread,
                       struct calls *calls)
{
    const struct pylayout *layout = pythreads_layout(inspection);
    struct pyframes frames;

    calls->count = 0;
    if (layout->obstacle)
        return;

    /* A marker may follow each call. */
    pythreads_list_frames(layout, pythreads_state(inspection, thread),
                          2 * ARRAY_COUNT(calls->frames), &frames);
    for (size_t i = 0; i < frames.count && calls->count < MAX_CALLS; i++) {
        if (pycode_name(layout, frames.items[i], &calls->names[calls->count]))
            calls->frames[calls->count++] = frames.items[i];
    }
}

const struct stack *variables_list_calls(const struct inspection *inspection,
                                         const struct thread *thread)
{
    struct calls calls;

    list_calls(inspection, thread, &calls);
    return runtime_keep_calls(inspection, calls.names, calls.count, WAITING_FILES);
}

/* A spawned process has run the main script, but keeps none of its top level. */
static bool script_may_name(const struct inspection *inspection, const char *name)
{
    const struct pylayout *layout = pythreads_layout(inspection);
    const char *file = pyobject_string(
        layout, pyobject_attribute(layout, pyobject_module(layout, "__main__"), "__file__"));

    if (!file || *file != '/')
        return false;
    if (inspection->code->library->closed)
        return true;

    AUTO_FREE char *text = alloc_zeroed(MAX_SCRIPT_SIZE, 1);
    AUTO_CLOSE int fd = target_open_file(layout->target, file);
    ssize_t size = fd < 0 ? -1 : pread(fd, text, MAX_SCRIPT_SIZE, 0);

    return size < 0 || size == MAX_SCRIPT_SIZE || memmem(text, (size_t)size, name, strlen(name));
}

static uint64_t find_root(const struct inspection *inspection, const struct thread *thread,
                          const char *name)
{
    struct calls calls;

    list_calls(inspection, thread, &calls);
    for (size_t i = 0; i < calls.count; i++) {
        if (strcmp(calls.names[i].function, name) == 0)
            return pycode_local(pythreads_layout(inspection), calls.frames[i], 0);
    }
    return pyobject_module(pythreads_layout(inspection), name);
}

/* Of the innermost such call that has it. */
static uint64_t find_local(const struct inspection *inspection, const struct thread *thread,
                           const char *function, const char *name)
{
    struct calls calls;
    uint64_t found = 0;

    list_calls(inspection, thread, &calls);
    for (size_t i = 0; i < calls.count && !found; i++) {
        if (strcmp(calls.names[i].function, function) == 0)
            found = pycode_named_local(pythreads_layout(inspection), calls.frames[i], name);
    }
    return found;
}

/* Bytes may be a secret, so they are given by their hash. */
static char *describe(const struct pylayout *layout, uint64_t object)
{
    uint64_t size = pystruct_member(layout, object, OBJECT_SIZE);
    uint8_t bytes[MAX_BYTES];
    int64_t integer;
    double number;

    if (pyobject_is(layout, object, "NoneType") ||
        (pyobject_number(layout, object, &number) && number == 0))
        return alloc_string("0");
    if (pyobject_integer(layout, object, &integer))
        return alloc_format("%" PRId64, integer);
    if (pyobject_is(layout, object, "bytes") && size <= sizeof bytes &&
        memory_read(layout->target->memory, pystruct_at(layout, object, sizeof(struct pysequence)),
                    bytes, size))
        return alloc_format("%" PRIx64, hash_bytes(HASH_START, bytes, size));
    return alloc_string_or_null(pyobject_string(layout, object));
}

static uint64_t take_step(const struct pylayout *layout, uint64_t object, const char *step)
{
    return *step ? pyobject_lookup(layout, object, step) ?: pyobject_attribute(layout, object, step)
                 : object;
}

char *variables_show(const struct inspection *inspection, const struct thread *thread,
                     const char *name)
{
    const struct pylayout *layout = pythreads_layout(inspection);
    AUTO_FREE char *copy = alloc_string(name);
    char *rest = copy;
    const char *function = strsep(&rest, "("), *local = strsep(&rest, ")");
    struct pyframes frames;
    uint64_t object = 0;

    pythreads_list_frames(layout, pythreads_state(inspection, thread), PYTHREADS_MAX_FRAMES,
                          &frames);
    for (size_t i = 0; local && i < frames.count && !object; i++) {
        if (pycode_is(layout, frames.items[i], function, "*"))
            object = pycode_named_local(layout, frames.items[i], local);
    }
    for (const char *step; object && (step = strsep(&rest, "."));)
        object = take_step(layout, object, step);
    return pyvalue_plain(layout, object);
}

char *variables_read(const struct inspection *inspection, const struct thread *thread,
                     const char *name)
{
    const struct pylayout *layout = pythreads_layout(inspection);
    AUTO_FREE char *copy = alloc_string(name);
    char *rest = copy;
    const char *root = strsep(&rest, ":(");

    if (layout->obstacle)
        return NULL;
    if (!rest)
        return strcmp(root, "python") == 0 ? alloc_format("3.%u", layout->minor) : NULL;
    if (strcmp(root, "uses") == 0)
        return alloc_format("%d", pythreads_may_use(inspection, rest) ||
                                      script_may_name(inspection, rest));

    uint64_t object = name[strlen(root)] == '('
                          ? find_local(inspection, thread, root, strsep(&rest, ")"))
                          : find_root(inspection, thread, root);
    for (const char *step; object && (step = strsep(&rest, "."));) {
        if (strcmp(step, "__len__") == 0)
            return alloc_format("%" PRIu64, pystruct_member(layout, object, OBJECT_SIZE));
        object = take_step(layout, object, step);
    }
    return describe(layout, object);
}
