/* Mono's own symbol files, as `mcs -debug` writes them. Their line programs resemble DWARF's. */
#include <dwarf.h>
#include <string.h>

#include "base/alloc.h"
#include "runtime/assembly/symbol_file.h"

#define MAGIC UINT64_C(0x45e82623fd7fa614)
#define MAJOR_VERSION 50

enum {
    GUID = 16,
    SOURCE_TABLE = 60,
    METHOD_COUNT = 68,
    METHOD_TABLE = 72,
    LINE_BASE = 96,
    LINE_RANGE = 100,
    OPCODE_BASE = 104,

    SOURCE_SIZE = 8,
    SOURCE_NAME = 4,
    METHOD_SIZE = 12,
    METHOD_PROGRAM = 8,
};

struct position {
    uint32_t offset, source, line;
};

static uint32_t word_at(struct cursor file, uint64_t offset)
{
    file = cursor_at(file, offset);
    return (uint32_t)cursor_fixed(&file, sizeof(uint32_t));
}

static struct cursor read_guid(struct cursor file)
{
    struct cursor guid = cursor_at(file, GUID);

    guid.broken |= cursor_fixed(&file, 8) != MAGIC || cursor_fixed(&file, 4) != MAJOR_VERSION;
    return cursor_take(&guid, SYMBOL_FILE_GUID_SIZE);
}

static struct cursor find_program(struct cursor file, uint32_t token)
{
    uint32_t low = 0, high = word_at(file, METHOD_COUNT);

    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        uint64_t method = word_at(file, METHOD_TABLE) + (uint64_t)middle * METHOD_SIZE;

        if (word_at(file, method) == token)
            return cursor_at(file, word_at(file, method + METHOD_PROGRAM));
        if (word_at(file, method) < token)
            low = middle + 1;
        else
            high = middle;
    }
    return (struct cursor){ .broken = true };
}

/* Runs the program up to its next row. False at its end. */
static bool next_row(struct cursor file, struct cursor *program, struct position *position)
{
    uint32_t range = word_at(file, LINE_RANGE), first_special = word_at(file, OPCODE_BASE);

    while (range > 0 && program->left > 0) {
        uint32_t code = (uint32_t)cursor_fixed(program, 1);

        if (code >= first_special) {
            position->offset += (code - first_special) / range;
            position->line += word_at(file, LINE_BASE) + (code - first_special) % range;
            return true;
        }
        if (code == DW_LNS_copy)
            return true;
        if (code == DW_LNS_advance_pc) {
            position->offset += cursor_leb128(program);
        } else if (code == DW_LNS_advance_line) {
            position->line += cursor_leb128(program);
        } else if (code == DW_LNS_set_file) {
            position->source = cursor_leb128(program);
        } else if (code == DW_LNS_const_add_pc) {
            position->offset += (UINT8_MAX - first_special) / range;
        } else {
            struct cursor extended = cursor_take(program, cursor_fixed(program, 1));

            if (code != 0 || cursor_fixed(&extended, 1) == DW_LNE_end_sequence)
                return false;
        }
    }
    return false;
}

static char *find_line(struct cursor file, uint32_t token, uint32_t il_offset, unsigned *line)
{
    struct cursor program = find_program(file, token);
    struct position position = { .source = 1, .line = 1 }, found = { 0 };

    while (next_row(file, &program, &position) && position.offset <= il_offset) {
        if (position.line != SYMBOL_FILE_HIDDEN_LINE)
            found = position;
    }
    if (!found.source || program.broken)
        return NULL;

    uint64_t source = word_at(file, SOURCE_TABLE) + (uint64_t)(found.source - 1) * SOURCE_SIZE;
    struct cursor name = cursor_at(file, word_at(file, source + SOURCE_NAME));
    name = cursor_take(&name, cursor_leb128(&name));
    *line = found.line;
    return name.left ? alloc_checked(strndup((const char *)name.bytes, name.left)) : NULL;
}

const struct symbol_format mdb_format = { ".mdb", true, read_guid, find_line };
