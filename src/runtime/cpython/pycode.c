#include "runtime/cpython/pycode.h"

#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "base/text.h"
#include "model/own_code.h"
#include "runtime/cpython/pyobject.h"
#include "runtime/cpython/pysource.h"
#include "runtime/cpython/pystruct.h"
#include "runtime/cpython/pyvalue.h"

#define MAX_MARKED_VALUES 32
#define MAX_MARKED_SLOTS 256
#define ITERATORS                                                                                  \
    "range_iterator|list_iterator|tuple_iterator|enumerate|itertools.count|itertools.repeat"
#define MAX_TABLE_SIZE ((size_t)1 << 20)
#define INSTRUCTION_SIZE 2
#define MEMOS 509

/* What is left of a table of lines. */
struct table {
    const uint8_t *at, *end;
};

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

/* The copies follow their count. */
static uint64_t find_instructions(const struct pylayout *layout, uint64_t frame, uint64_t object)
{
    if (!layout->offsets[PY_CODE_COPIES])
        return object + layout->offsets[PY_CODE_INSTRUCTIONS];
    return pystruct_word(layout, pylayout_follow(layout, object, PY_CODE_COPIES),
                         WORD + WORD * (uint32_t)pylayout_follow(layout, frame, PY_FRAME_COPY));
}

/* 0 if it is not known. */
static unsigned find_line(const struct pylayout *layout, uint64_t frame, uint64_t object,
                          uint32_t first_line)
{
    struct memory *memory = layout->target->memory;
    uint64_t lines = pystruct_at(layout, pylayout_follow(layout, object, PY_CODE_LINES), 0);
    struct pysequence head;

    if (!memory_read(memory, lines, &head, sizeof head) || head.length > MAX_TABLE_SIZE)
        return 0;

    AUTO_FREE uint8_t *bytes = memory_copy(memory, lines + sizeof head, head.length);
    if (!bytes)
        return 0;

    struct table table = { bytes, bytes + head.length };
    uint64_t position = memory_u64(memory, frame + layout->offsets[PY_FRAME_POSITION]);
    uint64_t start = find_instructions(layout, frame, object);
    int64_t line = first_line;

    if (layout->minor == 9)
        line += count_lines_3_9(table, (int32_t)position);
    else if (layout->minor == 10)
        line += count_lines_3_10(table, (int64_t)(int32_t)position * INSTRUCTION_SIZE);
    else
        line += count_lines_3_11(table, (int32_t)(position - start));
    return line > 0 && line <= INT32_MAX ? (unsigned)line : 0;
}

/* The frame's code object, or 0. */
static uint64_t find_code(const struct pylayout *layout, uint64_t frame)
{
    uint64_t object = pylayout_follow(layout, frame, PY_FRAME_CODE) & ~REFERENCE_TAGS;

    return pystruct_member(layout, object, OBJECT_TYPE) == layout->code_type ? object : 0;
}

static const char *read_name(const struct pylayout *layout, uint64_t object, enum py_field field)
{
    return pyobject_string(layout, pylayout_follow(layout, object, field));
}

/* A code object may be freed, and another made in its place, but hardly with the same parts. */
struct pycode_memos {
    struct pycode_memo {
        struct place_key {
            uint64_t object, position, name, file, lines;
        } key;
        struct frame frame;
    } items[MEMOS];
};

struct pycode_memos *pycode_memos_new(void)
{
    return alloc_zeroed(1, sizeof(struct pycode_memos));
}

static bool describe(const struct pylayout *layout, uint64_t address, uint64_t object,
                     struct frame *frame)
{
    uint32_t first_line = (uint32_t)pylayout_follow(layout, object, PY_CODE_FIRST_LINE);

    /* The interpreter's own helpers, such as the one that follows __init__, have no first line. */
    if (first_line == 0)
        return false;

    *frame = (struct frame){
        .kind = FRAME_MANAGED,
        .function = read_name(layout, object, PY_CODE_NAME),
        .line = find_line(layout, address, object, first_line),
    };
    if (frame->line)
        frame->file = read_name(layout, object, PY_CODE_FILE);

    if (frame->file)
        pysource_translate(layout, address, frame);
    else
        frame->line = 0;
    if (layout->wants_locals && frame->function && frame_is_own(frame))
        frame->locals = pyvalue_list_locals(layout, address, frame);
    return frame->function;
}

