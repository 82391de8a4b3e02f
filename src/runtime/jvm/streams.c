/* Nothing lists them, so they are sought by their classes. */
#include "runtime/jvm/streams.h"

#include "base/alloc.h"
#include "runtime/jvm/class.h"
#include "runtime/jvm/heap.h"

#define MOST_CLASSES 4096
#define MOST_LAYERS 16
#define MARK_MOVED 3 /* in the low bits of a header: the collector has copied the object */

#define ENCODER "sun/nio/cs/StreamEncoder"

struct member {
    const char *class, *name;
};

/* How much each holds. An encoder's is the position of its buffer. */
static const struct member counts[] = {
    { "java/io/BufferedOutputStream", "count" },
    { "java/io/BufferedWriter", "nextChar" },
    { ENCODER, "bb" },
};

/* Where each passes its output. */
static const struct member layers[] = {
    { "java/io/FilterOutputStream", "out" },
    { "java/io/BufferedWriter", "out" },
    { "java/io/PrintWriter", "out" },
    { "java/io/OutputStreamWriter", "se" },
    { ENCODER, "out" },
    { ENCODER, "ch" },
    { "java/io/FileOutputStream", "fd" },
    { "sun/nio/ch/ChannelOutputStream", "ch" },
    { "java/nio/channels/Channels$1", "val$ch" },
    { "sun/nio/ch/FileChannelImpl", "fd" },
};

typedef VEC(uint64_t) address_vec;

static uint64_t find_sink(struct vm *vm, uint64_t object)
{
    for (int i = 0; i < MOST_LAYERS; i++) {
        uint64_t inner = 0;

        ARRAY_EACH (layer, layers)
            inner = inner ?: heap_follow(vm, object, layer->class, layer->name);
        if (!inner)
            break;
        object = inner;
    }
    return object;
}

static uint32_t count_held(struct vm *vm, uint64_t object)
{
    uint64_t count =
        heap_field(vm, heap_follow(vm, object, ENCODER, "bb"), "java/nio/Buffer", "position");

    ARRAY_EACH (member, counts)
        count = count ?: heap_field(vm, object, member->class, member->name);
    return memory_u32(vm->memory, count);
}

/* A word that only looks like a class leads to no stream, and nor does a writer that is closed. */
static void visit(struct unwritten *unwritten, uint64_t address, size_t key, void *context)
{
    struct vm *vm = context;
    uint64_t object = address - (vm->value[VM_COMPACT_HEADERS] ? 0 : vm->value[VM_OBJECT_CLASS]);
    uint64_t sink = find_sink(vm, object);
    uint64_t field = heap_field(vm, sink, "java/io/FileDescriptor", "fd");
    int fd = field ? (int)memory_u32(vm->memory, field) : NO_DESCRIPTOR;
    bool is_open = field ? fd >= 0
                         : sink != object && heap_is_a(vm, sink, "java/io/OutputStream") &&
                               !heap_is_a(vm, sink, "java/io/ByteArrayOutputStream");

    (void)key;
    if (is_open && (memory_u64(vm->memory, object) & MARK_MOVED) != MARK_MOVED)
        unwritten_note_buffer(unwritten, fd, count_held(vm, object) == 0);
}

static address_vec list_family(const struct vm *vm)
{
    address_vec family = { 0 };

    VEC_PUSH(&family, class_find(vm, "java/io/OutputStream"));
    VEC_PUSH(&family, class_find(vm, "java/io/Writer"));
    for (size_t i = 0; i < family.count; i++) {
        for (uint64_t class = family.items[i] ? vm_word(vm, family.items[i], VM_CLASS_SUBCLASS) : 0;
             class && family.count < MOST_CLASSES; class = vm_word(vm, class, VM_CLASS_SIBLING))
            VEC_PUSH(&family, class);
    }
    return family;
}

void streams_read_java(struct vm *vm, struct unwritten *unwritten)
{
    AUTO_VEC address_vec family = list_family(vm), keys = { 0 };
    bool is_narrow = vm->value[VM_NARROW_CLASSES], is_compact = vm->value[VM_COMPACT_HEADERS];
    unsigned place = is_compact ? vm->value[VM_HEADER_CLASS_SHIFT] % 64 : 0;
    uint64_t base = is_narrow ? vm_word(vm, 0, VM_NARROW_CLASS_BASE) : 0;
    unsigned shift = is_narrow ? vm_int(vm, 0, VM_NARROW_CLASS_SHIFT) % 32 : 0;

    VEC_EACH (class, &family) {
        ARRAY_EACH (member, counts) {
            if (class_ancestor(vm, *class, member->class))
                VEC_PUSH(&keys, (*class - base) >> shift << place);
        }
    }

    /* System.out has one of each. */
    if (keys.count < ARRAY_COUNT(counts))
        unwritten_note_unread(unwritten, "its Java's streams");
    unwritten_search(unwritten,
                     &(struct object_search){
                         keys.items, keys.count,
                         is_narrow && !is_compact ? UINT32_MAX : UINT64_MAX << place, visit, vm });
}
