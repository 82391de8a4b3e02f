#include "runtime/go/golayout.h"

#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

#define MAX_FIELDS 256
#define MAX_SEARCH (UINT64_C(16) << 20) /* the linker puts small variables first */
#define MAX_ITEMS (UINT64_C(1) << 26)
#define MAX_REASON 64

/* Of internal/abi's Type, PtrType, StructType and StructField. */
enum {
    TYPE_FLAGS = 20,
    TYPE_NAME = 40,
    POINTER_TARGET = 48,
    STRUCT_FIELDS = 56,
    FLAG_EXTRA_STAR = 2,
};

struct field {
    uint64_t name, type, offset;
};

/* The pointer's type, then fields within fields. Of several paths, the first that exists counts. */
static const struct {
    enum gofield field;
    const char *type, *path[2];
} paths[] = {
    { G_M, "*runtime.g", { "m" } },
    { G_SP, "*runtime.g", { "sched", "sp" } },
    { G_PC, "*runtime.g", { "sched", "pc" } },
    { G_SELF, "*runtime.g", { "sched", "g" } },
    { G_SYSCALL_SP, "*runtime.g", { "syscallsp" } },
    { G_SYSCALL_PC, "*runtime.g", { "syscallpc" } },
    { G_STATUS, "*runtime.g", { "atomicstatus" } },
    { G_ID, "*runtime.g", { "goid" } },
    { G_REASON, "*runtime.g", { "waitreason" } },
    { G_START, "*runtime.g", { "startpc" } },
    { G_WAITING, "*runtime.g", { "waiting" } },
    { G_TURNS, "*runtime.g", { "trackingSeq" } },
    { M_TID, "*runtime.m", { "procid" } },
    { P_CACHE, "*runtime.p", { "sudogcache" } },
    { P_CACHE_BUFFER, "*runtime.p", { "sudogbuf" } },
    { P_TIMERS, "*runtime.p", { "timers", "heap" } },
    { P_TIMERS, "*runtime.p", { "timers" } },
    { SUDOG_G, "*runtime.sudog", { "g" } },
    { SUDOG_NEXT, "*runtime.sudog", { "waitlink" } },
    { SUDOG_CHANNEL, "*runtime.sudog", { "c" } },
    { CHANNEL_TYPE, "*runtime.hchan", { "elemtype" } },
    { CHANNEL_RECEIVERS, "*runtime.hchan", { "recvq", "first" } },
    { TIMER_WHEN, "*runtime.timer", { "when" } },
    { TIMER_PERIOD, "*runtime.timer", { "period" } },
    { TIMER_FUNCTION, "*runtime.timer", { "f" } },
    { TIMER_ARGUMENT, "*runtime.timer", { "arg" } },
    { TIMER_STATUS, "*runtime.timer", { "status" } },
    { TIMER_NEXT_WHEN, "*runtime.timer", { "nextwhen" } },
    { TIMER_STATE, "*runtime.timer", { "state" } },
};

uint64_t golayout_get(const struct golayout *layout, uint64_t object, enum gofield field)
{
    return memory_u64(layout->module->memory, object + layout->offsets[field]);
}

bool golayout_slice(const struct golayout *layout, uint64_t address, uint64_t limit,
                    struct goslice *slice)
{
    return memory_read(layout->module->memory, address, slice, sizeof *slice) &&
           slice->count <= slice->capacity && slice->count <= limit;
}

uint64_t golayout_item(const struct golayout *layout, struct goslice slice, uint64_t index)
{
    return memory_item(layout->module->memory, slice.items, index);
}

/* A byte of flags, and a length as a varint. A name of over 127 bytes is cut there. */
static char *read_name(struct memory *memory, uint64_t address)
{
    uint8_t head[4];
    size_t start = 2;

    if (!memory_read(memory, address, head, sizeof head))
        return NULL;
    while (start < sizeof head && head[start - 1] & 0x80)
        start++;
    return memory_string(memory, address + start, start > 2 ? 0x7f : head[1]);
}

char *golayout_type_name(const struct golayout *layout, uint64_t type)
{
    struct memory *memory = layout->module->memory;
    AUTO_FREE char *name =
        type ? read_name(memory, layout->module->types + memory_u32(memory, type + TYPE_NAME))
             : NULL;

    if (name && name[0] && memory_u32(memory, type + TYPE_FLAGS) & FLAG_EXTRA_STAR)
        return alloc_string(name + 1);
    return TAKE(name);
}