bool pycode_describe(const struct pylayout *layout, uint64_t address, struct frame *frame)
{
    uint64_t object = find_code(layout, address);
    uint64_t position = pylayout_follow(layout, address, PY_FRAME_POSITION);

    if (!layout->memos || !object)
        return describe(layout, address, object, frame);

    struct place_key key = { object, layout->minor < 11 ? (uint32_t)position : position,
                             pylayout_follow(layout, object, PY_CODE_NAME),
                             pylayout_follow(layout, object, PY_CODE_FILE),
                             pylayout_follow(layout, object, PY_CODE_LINES) };
    struct pycode_memo *memo = &layout->memos->items[(key.object + key.position) % MEMOS];
    if (memcmp(&memo->key, &key, sizeof key) == 0)
        *frame = memo->frame;
    else if (describe(layout, address, object, frame))
        *memo = (struct pycode_memo){ key, *frame };
    else
        return false;
    return true;
}

/* Without its class. */
static const char *read_function(const struct pylayout *layout, uint64_t object)
{
    const char *name = read_name(layout, object, PY_CODE_NAME);
    const char *dot = name ? strrchr(name, '.') : NULL;

    return dot ? dot + 1 : name;
}

bool pycode_name(const struct pylayout *layout, uint64_t address, struct frame *frame)
{
    uint64_t object = find_code(layout, address);

    if ((uint32_t)pylayout_follow(layout, object, PY_CODE_FIRST_LINE) == 0)
        return false;
    *frame = (struct frame){
        .kind = FRAME_MANAGED,
        .function = read_function(layout, object),
        .file = read_name(layout, object, PY_CODE_FILE),
    };
    return frame->function && !text_matches(frame->function, "<interpreter trampoline>");
}

bool pycode_is(const struct pylayout *layout, uint64_t address, const char *functions,
               const char *files)
{
    uint64_t object = find_code(layout, address);

    return text_matches(read_function(layout, object), functions) &&
           text_matches(read_name(layout, object, PY_CODE_FILE), files);
}

pyobject_vec pycode_list_names(const struct pylayout *layout, uint64_t address)
{
    return pyobject_items(layout,
                          pyobject_attribute(layout, find_code(layout, address), "co_names"));
}

bool pycode_mentions(const struct pylayout *layout, uint64_t address, const char *name)
{
    AUTO_VEC pyobject_vec names = pycode_list_names(layout, address);

    VEC_EACH (each, &names) {
        if (pyobject_equals(layout, *each, name))
            return true;
    }
    return false;
}

/*
 * Such a handler drops the exception with no test: by PUSH_EXC_INFO and POP_TOP or, until 3.10, by
 * three POP_TOP that follow no JUMP_IF_NOT_EXC_MATCH.
 */
static const struct bare_except {
    unsigned since;
    const char *operations;
    uint8_t test;
} bare_excepts[] = {
    { 15, "\x1e\x1d", 0 }, { 14, "\x20\x1f", 0 },      { 13, "\x21\x20", 0 },
    { 11, "\x23\x01", 0 }, { 0, "\x01\x01\x01", 121 },
};

bool pycode_has_bare_except(const struct pylayout *layout, uint64_t address)
{
    uint64_t object = find_code(layout, address);
    uint64_t start = object + layout->offsets[PY_CODE_INSTRUCTIONS];
    uint64_t count = pystruct_member(layout, object, OBJECT_SIZE);
    const struct bare_except *form = bare_excepts;

    while (form->since > layout->minor)
        form++;
    if (layout->minor < 11) {
        object = pyobject_attribute(layout, object, "co_code");
        start = object + sizeof(struct pysequence);
        count = pystruct_member(layout, object, OBJECT_SIZE) / INSTRUCTION_SIZE;
    }
    count = MIN(count, MAX_TABLE_SIZE);

    AUTO_FREE uint8_t *bytes = memory_copy(layout->target->memory, start, count * INSTRUCTION_SIZE);
    size_t length = strlen(form->operations);
    if (!bytes)
        return false;
    for (size_t i = 0; i < count; i++)
        bytes[i] = bytes[i * INSTRUCTION_SIZE];
    for (size_t i = 1; i + length <= count; i++) {
        if (memcmp(bytes + i, form->operations, length) == 0 &&
            (!form->test || bytes[i - 1] != form->test))
            return true;
    }
    return false;
}

uint64_t pycode_local(const struct pylayout *layout, uint64_t address, size_t index)
{
    uint64_t offset = layout->offsets[PY_FRAME_LOCALS] + index * sizeof(uint64_t);

    return pystruct_word(layout, address, offset) & ~REFERENCE_TAGS;
}

/* Until 3.10 the shared ones have slots of their own, after the others. */
pyobject_vec pycode_list_locals(const struct pylayout *layout, uint64_t address)
{
    uint64_t code = find_code(layout, address);
    enum {
        NAMES_BEFORE_FILE = 16 /* co_localsplusnames, which is no attribute */
    };

    if (layout->minor >= 11)
        return pyobject_items(
            layout, pystruct_word(layout, code, layout->offsets[PY_CODE_FILE] - NAMES_BEFORE_FILE));

    pyobject_vec names = pyobject_items(layout, pyobject_attribute(layout, code, "co_varnames"));
    AUTO_VEC pyobject_vec shared =
        pyobject_items(layout, pyobject_attribute(layout, code, "co_cellvars"));
    VEC_EACH (name, &shared)
        VEC_PUSH(&names, *name);
    return names;
}

