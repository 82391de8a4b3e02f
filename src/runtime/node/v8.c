#include "runtime/node/v8.h"

#include <limits.h>
#include <sys/param.h>

#include "base/text.h"

#define UNCOMPRESSED_SMI_SHIFT 31
#define MAX_NESTING 32

/* Strings are the same in every version that has the constants below. */
enum {
    STRING_LENGTH = 12,
    STRING_CHARACTERS = 16,
    STRING_FIRST = 16, /* the string that it begins with, is a slice of, or stands for */
    STRING_SECOND = 24,
    STRING_SLICE_START = 24,
    STRING_EXTERNAL_DATA = 24,
};

enum string_type {
    FORM_SEQUENTIAL = 0,
    FORM_JOINED = 1,
    FORM_EXTERNAL = 2,
    FORM_SLICE = 3,
    FORM_FORWARDED = 5,
    FORM_MASK = 7,
    IS_ONE_BYTE = 8,
    IS_UNCACHED = 16, /* only a virtual call would tell where its data are */
    FIRST_OTHER_TYPE = 128,
};

/* Some have been renamed. */
static const char *const symbols[V8_CONSTANTS][3] = {
    [V8_MAJOR_VERSION] = { "_ZN2v88internal7Version6major_E" },
    [V8_SMI_SHIFT] = { "v8dbg_SmiShiftSize" },
    [V8_FRAME_CONTEXT] = { "v8dbg_off_fp_context" },
    [V8_FRAME_FUNCTION] = { "v8dbg_off_fp_function" },
    [V8_FRAME_BYTECODE] = { "v8dbg_off_fp_bytecode_array" },
    [V8_FRAME_BYTECODE_OFFSET] = { "v8dbg_off_fp_bytecode_offset" },
    [V8_MAP_TYPE] = { "v8dbg_class_Map__instance_type__uint16_t" },
    [V8_FUNCTION_CONTEXT] = { "v8dbg_class_JSFunction__context__Context" },
    [V8_FUNCTION_SHARED] = { "v8dbg_class_JSFunction__shared__SharedFunctionInfo" },
    [V8_SHARED_NAME] = {
        "v8dbg_class_SharedFunctionInfo__name_or_scope_info__Tagged_NameOrScopeInfoT_",
        "v8dbg_class_SharedFunctionInfo__name_or_scope_info__Tagged_Object_",
        "v8dbg_class_SharedFunctionInfo__name_or_scope_info__Object",
    },
    [V8_SHARED_SCRIPT] = {
        "v8dbg_class_SharedFunctionInfo__script__Tagged_HeapObject_",
        "v8dbg_class_SharedFunctionInfo__script_or_debug_info__HeapObject",
    },
    [V8_SCOPE_LOCALS] = { "v8dbg_scopeinfo_idx_ncontextlocals" },
    [V8_SCRIPT_NAME] = { "v8dbg_class_Script__name__Object" },
    [V8_SCRIPT_SOURCE] = { "v8dbg_class_Script__source__Object" },
    [V8_TYPE_BYTECODE] = { "v8dbg_type_BytecodeArray__BYTECODE_ARRAY_TYPE" },
    [V8_TYPE_FUNCTION] = { "v8dbg_type_JSFunction__JS_FUNCTION_TYPE" },
    [V8_TYPE_NUMBER] = { "v8dbg_type_HeapNumber__HEAP_NUMBER_TYPE" },
    [V8_TYPE_OBJECT] = { "v8dbg_type_JSObject__JS_OBJECT_TYPE" },
    [V8_TYPE_SCOPE] = { "v8dbg_type_ScopeInfo__SCOPE_INFO_TYPE" },
    [V8_TYPE_SCRIPT] = { "v8dbg_type_Script__SCRIPT_TYPE" },
    [V8_TYPE_SHARED] = { "v8dbg_type_SharedFunctionInfo__SHARED_FUNCTION_INFO_TYPE" },
};

/* V8 may map a part of its file a second time, near the code that it compiles. */
static const struct mapping *find_start(const struct maps *maps)
{
    const char *files = maps_find_code(maps, NODE_LIBRARIES) ? NODE_LIBRARIES : NODE_PROGRAMS;

    VEC_EACH (mapping, &maps->mappings) {
        if (mapping->offset == 0 && text_matches(text_basename(mapping->path), files))
            return mapping;
    }
    return NULL;
}