/* The links are to the types that have no name of their own, in the order of their spellings. */
static uint64_t find_type(const struct golayout *layout, const char *wanted)
{
    const struct gomodule *module = layout->module;

    for (uint64_t low = 0, high = module->type_link_count; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        uint64_t type = module->types +
                        memory_u32(module->memory, module->type_links + middle * sizeof(uint32_t));
        AUTO_FREE char *name = golayout_type_name(layout, type);
        int order = strcmp(wanted, name ?: "");

        if (order == 0)
            return type;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return 0;
}

/* Goes from a struct to its field. */
static bool enter(const struct golayout *layout, struct field *place, const char *wanted)
{
    struct memory *memory = layout->module->memory;
    struct goslice fields;
    struct field field;

    if (!golayout_slice(layout, place->type + STRUCT_FIELDS, MAX_FIELDS, &fields))
        return false;
    for (uint64_t i = 0; i < fields.count; i++) {
        if (!memory_read(memory, fields.items + i * sizeof field, &field, sizeof field))
            return false;

        AUTO_FREE char *name = read_name(memory, field.name);
        if (name && strcmp(name, wanted) == 0) {
            field.offset += place->offset;
            *place = field;
            return true;
        }
    }
    return false;
}

static bool read_offsets(struct golayout *layout)
{
    uint64_t *offsets = layout->offsets;

    for (size_t i = 0; i < GO_FIELDS; i++)
        offsets[i] = GO_ABSENT;
    ARRAY_EACH (row, paths) {
        uint64_t pointer = find_type(layout, row->type);
        struct field place = { .type =
                                   memory_u64(layout->module->memory, pointer + POINTER_TARGET) };

        if (offsets[row->field] == GO_ABSENT && enter(layout, &place, row->path[0]) &&
            (!row->path[1] || enter(layout, &place, row->path[1])))
            offsets[row->field] = place.offset;
    }
    for (size_t i = 0; i < TIMER_STATUS; i++) {
        if (offsets[i] == GO_ABSENT)
            return false;
    }
    return offsets[TIMER_STATE] != GO_ABSENT ||
           (offsets[TIMER_STATUS] != GO_ABSENT && offsets[TIMER_NEXT_WHEN] != GO_ABSENT);
}

static uint64_t first_item(const struct golayout *layout, uint64_t address)
{
    struct goslice slice;

    /* A pointer that is followed by two more, into the program, could pass for a long slice. */
    return golayout_slice(layout, address, MAX_ITEMS, &slice) && slice.count > 0 &&
                   slice.capacity <= MAX_ITEMS &&
                   (slice.count < layout->module->text || slice.count > layout->module->bss_end)
               ? golayout_item(layout, slice, 0)
               : 0;
}

static bool is_goroutine_list(const struct golayout *layout, uint64_t address)
{
    uint64_t g = first_item(layout, address);

    return g && golayout_get(layout, g, G_SELF) == g &&
           golayout_get(layout, g, G_ID) == MAIN_GOROUTINE;
}

static bool is_processor_list(const struct golayout *layout, uint64_t address)
{
    uint64_t p = first_item(layout, address);

    return p && golayout_get(layout, p, P_CACHE) == p + layout->offsets[P_CACHE_BUFFER];
}

char *golayout_reason(const struct golayout *layout, uint8_t reason)
{
    uint64_t string[2]; /* its bytes, and how many */

    return memory_read(layout->module->memory, layout->reasons + reason * sizeof string, string,
                       sizeof string) &&
                   string[1] > 0 && string[1] <= MAX_REASON
               ? memory_string(layout->module->memory, string[0], string[1])
               : NULL;
}

/* The reasons are renumbered between releases, but not the first two. */
static bool is_reason_list(const struct golayout *layout, uint64_t address)
{
    static const char second[] = "GC assist marking";
    struct memory *memory = layout->module->memory;
    uint64_t strings[2][2];
    char text[sizeof second - 1];

    return memory_read(memory, address, strings, sizeof strings) && strings[0][1] == 0 &&
           strings[1][1] == sizeof text && memory_read(memory, strings[1][0], text, sizeof text) &&
           memcmp(text, second, sizeof text) == 0;
}

static uint64_t search(const struct golayout *layout, uint64_t start, uint64_t end,
                       bool (*fits)(const struct golayout *layout, uint64_t address))
{
    for (uint64_t at = start; at < end && at - start < MAX_SEARCH; at += sizeof at) {
        if (fits(layout, at))
            return at;
    }
    return 0;
}

bool golayout_read(struct golayout *layout, struct gomodule *module)
{
    layout->module = module;
    if (!read_offsets(layout))
        return false;
    layout->goroutines = search(layout, module->bss, module->bss_end, is_goroutine_list);
    layout->processors = search(layout, module->bss, module->bss_end, is_processor_list);
    layout->reasons = search(layout, module->data, module->data_end, is_reason_list);
    return layout->goroutines && layout->processors && layout->reasons &&
           gocode_find_root(module,
                            golayout_get(layout, first_item(layout, layout->goroutines), G_START));
}
