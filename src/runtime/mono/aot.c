#include "runtime/mono/aot.h"

#include <string.h>

#include "base/alloc.h"
#include "runtime/assembly/cursor.h"
#include "runtime/mono/layout.h"

#define MAX_METHODS (1 << 20)
#define MAX_GROUP 64

struct mono_aot_file *mono_aot_open(const struct inspection *inspection, uint64_t entry)
{
    struct memory *memory = inspection->target->memory;
    struct mono_aot_file *file = alloc_zeroed(1, sizeof *file);
    const struct mapping *code =
        maps_at(&inspection->target->maps, memory_u64(memory, entry + JIT_CODE));

    file->entry = entry;
    file->info = code_find_symbol(inspection->code, code, "mono_aot_file_info");

    uint32_t format = memory_u32(memory, file->info + AOT_FORMAT);
    uint32_t count = memory_u32(memory, file->info + AOT_METHOD_COUNT);
    if (format < AOT_OLDEST_FORMAT || format > AOT_NEWEST_FORMAT || count - 1 >= MAX_METHODS)
        return file;

    uint64_t table = memory_u64(memory, file->info + AOT_CALLS);
    AUTO_FREE uint8_t *calls = memory_copy(memory, table, (size_t)count * AOT_CALL_SIZE);
    if (!calls)
        return file;

    file->starts = alloc_resize(NULL, count, sizeof *file->starts);
    for (; file->count < count; file->count++) {
        size_t end = (size_t)(file->count + 1) * AOT_CALL_SIZE;
        int32_t distance;

        memcpy(&distance, calls + end - sizeof distance, sizeof distance);
        file->starts[file->count] = table + end + (uint64_t)(int64_t)distance;
    }
    return file;
}

void mono_aot_free(struct mono_aot_file *file)
{
    free(file->starts);
    free(file);
}

/* Reads a compressed integer, and moves `address` past it. */
static uint32_t read_packed(struct memory *memory, uint64_t *address)
{
    uint8_t bytes[5];
    struct cursor cursor = { bytes, sizeof bytes, false };
    uint32_t value =
        memory_read(memory, *address, bytes, sizeof bytes) ? cursor_packed(&cursor) : 0;

    *address += sizeof bytes - cursor.left;
    return value;
}

/* A table of offsets is cut into groups, in which each is given by its distance from the last. */
static uint32_t read_offset(struct memory *memory, uint64_t table, uint32_t index)
{
    struct {
        uint32_t count, group_size, groups, width;
    } head;
    uint32_t start = 0, offset = 0;

    if (!memory_read(memory, table, &head, sizeof head) || head.group_size - 1 >= MAX_GROUP ||
        head.width > sizeof start)
        return 0;

    uint64_t starts = table + sizeof head, group = index / head.group_size;
    if (!memory_read(memory, starts + group * head.width, &start, head.width))
        return 0;

    uint64_t next = starts + (uint64_t)head.groups * head.width + start;
    for (uint32_t i = 0; i <= index % head.group_size; i++)
        offset += read_packed(memory, &next);
    return offset;
}

static void find_program(struct memory *memory, const struct mono_aot_file *file, uint32_t index,
                         struct mono_method *method)
{
    uint64_t offsets = memory_u64(memory, file->info + AOT_METHOD_OFFSETS);
    uint64_t record =
        memory_u64(memory, file->info + AOT_BLOB) + read_offset(memory, offsets, index);

    if (read_packed(memory, &record) & AOT_HAS_UNWIND) {
        method->unwind = memory_u64(memory, file->info + AOT_UNWIND) + read_packed(memory, &record);
        method->unwind_size = read_packed(memory, &method->unwind);
    }
}

bool mono_aot_find(struct memory *memory, const struct mono_aot_file *file, uint64_t address,
                   struct mono_method *method)
{
    uint64_t start = memory_u64(memory, file->info + AOT_CODE_START);
    uint32_t index = file->count;

    /* A method that was not compiled has a call to the table itself, which is outside the code. */
    if (address >= memory_u64(memory, file->info + AOT_CODE_END))
        return false;
    for (uint32_t i = 0; i < file->count; i++) {
        if (file->starts[i] >= start && file->starts[i] <= address) {
            start = file->starts[i];
            index = i;
        }
    }
    if (index == file->count)
        return false;

    *method = (struct mono_method){
        .start = start,
        .image = memory_u64(memory, file->entry + JIT_SUBJECT),
        .row = index + 1,
    };
    find_program(memory, file, index, method);
    return true;
}
