/* Read: Modules/main.c, and _io's bufferedio.c, textio.c and fileio.c. */
#include "runtime/cpython/pyexit.h"

#include "base/alloc.h"
#include "base/text.h"
#include "runtime/cpython/pyobject.h"
#include "runtime/cpython/pystruct.h"
#include "runtime/cpython/pythreads.h"
#include "runtime/libc_exit.h"
#include "stack/foresee.h"

#define MOST_TYPES 64

/* As in a build with the GIL: see pystruct_at(). */
enum {
    TYPE_SUBCLASSES = 360,
    FILE_DESCRIPTOR = 16,
    BUFFERED_RAW = 16,
    BUFFERED_STATE = 24, /* two ints: that it is initialised, and that it is detached */
    BUFFERED_WRITE_START = 88,
    BUFFERED_WRITE_END = 96,
    TEXT_STATE = 16, /* likewise */
    TEXT_BUFFER = 32,
    TEXT_PENDING = 136,
    TEXT_PENDING_COUNT = 144,
    STATE_IN_USE = 1,
};

/*
 * Only the interpreter's own main function returns its status. A program that embeds Python may
 * have more to do once that has been finalised.
 */
int pyexit_status(const struct inspection *inspection, const struct thread *thread,
                  const struct trace *trace)
{
    size_t frame = runtime_find_step(inspection, trace, PYTHON_FINALIZERS);

    (void)thread;
    if (frame == trace->count)
        return NOT_EXITING;
    while (frame < trace->count &&
           text_matches(runtime_name_step(inspection, trace, frame), PYTHON_FINALIZERS))
        frame++;

    const struct image *image =
        frame < trace->count ? images_at(&inspection->code->images, trace->steps[frame].site->pc)
                             : NULL;
    if (!image || image != pythreads_layout(inspection)->image)
        return NO_EXIT_STATUS;
    return foresee_status(
        inspection->code, trace, frame,
        runtime_program_is(inspection, "python*|platform-python*") ? FORESEE_RESULT : FORESEE_EXIT);
}

bool pyexit_has_failed(const struct inspection *inspection)
{
    const struct pylayout *layout = pythreads_layout(inspection);

    return !layout->obstacle &&
           pyobject_attribute(layout, pyobject_module(layout, "sys"), "last_value");
}

static int find_descriptor(const struct pylayout *layout, uint64_t stream)
{
    if (pyobject_is(layout, stream, "_io.BufferedWriter|_io.BufferedRandom"))
        stream = pystruct_member(layout, stream, BUFFERED_RAW);
    return pyobject_is(layout, stream, "_io.FileIO")
               ? (int)pystruct_member(layout, stream, FILE_DESCRIPTOR)
               : NO_DESCRIPTOR;
}

/* Each holds output until it is closed, and that may be bound for a pipe. */
static const struct archive {
    const char *module, *class;
    const char *compressor, *file; /* attributes: it has both while it is being written */
} archives[] = {
    { "gzip", "GzipFile", "compress", "fileobj" },
    { "bz2", "BZ2File", "_compressor", "_fp" },
    { "lzma", "LZMAFile", "_compressor", "_fp" },
};

static void note_archive(struct unwritten *unwritten, const struct pylayout *layout,
                         uint64_t object)
{
    ARRAY_EACH (archive, archives) {
        if (!pyobject_is(layout, object, archive->class) ||
            !pyobject_is(layout, pyobject_attribute(layout, object, archive->compressor),
                         "*Compress*"))
            continue;

        int fd = find_descriptor(layout, pyobject_attribute(layout, object, archive->file));
        if (fd != NO_DESCRIPTOR)
            unwritten_note_buffer(unwritten, fd, false);
    }
}

/* An object that has been freed is no longer in use, and most other words lead to no stream. */
static void visit(struct unwritten *unwritten, uint64_t address, size_t key, void *context)
{
    const struct pylayout *layout = context;
    uint64_t object = address - pystruct_at(layout, 0, OBJECT_TYPE);
    bool is_text = pyobject_is(layout, object, "_io.TextIOWrapper");
    uint64_t inner = pystruct_member(layout, object, is_text ? TEXT_BUFFER : BUFFERED_RAW);

    (void)key;
    if (!pyobject_is(layout, object, "_io.TextIOWrapper|_io.BufferedWriter|_io.BufferedRandom")) {
        note_archive(unwritten, layout, object);
        return;
    }
    if (pystruct_member(layout, object, is_text ? TEXT_STATE : BUFFERED_STATE) != STATE_IN_USE ||
        !pyobject_is(layout, inner, "*") || pyobject_is(layout, inner, "_io.BytesIO"))
        return;

    int fd = find_descriptor(layout, inner);
    if (!is_text)
        unwritten_note_buffer(unwritten, fd,
                              (int64_t)pystruct_member(layout, object, BUFFERED_WRITE_END) <=
                                  (int64_t)pystruct_member(layout, object, BUFFERED_WRITE_START));
    else if (pystruct_member(layout, object, TEXT_PENDING) &&
             pystruct_member(layout, object, TEXT_PENDING_COUNT))
        unwritten_note_buffer(unwritten, fd, false);
}

static void add_subclasses(const struct pylayout *layout, pyobject_vec *types)
{
    for (size_t i = 0; i < types->count && types->count < MOST_TYPES; i++) {
        AUTO_VEC pyentry_vec references =
            pyobject_entries(layout, pystruct_member(layout, types->items[i], TYPE_SUBCLASSES));

        VEC_EACH (reference, &references)
            VEC_PUSH(types, pystruct_member(layout, reference->value, OBJECT_WRAPPED));
    }
}

/* By the time of C's exit(), Python has usually closed its files. */
static bool is_finalised(const struct process *process)
{
    const struct thread *thread = process_thread(process, process->exiting_thread);

    return thread && stack_find_function(thread->stack, LIBC_EXITS) &&
           !stack_find_function(thread->stack, "*PyEval_EvalFrame*|" PYTHON_FINALIZERS);
}

/* Nothing lists the open files, so they are sought by their types. */
void pyexit_read_buffers(const struct inspection *inspection, struct unwritten *unwritten)
{
    static const char *const names[] = { "BufferedWriter", "BufferedRandom", "TextIOWrapper" };
    struct pylayout layout = *pythreads_layout(inspection);
    uint64_t module = layout.obstacle ? 0 : pyobject_module(&layout, "_io");
    AUTO_VEC pyobject_vec types = { 0 };

    ARRAY_EACH (name, names) {
        uint64_t type = module ? pyobject_attribute(&layout, module, *name) : 0;

        if (type)
            VEC_PUSH(&types, type);
    }
    if (types.count == ARRAY_COUNT(names)) {
        ARRAY_EACH (archive, archives) {
            uint64_t type = pyobject_attribute(&layout, pyobject_module(&layout, archive->module),
                                               archive->class);

            if (type)
                VEC_PUSH(&types, type);
        }
        add_subclasses(&layout, &types);
        unwritten_search(unwritten, &(struct object_search){ types.items, types.count, UINT64_MAX,
                                                             visit, &layout });
    } else if (!is_finalised(inspection->process)) {
        unwritten_note_unread(unwritten, "its Python's files");
    }
}
