#include "runtime/jvm/compiled.h"

#include "base/alloc.h"
#include "base/text.h"
#include "runtime/jvm/packed.h"

#define MAX_HEAPS 8
#define MAX_HOPS 4096
#define MAX_BLOB_NAME 16

/* A heap has a byte for each segment, which tells how far to go back towards its block's start. */
static uint64_t find_in_heap(const struct vm *vm, uint64_t heap, uint64_t pc)
{
    enum {
        FREE = 0xff
    };
    uint64_t low = vm_word(vm, heap + vm->value[VM_HEAP_MEMORY], VM_SPACE_LOW);
    uint64_t map = vm_word(vm, heap + vm->value[VM_HEAP_SEGMENTS], VM_SPACE_LOW);
    uint32_t shift = vm_int(vm, heap, VM_HEAP_SEGMENT_SHIFT) % 64;
    uint64_t segment = (pc - low) >> shift;
    uint8_t back = 1;

    if (pc < low || pc >= vm_word(vm, heap + vm->value[VM_HEAP_MEMORY], VM_SPACE_HIGH))
        return 0;
    for (int hops = 0; back != 0; hops++, segment -= back) {
        if (hops == MAX_HOPS || !memory_read(vm->memory, map + segment, &back, 1) || back == FREE)
            return 0;
    }

    uint64_t block = low + (segment << shift), blob = block + vm->value[VM_SIZEOF_BLOCK];
    return vm_byte(vm, block, VM_BLOCK_USED) && pc - blob < vm_int(vm, blob, VM_BLOB_LENGTH) ? blob
                                                                                             : 0;
}

uint64_t compiled_blob(const struct vm *vm, uint64_t pc)
{
    if (vm_has(vm, VM_CODE_HEAP))
        return find_in_heap(vm, vm_word(vm, 0, VM_CODE_HEAP), pc);

    uint64_t list = vm_word(vm, 0, VM_CODE_HEAPS), heaps = vm_word(vm, list, VM_GROWABLE_DATA);
    uint64_t count = vm_int(vm, list, VM_GROWABLE_LENGTH), blob = 0;

    for (uint64_t i = 0; !blob && i < count && i < MAX_HEAPS; i++)
        blob = find_in_heap(vm, memory_item(vm->memory, heaps, i), pc);
    return blob;
}

uint64_t compiled_method(const struct vm *vm, uint64_t blob)
{
    AUTO_FREE char *name =
        memory_string(vm->memory, vm_word(vm, blob, VM_BLOB_NAME), MAX_BLOB_NAME);

    return text_matches(name, "nmethod|native nmethod") ? vm_word(vm, blob, VM_NMETHOD_METHOD) : 0;
}

/* Java 23 moved places and scopes out of the blob, and Java 25 the list of methods. */
struct sections {
    uint64_t places, places_end, scopes, methods;
};

static struct sections read_sections(const struct vm *vm, uint64_t blob)
{
    bool is_split = vm_has(vm, VM_NMETHOD_IMMUTABLE);
    uint64_t origin = is_split ? vm_word(vm, blob, VM_NMETHOD_IMMUTABLE) : blob;
    uint64_t data = is_split ? vm_section(vm, blob, VM_BLOB_DATA, blob) : blob;

    return (struct sections){
        .places = vm_section(vm, blob, VM_NMETHOD_PLACES, origin),
        .places_end =
            vm_section(vm, blob, is_split ? VM_NMETHOD_SCOPES : VM_NMETHOD_DEPENDENCIES, origin),
        .scopes = vm_section(vm, blob, VM_NMETHOD_SCOPES, origin),
        .methods = vm_has(vm, VM_NMETHOD_METADATA)
                       ? vm_section(vm, blob, VM_NMETHOD_METADATA, data)
                       : vm_section(vm, blob, VM_BLOB_RELOCATIONS_LENGTH,
                                    vm_word(vm, blob, VM_BLOB_MUTABLE)),
    };
}

uint32_t compiled_find_scope(const struct vm *vm, uint64_t blob, uint64_t pc, uint64_t sp,
                             bool is_interrupted)
{
    /* A frame that is to be deoptimised returns to a stub, and has its true pc in a slot. */
    if (!is_interrupted && pc >= vm_section(vm, blob, VM_NMETHOD_STUBS, blob))
        pc = memory_u64(vm->memory, vm_section(vm, blob, VM_NMETHOD_ORIGINAL_PC, sp));

    struct sections sections = read_sections(vm, blob);
    uint64_t size = vm->value[VM_SIZEOF_PLACE] ?: 1;
    uint64_t count = (sections.places_end - sections.places) / size, low = 0;
    int64_t offset = (int64_t)(pc - vm_section(vm, blob, VM_BLOB_CODE, blob) + is_interrupted);

    for (uint64_t high = count; low < high;) {
        uint64_t middle = low + (high - low) / 2;

        if ((int32_t)vm_int(vm, sections.places + middle * size, VM_PLACE_PC) < offset)
            low = middle + 1;
        else
            high = middle;
    }

    uint64_t place = sections.places + low * size;
    bool fits = low < count && (is_interrupted || vm_int(vm, place, VM_PLACE_PC) == offset);
    return fits ? vm_int(vm, place, VM_PLACE_SCOPE) : 0;
}

/* Methods are counted from 1. So are bytecodes, as 0 is the entry to a synchronized method. */
struct scope compiled_read_scope(const struct vm *vm, uint64_t blob, uint32_t scope)
{
    struct sections sections = read_sections(vm, blob);
    uint64_t at = sections.scopes + scope;
    uint32_t caller = packed_unsigned(vm, &at);
    uint32_t method = packed_unsigned(vm, &at);
    uint32_t index = packed_unsigned(vm, &at);

    return (struct scope){
        .method = method ? memory_item(vm->memory, sections.methods, method - 1) : 0,
        .index = index ? index - 1 : 0,
        .caller = caller,
    };
}