void v8_load(struct v8 *v8, const struct inspection *inspection)
{
    const struct mapping *file = find_start(&inspection->target->maps);

    v8->memory = inspection->target->memory;
    for (size_t i = 0; i < V8_CONSTANTS; i++) {
        uint64_t address = 0;

        ARRAY_EACH (name, symbols[i]) {
            if (*name && !address)
                address = code_find_symbol(inspection->code, file, *name);
        }
        if (!memory_read(v8->memory, address, &v8->constants[i], sizeof v8->constants[i])) {
            v8->obstacle = "a Node whose layout is not known";
            return;
        }
    }
    if (v8->constants[V8_SMI_SHIFT] != UNCOMPRESSED_SMI_SHIFT)
        v8->obstacle = "a Node with compressed pointers";
}

uint64_t v8_word(const struct v8 *v8, uint64_t object, int64_t offset)
{
    return v8_is_object(object) ? memory_u64(v8->memory, object - 1 + (uint64_t)offset) : 0;
}

uint64_t v8_field(const struct v8 *v8, uint64_t object, enum v8_constant field)
{
    return v8_word(v8, object, v8->constants[field]);
}

uint64_t v8_frame_slot(const struct v8 *v8, uint64_t fp, enum v8_constant slot)
{
    return memory_u64(v8->memory, fp + (uint64_t)v8->constants[slot]);
}

int v8_type(const struct v8 *v8, uint64_t value)
{
    uint64_t map = v8_word(v8, value, 0), map_of_maps = v8_word(v8, map, 0);

    /* Only the map of all maps is its own map. */
    if (!map_of_maps || v8_word(v8, map_of_maps, 0) != map_of_maps)
        return -1;
    return (uint16_t)v8_field(v8, map, V8_MAP_TYPE);
}

bool v8_is(const struct v8 *v8, uint64_t value, enum v8_constant type)
{
    return v8_type(v8, value) == v8->constants[type];
}

bool v8_is_string(const struct v8 *v8, uint64_t value)
{
    return (unsigned)v8_type(v8, value) < FIRST_OTHER_TYPE;
}

static uint32_t length_of(const struct v8 *v8, uint64_t string)
{
    return v8_is_string(v8, string) ? memory_u32(v8->memory, string - 1 + STRING_LENGTH) : 0;
}

static bool read_flat(const struct v8 *v8, uint64_t data, bool is_one_byte, uint64_t from,
                      uint32_t count, uint16_t *units)
{
    if (!is_one_byte)
        return memory_read(v8->memory, data + from * sizeof *units, units, count * sizeof *units);
    if (!memory_read(v8->memory, data + from, units, count))
        return false;
    while (count-- > 0)
        units[count] = ((const uint8_t *)units)[count];
    return true;
}

// NOLINTNEXTLINE(misc-no-recursion): strings nest, to a limit
static bool read_nested(const struct v8 *v8, uint64_t string, uint64_t from, uint32_t count,
                        uint16_t *units, unsigned depth)
{
    if (count == 0)
        return true;
    if (depth == MAX_NESTING || from + count > length_of(v8, string))
        return false;

    int type = v8_type(v8, string);
    uint64_t first = v8_word(v8, string, STRING_FIRST);

    switch (type & FORM_MASK) {
    case FORM_SEQUENTIAL:
        return read_flat(v8, string - 1 + STRING_CHARACTERS, type & IS_ONE_BYTE, from, count,
                         units);
    case FORM_EXTERNAL:
        return !(type & IS_UNCACHED) && read_flat(v8, v8_word(v8, string, STRING_EXTERNAL_DATA),
                                                  type & IS_ONE_BYTE, from, count, units);
    case FORM_SLICE:
        from += (uint32_t)v8_integer(v8_word(v8, string, STRING_SLICE_START));
        return read_nested(v8, first, from, count, units, depth + 1);
    case FORM_FORWARDED:
        return read_nested(v8, first, from, count, units, depth + 1);
    case FORM_JOINED: {
        uint32_t joint = length_of(v8, first);
        uint32_t before = from < joint ? MIN(count, (uint32_t)(joint - from)) : 0;

        return read_nested(v8, first, from, before, units, depth + 1) &&
               read_nested(v8, v8_word(v8, string, STRING_SECOND), from + before - joint,
                           count - before, units + before, depth + 1);
    }
    default:
        return false;
    }
}

bool v8_read_units(const struct v8 *v8, uint64_t string, uint32_t from, uint32_t count,
                   uint16_t *units)
{
    return read_nested(v8, string, from, count, units, 0);
}

char *v8_string(const struct v8 *v8, uint64_t string)
{
    uint16_t units[PATH_MAX];
    uint32_t length = length_of(v8, string);

    if (length == 0 || length > ARRAY_COUNT(units) || !v8_read_units(v8, string, 0, length, units))
        return NULL;
    return text_from_utf16(units, length);
}