uint64_t pycode_variable(const struct pylayout *layout, uint64_t address, size_t index)
{
    uint64_t value = pycode_local(layout, address, index);

    return pyobject_is(layout, value, "cell") ? pystruct_member(layout, value, OBJECT_WRAPPED)
                                              : value;
}

/* The interpreter does not publish this offset, but it has kept its distance from the code's. */
uint64_t pycode_globals(const struct pylayout *layout, uint64_t address)
{
    int64_t words = layout->minor >= 12 ? 3 : layout->minor == 11 ? -3 : 2;

    return pystruct_word(layout, address, layout->offsets[PY_FRAME_CODE] + (uint64_t)words * WORD);
}

uint64_t pycode_named_local(const struct pylayout *layout, uint64_t address, const char *name)
{
    AUTO_VEC pyobject_vec names = pycode_list_locals(layout, address);

    for (size_t i = names.count; i-- > 0;) {
        if (pyobject_equals(layout, names.items[i], name))
            return pycode_variable(layout, address, i);
    }
    return 0;
}

/* A frame's stack follows its variables. */
static uint64_t find_top(const struct pylayout *layout, uint64_t address)
{
    uint64_t top = pylayout_follow(layout, address, PY_FRAME_TOP);

    if (layout->minor == 10)
        top = pylayout_follow(layout, address, PY_FRAME_STACK) + (uint32_t)top * sizeof top;
    else if (layout->minor >= 11 && layout->minor <= 13)
        top = address + layout->offsets[PY_FRAME_LOCALS] + (uint32_t)top * sizeof top;
    return top;
}

/* It is the value on top of the frame's stack or, since 3.15, the one below. */
uint64_t pycode_awaited(const struct pylayout *layout, uint64_t address)
{
    uint64_t depth = layout->minor >= 15 ? 2 : 1;

    return pystruct_word(layout, find_top(layout, address) - depth * WORD, 0) & ~REFERENCE_TAGS;
}

uint64_t pycode_mark_values(const struct pylayout *layout, uint64_t address, uint64_t mark)
{
    uint64_t size = find_top(layout, address) - address - layout->offsets[PY_FRAME_LOCALS];

    for (size_t i = 0; i < size / sizeof address && i < MAX_MARKED_VALUES; i++)
        mark = hash_number(mark, pycode_local(layout, address, i));
    return mark;
}

/* A new number often gets the address of the one before last. */
uint64_t pycode_mark_object(const struct pylayout *layout, uint64_t object, uint64_t mark)
{
    double number;

    mark = hash_number(mark, object);
    return pyobject_number(layout, object, &number) ? hash_bytes(mark, &number, sizeof number)
                                                    : mark;
}

/* Each has its count in its first two words. */
static uint64_t mark_iterator(const struct pylayout *layout, uint64_t object, uint64_t mark)
{
    mark = hash_number(mark, object);
    if (!pyobject_is(layout, object, ITERATORS))
        return mark;
    return hash_number(hash_number(mark, pystruct_member(layout, object, OBJECT_SIZE)),
                       pystruct_member(layout, object, OBJECT_ITEMS));
}

/*
 * A frame that runs does not record its stack's top, so all the slots count. Some point to freed
 * objects, whose memory other threads may since have used for numbers.
 */
uint64_t pycode_mark_call(const struct pylayout *layout, uint64_t address, uint64_t mark)
{
    struct memory *memory = layout->target->memory;
    uint64_t object = find_code(layout, address), variables, slots;
    uint64_t first_line = object + layout->offsets[PY_CODE_FIRST_LINE];

    if (!object)
        return mark;
    if (layout->minor >= 11) {
        /* co_nlocalsplus and co_stacksize are on either side of it. */
        variables = memory_u32(memory, first_line + sizeof(int32_t));
        slots = variables + memory_u32(memory, first_line - sizeof(int32_t));
    } else {
        uint64_t locals = address + layout->offsets[PY_FRAME_LOCALS];

        variables = (pylayout_follow(layout, address, PY_FRAME_STACK) - locals) / WORD;
        slots = pystruct_member(layout, address, OBJECT_SIZE);
    }
    mark = hash_number(hash_number(mark, object),
                       memory_u32(memory, address + layout->offsets[PY_FRAME_POSITION]));
    for (size_t i = 0; i < slots && i < MAX_MARKED_SLOTS; i++)
        mark = (i < variables ? pycode_mark_object
                              : mark_iterator)(layout, pycode_local(layout, address, i), mark);
    return mark;
}
