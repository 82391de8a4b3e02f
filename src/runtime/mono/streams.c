/* Nothing lists them, so they are sought by their vtables. One that was moved has lost its own. */
#include "runtime/mono/streams.h"

#include "base/alloc.h"
#include "base/text.h"
#include "runtime/mono/layout.h"
#include "runtime/mono/object.h"

#define MOST_LAYERS 8
#define BUFFERING_CLASSES "System.IO.FileStream|System.IO.StreamWriter|System.IO.BufferedStream"

/* A class is known by its fields, which also finds those derived from it. */
static const struct kind {
    const char *count; /* an int: how much is buffered */
    const char *dirty; /* a bool: that is output rather than input; or NULL */
    const char *inner; /* where it goes */
    const char *other; /* one more field, to tell it from a reader */
} kinds[] = {
    { "buf_length", "buf_dirty", "safeHandle", "buf_start" }, /* FileStream */
    { "_charPos", NULL, "_stream", "_autoFlush" },            /* StreamWriter */
    { "_writePos", NULL, "_stream", "_readLen" },             /* BufferedStream */
};

struct streams {
    const struct mono_vm *vm;
    VEC(uint64_t) vtables;
    bool has_stranger; /* one of those classes, with other fields */
};

static const struct kind *find_kind(struct memory *memory, uint64_t class)
{
    ARRAY_EACH (kind, kinds) {
        if (mono_field(memory, class, kind->count) && mono_field(memory, class, kind->inner) &&
            mono_field(memory, class, kind->other))
            return kind;
    }
    return NULL;
}

static bool add_vtable(struct memory *memory, uint64_t vtable, void *context)
{
    struct streams *streams = context;
    uint64_t class = vtable ? memory_u64(memory, vtable + VTABLE_CLASS) : 0;
    AUTO_FREE char *name = class ? mono_class_name(memory, class) : NULL;

    if (find_kind(memory, class))
        VEC_PUSH(&streams->vtables, vtable);
    else
        streams->has_stranger |= text_matches(name, BUFFERING_CLASSES);
    return false;
}

/* The object at the end of its layers. 0 if it has been closed, or is no stream after all. */
static uint64_t find_sink(const struct mono_vm *vm, uint64_t object)
{
    for (int layer = 0; layer < MOST_LAYERS && mono_vm_domain_of(vm, object); layer++) {
        const struct kind *kind = find_kind(vm->memory, mono_class_of(vm->memory, object));

        if (!kind)
            return object;
        if (!mono_read_field(vm->memory, object, kind->inner, &object))
            break;
    }
    return 0;
}

static void visit(struct unwritten *unwritten, uint64_t object, size_t key, void *context)
{
    const struct streams *streams = context;
    struct memory *memory = streams->vm->memory;
    const struct kind *kind =
        find_kind(memory, memory_u64(memory, streams->vtables.items[key] + VTABLE_CLASS));
    uint64_t sink = find_sink(streams->vm, object), count = 0, dirty = true, handle, state;
    AUTO_FREE char *name = sink ? mono_class_name(memory, mono_class_of(memory, sink)) : NULL;
    bool is_file = text_matches(name, "*.SafeFileHandle") &&
                   mono_read_field(memory, sink, "handle", &handle) &&
                   mono_read_field(memory, sink, "_state", &state);

    /* The lowest bit of a handle's state says that it is closed. */
    if (!kind || (is_file ? state & 1
                          : !text_matches(name, "*Stream") || text_matches(name, "*.MemoryStream")))
        return;
    mono_read_field(memory, object, kind->count, &count);
    if (kind->dirty)
        mono_read_field(memory, object, kind->dirty, &dirty);
    unwritten_note_buffer(unwritten, is_file ? (int)handle : NO_DESCRIPTOR,
                          (int32_t)count <= 0 || !(uint8_t)dirty);
}

void mono_read_streams(const struct mono_vm *vm, struct unwritten *unwritten)
{
    struct streams streams = { .vm = vm };

    VEC_EACH (domain, &vm->domains)
        mono_each_vtable(vm->memory, *domain, add_vtable, &streams);
    if (vm->domains.count == 0 || streams.has_stranger)
        unwritten_note_unread(unwritten, "its Mono's streams");
    unwritten_search(unwritten,
                     &(struct object_search){ streams.vtables.items, streams.vtables.count,
                                              UINT64_MAX, visit, &streams });
    VEC_FREE(&streams.vtables);
}
