#include "runtime/jvm/heap.h"

#include <search.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/text.h"
#include "runtime/jvm/class.h"

#define MAX_MIRROR_SIZE 512

static uint64_t widen(const struct vm *vm, uint32_t narrow, enum vm_key base, enum vm_key shift)
{
    return narrow ? vm_word(vm, 0, base) + ((uint64_t)narrow << vm_int(vm, 0, shift) % 32) : 0;
}

/* ZGC with generations keeps marks in the low bits, and the highest mark tells how many. */
static uint64_t wide_reference(const struct vm *vm, uint64_t address)
{
    enum {
        LOW_MARKS = 12,
        HIGH_MARKS = 0xf
    };
    uint64_t word = memory_u64(vm->memory, address);

    if (!vm->value[VM_ZGC] || !(vm->value[VM_ZGC_GENERATIONS] || vm->version >= 24))
        return word;
    word >>= LOW_MARKS;
    for (uint64_t marks = word & HIGH_MARKS; marks; marks >>= 1)
        word >>= 1;
    return word;
}

static size_t reference_size(const struct vm *vm)
{
    return vm->value[VM_NARROW_OBJECTS] ? sizeof(uint32_t) : WORD;
}

uint64_t heap_reference(const struct vm *vm, uint64_t address)
{
    if (!vm->value[VM_NARROW_OBJECTS])
        return wide_reference(vm, address);
    return widen(vm, memory_u32(vm->memory, address), VM_NARROW_OBJECT_BASE,
                 VM_NARROW_OBJECT_SHIFT);
}

uint64_t heap_root(const struct vm *vm, uint64_t base, enum vm_key key)
{
    uint64_t word = vm_word(vm, base, key);

    return vm->type[key] == VM_HANDLE ? wide_reference(vm, word) : word;
}

/* The tables give no type for this member. */
uint64_t heap_monitor_object(const struct vm *vm, uint64_t monitor)
{
    uint64_t word = vm_word(vm, monitor, VM_MONITOR_OBJECT);

    return vm->version >= 16 ? wide_reference(vm, word) : word;
}

uint64_t heap_class(const struct vm *vm, uint64_t object)
{
    if (!object)
        return 0;
    if (!vm->value[VM_NARROW_CLASSES])
        return vm_word(vm, object, VM_OBJECT_CLASS);

    uint32_t narrow =
        vm->value[VM_COMPACT_HEADERS]
            ? (uint32_t)(memory_u64(vm->memory, object) >> vm->value[VM_HEADER_CLASS_SHIFT] % 64)
            : vm_int(vm, object, VM_OBJECT_CLASS);
    return widen(vm, narrow, VM_NARROW_CLASS_BASE, VM_NARROW_CLASS_SHIFT);
}

bool heap_is_a(const struct vm *vm, uint64_t object, const char *class)
{
    return class_ancestor(vm, heap_class(vm, object), class) != 0;
}

struct field {
    uint64_t object_class;
    const char *class, *name;
    uint32_t offset;
};

static int compare_fields(const void *left, const void *right)
{
    const struct field *a = left, *b = right;

    return COMPARE(a->object_class, b->object_class) ?: strcmp(a->name, b->name)
                                                     ?: strcmp(a->class, b->class);
}

uint64_t heap_field(struct vm *vm, uint64_t object, const char *class, const char *name)
{
    struct field key = { heap_class(vm, object), class, name, 0 };
    struct field **known = tfind(&key, &vm->fields, compare_fields);

    if (!known) {
        struct field *field = alloc_zeroed(1, sizeof *field);
        uint64_t declarer = class_ancestor(vm, key.object_class, class);

        *field = key;
        field->offset = declarer ? class_field_offset(vm, declarer, name) : 0;
        known = alloc_checked(tsearch(field, &vm->fields, compare_fields));
    }
    return (*known)->offset ? object + (*known)->offset : 0;
}

uint64_t heap_follow(struct vm *vm, uint64_t object, const char *class, const char *name)
{
    uint64_t field = heap_field(vm, object, class, name);

    return field ? heap_reference(vm, field) : 0;
}

static uint64_t header_size(const struct vm *vm)
{
    return vm->value[VM_COMPACT_HEADERS]  ? WORD
           : vm->value[VM_NARROW_CLASSES] ? WORD + sizeof(uint32_t)
                                          : 2 * WORD;
}

uint32_t heap_length(const struct vm *vm, uint64_t array)
{
    return array ? memory_u32(vm->memory, array + header_size(vm)) : 0;
}

/* The third byte of an array class's layout is where its elements start. */
static uint64_t elements_of(const struct vm *vm, uint64_t array)
{
    return array + (uint8_t)(vm_int(vm, heap_class(vm, array), VM_CLASS_LAYOUT) >> 16);
}

uint64_t heap_element(const struct vm *vm, uint64_t array, uint32_t index)
{
    return heap_reference(vm, elements_of(vm, array) + index * reference_size(vm));
}

size_t heap_list(const struct vm *vm, uint64_t object, uint64_t *references, size_t limit)
{
    uint64_t class = heap_class(vm, object), step = reference_size(vm);
    bool is_array = text_matches(class_name(vm, class), "?L*;");
    uint64_t first = is_array ? elements_of(vm, object) : object;
    size_t count = is_array                    ? heap_length(vm, object)
                   : class_is_valid(vm, class) ? vm_int(vm, class, VM_CLASS_LAYOUT) / step
                                               : 0;

    for (size_t i = 0; i < MIN(count, limit); i++)
        references[i] = heap_reference(vm, first + i * step);
    return MIN(count, limit);
}

static uint32_t read_unit(const struct vm *vm, uint64_t address, size_t width)
{
    uint16_t unit = 0;

    return memory_read(vm->memory, address, &unit, width) ? unit : 0;
}

bool heap_string(struct vm *vm, uint64_t string, char *text, size_t size)
{
    uint64_t array = heap_follow(vm, string, "java/lang/String", "value");
    uint64_t coder = heap_field(vm, string, "java/lang/String", "coder");

    /* Java 8 has chars. Later versions have bytes, which are Latin-1 or halves of chars. */
    if (!heap_is_a(vm, array, coder ? "[B" : "[C"))
        return false;

    size_t width = coder && (uint8_t)memory_u32(vm->memory, coder) == 0 ? 1 : 2;
    size_t count = MIN(heap_length(vm, array) / (coder ? width : 1), size);
    AUTO_FREE uint16_t *units = alloc_zeroed(count, sizeof *units);
    uint64_t first = elements_of(vm, array);

    for (size_t i = 0; i < count; i++)
        units[i] = (uint16_t)read_unit(vm, first + i * width, width);

    AUTO_FREE char *whole = text_from_utf16(units, count);
    snprintf(text, size, "%s", whole);
    return true;
}

uint64_t heap_mirror(const struct vm *vm, uint64_t class)
{
    return heap_root(vm, class, VM_CLASS_MIRROR);
}

/* The layout of an instance's class is its size, which for a mirror leaves out the static fields.
 */
uint64_t heap_mirror_part(const struct vm *vm, uint64_t class, const char *wanted)
{
    uint64_t mirror = heap_mirror(vm, class);
    uint64_t size = vm_int(vm, heap_class(vm, mirror), VM_CLASS_LAYOUT) / WORD * WORD;

    for (uint64_t at = WORD; at < MIN(size, MAX_MIRROR_SIZE); at += reference_size(vm)) {
        uint64_t part = heap_reference(vm, mirror + at);

        if (heap_is_a(vm, part, wanted))
            return part;
    }
    return 0;
}
