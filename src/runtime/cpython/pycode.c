#include "runtime/cpython/pycode.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "base/text.h"

#define MAX_CHARACTERS 1024
#define MAX_TABLE_SIZE ((size_t)1 << 20)
#define INSTRUCTION_SIZE 2
#define REFERENCE_TAGS UINT64_C(3) /* since 3.14, a frame keeps flags in its pointers */

/* How both `str` and `bytes` begin. */
struct sequence {
    uint64_t references, type, length, hash;
};

struct string {
    struct sequence head;
    unsigned interned : 2, width : 3, is_compact : 1, is_ascii : 1;
};

/* What is left of a table of lines. */
struct table {
    const uint8_t *at, *end;
};

/* Bytes of a file name that were not UTF-8 are kept as these code points. */
static bool is_escaped_byte(uint32_t character)
{
    return character >= 0xdc80 && character <= 0xdcff;
}

static const char *read_string(const struct pylayout *layout, uint64_t address)
{
    struct memory *memory = layout->target->memory;
    struct string string;

    if (!memory_read(memory, address, &string, sizeof string) ||
        string.head.type != layout->string_type || !string.is_compact ||
        string.width > sizeof(uint32_t))
        return NULL;
    if (layout->minor >= 12)
        address += string.is_ascii ? 40 : 56;
    else
        address += string.is_ascii ? 48 : 72;

    struct text text;
    FILE *out = text_begin(&text);
    for (size_t i = 0; i < MIN(string.head.length, MAX_CHARACTERS); i++) {
        uint32_t character = 0;

        if (!memory_read(memory, address + i * string.width, &character, string.width))
            break;
        if (is_escaped_byte(character))
            fputc((uint8_t)character, out);
        else
            fprintf(out, "%lc", character);
    }

    AUTO_FREE char *bytes = text_end(&text);
    return catalog_string(layout->catalog, bytes);
}

static uint8_t take_byte(struct table *table)
{
    return table->at < table->end ? *table->at++ : 0;
}

/* Each of these three says how far the instruction at byte `position` is from the first line. */

/* Pairs of steps: to where a line's code starts, and to that line. */
static int64_t count_lines_3_9(struct table table, int64_t position)
{
    int64_t lines = 0;

    while (table.at < table.end && (position -= take_byte(&table)) >= 0)
        lines += (int8_t)take_byte(&table);
    return lines;
}

/* Pairs of a range's size and the step to its line. */
static int64_t count_lines_3_10(struct table table, int64_t position)
{
    int64_t lines = 0;

    while (table.at < table.end && position >= 0) {
        position -= take_byte(&table);

        int8_t step = (int8_t)take_byte(&table);
        lines += step == INT8_MIN ? 0 : step;
    }
    return lines;
}

/* Six bits to a byte, the lowest first; and the lowest of all is the sign. */
static int64_t take_signed(struct table *table)
{
    uint64_t value = 0;
    uint8_t byte = 0x40;

    for (unsigned shift = 0; shift < 36 && byte & 0x40; shift += 6) {
        byte = take_byte(table);
        value |= (uint64_t)(byte & 0x3f) << shift;
    }
    return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

/* Only the first byte of an entry has the top bit. Four bits give its form, and three its range. */
static int64_t count_lines_3_11(struct table table, int64_t position)
{
    enum form {
        SAME_LINE = 10,
        NEXT_LINE,
        LINE_AFTER_NEXT,
        WITHOUT_COLUMNS,
        LONG,
    };
    int64_t lines = 0;

    while (table.at < table.end && position >= 0) {
        uint8_t byte = take_byte(&table);
        int form = byte >> 3 & 0xf;

        if (!(byte & 0x80))
            continue;
        position -= (int64_t)((byte & 7) + 1) * INSTRUCTION_SIZE;
        if (form == NEXT_LINE || form == LINE_AFTER_NEXT)
            lines += form - SAME_LINE;
        else if (form == WITHOUT_COLUMNS || form == LONG)
            lines += take_signed(&table);
    }
    return lines;
}

/* 0 if it is not known. */
static unsigned find_line(const struct pylayout *layout, uint64_t frame, uint64_t object,
                          uint32_t first_line)
{
    struct memory *memory = layout->target->memory;
    uint64_t lines = memory_u64(memory, object + layout->offsets[PY_CODE_LINES]);
    struct sequence head;

    if (!memory_read(memory, lines, &head, sizeof head) || head.length > MAX_TABLE_SIZE)
        return 0;

    AUTO_FREE uint8_t *bytes = alloc_zeroed(head.length + 1, 1);
    if (!memory_read(memory, lines + sizeof head, bytes, head.length))
        return 0;

    struct table table = { bytes, bytes + head.length };
    uint64_t position = memory_u64(memory, frame + layout->offsets[PY_FRAME_POSITION]);
    uint64_t start = object + layout->offsets[PY_CODE_INSTRUCTIONS];
    int64_t line = first_line;

    if (layout->minor == 9)
        line += count_lines_3_9(table, (int32_t)position);
    else if (layout->minor == 10)
        line += count_lines_3_10(table, (int64_t)(int32_t)position * INSTRUCTION_SIZE);
    else
        line += count_lines_3_11(table, (int32_t)(position - start));
    return line > 0 && line <= INT32_MAX ? (unsigned)line : 0;
}

bool pycode_describe(const struct pylayout *layout, uint64_t address, struct frame *frame)
{
    struct memory *memory = layout->target->memory;
    uint64_t object =
        memory_u64(memory, address + layout->offsets[PY_FRAME_CODE]) & ~REFERENCE_TAGS;
    uint32_t first_line = memory_u32(memory, object + layout->offsets[PY_CODE_FIRST_LINE]);

    /* The interpreter's own helpers, such as the one that follows __init__, have no first line. */
    if (memory_u64(memory, object + offsetof(struct sequence, type)) != layout->code_type ||
        first_line == 0)
        return false;

    *frame = (struct frame){
        .kind = FRAME_MANAGED,
        .function = read_string(layout, memory_u64(memory, object + layout->offsets[PY_CODE_NAME])),
        .line = find_line(layout, address, object, first_line),
    };
    if (frame->line)
        frame->file =
            read_string(layout, memory_u64(memory, object + layout->offsets[PY_CODE_FILE]));
    if (!frame->file)
        frame->line = 0;
    return frame->function;
}
