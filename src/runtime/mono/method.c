#include "runtime/mono/method.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "runtime/assembly/cursor.h"
#include "runtime/mono/aot.h"
#include "runtime/mono/cfi.h"
#include "runtime/mono/layout.h"

#define MAX_SEQUENCE_POINTS (1 << 20) /* bytes */

/* The entry of a table of code that holds `address`, or 0. */
static uint64_t search_table(struct memory *memory, uint64_t table, uint64_t address)
{
    uint32_t low = 0, high = memory_u32(memory, table + JIT_TABLE_COUNT), count = high;

    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        uint64_t chunk = memory_item(memory, table + JIT_TABLE_CHUNKS, middle);

        if (memory_u64(memory, chunk + JIT_CHUNK_END) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == count)
        return 0;

    uint64_t chunk = memory_item(memory, table + JIT_TABLE_CHUNKS, low);
    uint32_t entries = memory_u32(memory, chunk + JIT_CHUNK_COUNT);
    for (uint32_t i = 0; i < MIN(entries, JIT_CHUNK_CAPACITY); i++) {
        uint64_t entry = memory_item(memory, chunk + JIT_CHUNK_ENTRIES, i);
        uint64_t offset = address - memory_u64(memory, entry + JIT_CODE);

        if (offset < memory_u32(memory, entry + JIT_CODE_SIZE) &&
            memory_u64(memory, entry + JIT_SUBJECT))
            return entry;
    }
    return 0;
}

/* Methods share their programs through an array. Each is a length, and then that many bytes. */
static bool is_program_array(struct memory *memory, uint64_t array, uint64_t count)
{
    uint64_t plausible = 0;

    for (uint64_t i = 0; i < count && i - plausible < count / 2; i++) {
        uint64_t program = memory_item(memory, array, i);

        plausible +=
            mono_cfi_is_plausible(memory, program + sizeof(uint32_t), memory_u32(memory, program));
    }
    return plausible > count / 2;
}

static void find_program(struct mono_methods *methods, struct mono_method *method)
{
    enum {
        SAMPLE = 6
    };
    const struct mono_vm *vm = methods->vm;

    if (!methods->has_sought_programs)
        methods->unwind_programs =
            mono_vm_find_static(vm, vm->root_domain_variable, is_program_array, SAMPLE);
    methods->has_sought_programs = true;
    if (!methods->unwind_programs ||
        memory_u32(vm->memory, method->entry + JIT_FLAGS) & JIT_HAS_OWN_UNWIND)
        return;

    uint32_t index = memory_u32(vm->memory, method->entry + JIT_UNWIND_INDEX);
    uint64_t program = memory_item(vm->memory, methods->unwind_programs, index);
    method->unwind_size = memory_u32(vm->memory, program);
    method->unwind = program + sizeof(uint32_t);
}

static const struct mono_aot_file *open_aot_file(struct mono_methods *methods, uint64_t entry)
{
    VEC_EACH (file, &methods->aot_files) {
        if ((*file)->entry == entry)
            return *file;
    }
    return *VEC_PUSH(&methods->aot_files, mono_aot_open(methods->vm->inspection, entry));
}

static uint64_t search_domains(const struct mono_vm *vm, uint64_t table, uint64_t address)
{
    VEC_EACH (domain, &vm->domains) {
        uint64_t entry = search_table(vm->memory, memory_u64(vm->memory, *domain + table), address);

        if (entry)
            return entry;
    }
    return 0;
}

bool mono_method_at(struct mono_methods *methods, uint64_t address, struct mono_method *method)
{
    const struct mono_vm *vm = methods->vm;
    const struct mapping *mapping = maps_at(&vm->inspection->target->maps, address);

    /* The JIT's table has some precompiled methods too, but their programs are in the file. */
    if (mapping && mapping->inode) {
        uint64_t file = search_domains(vm, DOMAIN_AOT_TABLE, address);
        return file && mono_aot_find(vm->memory, open_aot_file(methods, file), address, method);
    }

    *method = (struct mono_method){ .entry = search_domains(vm, DOMAIN_JIT_TABLE, address) };
    if (!method->entry)
        return false;
    method->start = memory_u64(vm->memory, method->entry + JIT_CODE);
    find_program(methods, method);
    return true;
}

void mono_methods_clear(struct mono_methods *methods)
{
    VEC_EACH (file, &methods->aot_files)
        mono_aot_free(*file);
    VEC_FREE(&methods->aot_files);
}

static uint32_t read_zigzag(struct cursor *cursor)
{
    uint32_t value = cursor_leb128(cursor);

    return value >> 1 ^ -(value & 1);
}

/* Under a debugger, each point also has flags and a list of the points that can follow it. */
static void skip_debug_data(struct cursor *points)
{
    cursor_leb128(points);
    for (uint32_t count = cursor_leb128(points); count > 0 && points->left > 0; count--)
        cursor_leb128(points);
}

bool mono_method_il_offset(struct memory *memory, const struct mono_method *method,
                           uint64_t address, uint32_t *offset)
{
    enum {
        HAS_DEBUG_DATA = 1,
        IS_INLINE = 2,
        SIZE_SHIFT = 2,
        LAST_IL_OFFSET = 0xfffffe /* others stand for the method's entry and exit */
    };
    uint64_t data = method->entry ? memory_u64(memory, method->entry + JIT_SEQUENCE_POINTS) : 0;
    uint8_t head[4];
    struct cursor points = { head, sizeof head, false };

    if (!memory_read(memory, data, head, sizeof head))
        return false;

    uint32_t flags = cursor_leb128(&points), size = MIN(flags >> SIZE_SHIFT, MAX_SEQUENCE_POINTS);
    data += sizeof head - points.left;

    AUTO_FREE uint8_t *bytes =
        memory_copy(memory, flags & IS_INLINE ? data : memory_u64(memory, data), size);
    if (!bytes)
        return false;

    *offset = 0; /* the prologue has no point, and may run a static constructor */
    points = (struct cursor){ bytes, size, false };
    for (uint32_t il = 0, native = 0, best = 0; points.left > 0;) {
        il += read_zigzag(&points);
        native += read_zigzag(&points);
        if (flags & HAS_DEBUG_DATA)
            skip_debug_data(&points);
        if (native >= best && native <= address - method->start && il <= LAST_IL_OFFSET) {
            best = native;
            *offset = il;
        }
    }
    return size > 0 && !points.broken;
}
