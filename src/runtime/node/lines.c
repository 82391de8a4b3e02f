#include "runtime/node/lines.h"

#include <sys/param.h>

#include "base/alloc.h"

#define MAX_TABLE (1 << 20)
#define MAX_SEARCHED (64 << 20)
#define CHUNK 4096
#define ENTRY UINT32_MAX /* the offset before the first, which has the function's own place */

enum {
    ARRAY_LENGTH = 8,
    ARRAY_DATA = 16,
    SCRIPT_FIRST_LINE = 24,
    SHARED_DATA = 8,
    UNCOMPILED_NAME = 8,
    UNCOMPILED_START = 16,
};

struct v8_source {
    uint64_t string;
    uint32_t searched;
    bool after_return;
    VEC(uint32_t) line_ends;
};

/* What V8 does not export. With another version, frames have no lines. */
static const struct format {
    int first_version, last_version;
    int bytecode_header, bytecode_table;
    bool has_flag_bits; /* a step in the bytecode has two flags below it, and not one as its sign */
} formats[] = {
    { 10, 11, 54, 32, false },
    { 12, 13, 64, 24, false },
    { 14, 14, 64, 24, true },
};

static const struct format *format_of(const struct v8 *v8)
{
    int version = v8->constants[V8_MAJOR_VERSION];

    ARRAY_EACH (format, formats) {
        if (version >= format->first_version && version <= format->last_version)
            return format;
    }
    return NULL;
}

static uint32_t array_length(const struct v8 *v8, uint64_t array)
{
    return (uint32_t)v8_integer(v8_word(v8, array, ARRAY_LENGTH));
}

static uint64_t take_number(const uint8_t **at, const uint8_t *end)
{
    uint64_t number = 0;

    for (unsigned shift = 0; *at < end && shift < 64; shift += 7) {
        number |= (uint64_t)(**at & 0x7f) << shift;
        if (!(*(*at)++ & 0x80))
            break;
    }
    return number;
}

/*
 * The place in the source of the bytecode at `offset`, counted from 1; or 0. The table is a list of
 * steps in the bytecode and in the source, and the latter have their sign in the lowest bit.
 */
static uint32_t find_position(const struct v8 *v8, const struct format *format, uint64_t bytecode,
                              uint32_t offset)
{
    uint64_t table = v8_word(v8, bytecode, format->bytecode_table);
    uint32_t size = array_length(v8, table), limit = array_length(v8, bytecode);

    if ((offset >= limit && offset != ENTRY) || size == 0 || size > MAX_TABLE)
        return 0;

    AUTO_FREE uint8_t *bytes = memory_copy(v8->memory, table - 1 + ARRAY_DATA, size);
    uint64_t code = 0, position = 0, found = 0; /* `code` counts from 1, after the entry */

    if (!bytes)
        return 0;
    for (const uint8_t *at = bytes, *end = bytes + size; at < end;) {
        code += take_number(&at, end) >> (format->has_flag_bits ? 2 : 1);

        uint64_t step = take_number(&at, end);
        position += step >> 1 ^ -(step & 1);

        /* The lowest bit, and those above the thirty-first, are for compiled code alone. */
        if (code > limit || position & 1 || position > INT32_MAX)
            return 0;
        if (code <= offset + 1)
            found = position >> 1;
    }
    return (uint32_t)found;
}

static struct v8_source *find_source(struct v8_lines *lines, uint64_t string)
{
    VEC_EACH (source, &lines->sources) {
        if (source->string == string)
            return source;
    }
    return VEC_PUSH(&lines->sources, (struct v8_source){ .string = string });
}

static bool search_up_to(struct v8_lines *lines, const struct v8 *v8, struct v8_source *source,
                         uint32_t end)
{
    enum {
        LINE_SEPARATOR = 0x2028,
        PARAGRAPH_SEPARATOR = 0x2029
    };

    while (source->searched < end) {
        uint16_t units[CHUNK];
        uint32_t count = MIN(CHUNK, end - source->searched);

        lines->searched += count;
        if (lines->searched > MAX_SEARCHED ||
            !v8_read_units(v8, source->string, source->searched, count, units))
            return false;
        for (const uint16_t *unit = units; unit < units + count; unit++, source->searched++) {
            if (*unit == '\r' || (*unit == '\n' && !source->after_return) ||
                *unit == LINE_SEPARATOR || *unit == PARAGRAPH_SEPARATOR)
                VEC_PUSH(&source->line_ends, source->searched);
            source->after_return = *unit == '\r';
        }
    }
    return true;
}

static unsigned find_line(struct v8_lines *lines, const struct v8 *v8, uint64_t script,
                          uint32_t position)
{
    struct v8_source *source = find_source(lines, v8_field(v8, script, V8_SCRIPT_SOURCE));
    int64_t line = INT64_C(1) + v8_integer(v8_word(v8, script, SCRIPT_FIRST_LINE));

    if (position == 0 || !search_up_to(lines, v8, source, position - 1))
        return 0;
    VEC_EACH (end, &source->line_ends)
        line += *end < position - 1;
    return line > 0 && line <= INT32_MAX ? (unsigned)line : 0;
}

unsigned v8_lines_find(struct v8_lines *lines, const struct v8 *v8, uint64_t fp, uint64_t script)
{
    const struct format *format = format_of(v8);
    uint64_t bytecode = v8_frame_slot(v8, fp, V8_FRAME_BYTECODE);
    uint64_t offset = v8_frame_slot(v8, fp, V8_FRAME_BYTECODE_OFFSET); /* from `bytecode` itself */

    if (!format || v8_is_object(offset) || !v8_is(v8, bytecode, V8_TYPE_BYTECODE))
        return 0;

    uint32_t position = find_position(
        v8, format, bytecode, (uint32_t)v8_integer(offset) + 1 - (uint32_t)format->bytecode_header);
    return find_line(lines, v8, script, position);
}

/* Until it is first called, a function has no bytecode, but a name and its place in the source. */
unsigned v8_lines_find_start(struct v8_lines *lines, const struct v8 *v8, uint64_t shared,
                             uint64_t script)
{
    const struct format *format = format_of(v8);
    uint64_t data = v8_word(v8, shared, SHARED_DATA);

    if (format && v8_is(v8, data, V8_TYPE_BYTECODE))
        return find_line(lines, v8, script, find_position(v8, format, data, ENTRY));
    if (format && v8_is_string(v8, v8_word(v8, data, UNCOMPILED_NAME)))
        return find_line(lines, v8, script, (uint32_t)v8_word(v8, data, UNCOMPILED_START) + 1);
    return 0;
}

void v8_lines_clear(struct v8_lines *lines)
{
    VEC_EACH (source, &lines->sources)
        VEC_FREE(&source->line_ends);
    VEC_FREE(&lines->sources);
}
