#include "runtime/metadata.h"

#include <string.h>

#include "base/alloc.h"
#include "base/vec.h"

#define MAX_SECTIONS 32
#define MAX_STREAMS 8
#define MAX_NAME 512
#define MAX_NESTING 8
#define MAX_COLUMNS 9

/* A column is the index of a table, or one of the rest. */
enum column {
    END,
    MODULE, /* table 0 */
    TYPE_REF,
    TYPE_DEF,
    FIELD = MODULE + 0x04,
    METHOD = MODULE + 0x06,
    PARAMETER = MODULE + 0x08,
    INTERFACE,
    MEMBER_REF,
    CONSTANT,
    ATTRIBUTE,
    MARSHAL,
    SECURITY,
    CLASS_LAYOUT,
    FIELD_LAYOUT,
    SIGNATURE,
    EVENT_MAP,
    EVENT = MODULE + 0x14,
    PROPERTY_MAP,
    PROPERTY = MODULE + 0x17,
    SEMANTICS,
    METHOD_IMPL,
    MODULE_REF,
    TYPE_SPEC,
    IMPL_MAP,
    FIELD_RVA,
    ASSEMBLY = MODULE + 0x20,
    ASSEMBLY_REF = MODULE + 0x23,
    FILE_TABLE = MODULE + 0x26,
    EXPORTED_TYPE,
    RESOURCE,
    NESTED,
    GENERIC,
    METHOD_SPEC,
    CONSTRAINT,

    U16,
    U32,
    STRING, /* indexes of heaps, in the order of their bits in `wide_heaps` */
    GUID,
    BLOB,

    SCOPE, /* indexes of one of several tables */
    ANY_TYPE,
    MEMBER_PARENT,
    HAS_CONSTANT,
    HAS_ATTRIBUTE,
    CONSTRUCTOR,
    HAS_MARSHAL,
    HAS_SECURITY,
    HAS_SEMANTICS,
    ANY_METHOD,
    FORWARDED,
    IMPLEMENTATION,
};

static const struct {
    unsigned tag_bits;
    uint8_t tables[23];
} coded[] = {
    [SCOPE] = { 2, { MODULE, MODULE_REF, ASSEMBLY_REF, TYPE_REF } },
    [ANY_TYPE] = { 2, { TYPE_DEF, TYPE_REF, TYPE_SPEC } },
    [MEMBER_PARENT] = { 3, { TYPE_DEF, TYPE_REF, MODULE_REF, METHOD, TYPE_SPEC } },
    [HAS_CONSTANT] = { 2, { FIELD, PARAMETER, PROPERTY } },
    [HAS_ATTRIBUTE] = { 5, { METHOD,       FIELD,      TYPE_REF,      TYPE_DEF,  PARAMETER,
                             INTERFACE,    MEMBER_REF, MODULE,        SECURITY,  PROPERTY,
                             EVENT,        SIGNATURE,  MODULE_REF,    TYPE_SPEC, ASSEMBLY,
                             ASSEMBLY_REF, FILE_TABLE, EXPORTED_TYPE, RESOURCE,  GENERIC,
                             CONSTRAINT,   METHOD_SPEC } },
    [CONSTRUCTOR] = { 3, { METHOD, MEMBER_REF } },
    [HAS_MARSHAL] = { 1, { FIELD, PARAMETER } },
    [HAS_SECURITY] = { 2, { TYPE_DEF, METHOD, ASSEMBLY } },
    [HAS_SEMANTICS] = { 1, { EVENT, PROPERTY } },
    [ANY_METHOD] = { 1, { METHOD, MEMBER_REF } },
    [FORWARDED] = { 1, { FIELD, METHOD } },
    [IMPLEMENTATION] = { 2, { FILE_TABLE, ASSEMBLY_REF, EXPORTED_TYPE } },
};

/* Compilers write none of the tables that are left out. */
static const uint8_t columns[MODULE + METADATA_TABLES][MAX_COLUMNS + 1] = {
    [MODULE] = { U16, STRING, GUID, GUID, GUID },
    [TYPE_REF] = { SCOPE, STRING, STRING },
    [TYPE_DEF] = { U32, STRING, STRING, ANY_TYPE, FIELD, METHOD },
    [FIELD] = { U16, STRING, BLOB },
    [METHOD] = { U32, U16, U16, STRING, BLOB, PARAMETER },
    [PARAMETER] = { U16, U16, STRING },
    [INTERFACE] = { TYPE_DEF, ANY_TYPE },
    [MEMBER_REF] = { MEMBER_PARENT, STRING, BLOB },
    [CONSTANT] = { U16, HAS_CONSTANT, BLOB },
    [ATTRIBUTE] = { HAS_ATTRIBUTE, CONSTRUCTOR, BLOB },
    [MARSHAL] = { HAS_MARSHAL, BLOB },
    [SECURITY] = { U16, HAS_SECURITY, BLOB },
    [CLASS_LAYOUT] = { U16, U32, TYPE_DEF },
    [FIELD_LAYOUT] = { U32, FIELD },
    [SIGNATURE] = { BLOB },
    [EVENT_MAP] = { TYPE_DEF, EVENT },
    [EVENT] = { U16, STRING, ANY_TYPE },
    [PROPERTY_MAP] = { TYPE_DEF, PROPERTY },
    [PROPERTY] = { U16, STRING, BLOB },
    [SEMANTICS] = { U16, METHOD, HAS_SEMANTICS },
    [METHOD_IMPL] = { TYPE_DEF, ANY_METHOD, ANY_METHOD },
    [MODULE_REF] = { STRING },
    [TYPE_SPEC] = { BLOB },
    [IMPL_MAP] = { U16, FORWARDED, STRING, MODULE_REF },
    [FIELD_RVA] = { U32, FIELD },
    [ASSEMBLY] = { U32, U16, U16, U16, U16, U32, BLOB, STRING, STRING },
    [ASSEMBLY_REF] = { U16, U16, U16, U16, U32, BLOB, STRING, STRING, BLOB },
    [FILE_TABLE] = { U32, STRING, BLOB },
    [EXPORTED_TYPE] = { U32, U32, STRING, STRING, IMPLEMENTATION },
    [RESOURCE] = { U32, U32, STRING, IMPLEMENTATION },
    [NESTED] = { TYPE_DEF, TYPE_DEF },
};

enum {
    TYPE_NAME = 1,
    TYPE_NAMESPACE = 2,
    TYPE_FIRST_METHOD = 5,
    METHOD_NAME = 3,
    NESTED_INNER = 0,
    NESTED_OUTER = 1,
};

static uint32_t row_count(const struct metadata *metadata, enum column table)
{
    return metadata->rows[table - MODULE];
}

static unsigned width(const struct metadata *metadata, enum column column)
{
    bool is_wide = column == U32;

    if (column < U16) {
        is_wide = row_count(metadata, column) > UINT16_MAX;
    } else if (column >= SCOPE) {
        for (const uint8_t *table = coded[column].tables; *table; table++)
            is_wide |= row_count(metadata, *table) > (unsigned)UINT16_MAX >> coded[column].tag_bits;
    } else if (column >= STRING) {
        is_wide = metadata->wide_heaps >> (column - STRING) & 1;
    }
    return is_wide ? 4 : 2;
}

static uint64_t column_offset(const struct metadata *metadata, enum column table, unsigned column)
{
    uint64_t offset = 0;

    for (unsigned i = 0; i < column && columns[table][i]; i++)
        offset += width(metadata, columns[table][i]);
    return offset;
}

/* Rows count from 1. */
static uint32_t cell(const struct metadata *metadata, enum column table, uint32_t row,
                     unsigned column)
{
    uint64_t address = metadata->tables[table - MODULE] +
                       (row - 1) * column_offset(metadata, table, MAX_COLUMNS) +
                       column_offset(metadata, table, column);
    uint32_t value = 0;

    return row - 1 < row_count(metadata, table) &&
                   memory_read(metadata->memory, address, &value,
                               width(metadata, columns[table][column]))
               ? value
               : 0;
}

static uint16_t read_u16(struct memory *memory, uint64_t address)
{
    return (uint16_t)memory_u32(memory, address);
}

/* Where a relative virtual address is in an image that lies as in its file, or 0. */
static uint64_t find_in_file(struct memory *memory, uint64_t base, uint64_t header, uint32_t rva)
{
    struct {
        char name[8];
        uint32_t size, rva, file_size, file_offset, rest[4];
    } section;
    uint64_t at = header + 24 + read_u16(memory, header + 20);

    for (int i = 0; i < read_u16(memory, header + 6) && i < MAX_SECTIONS; i++) {
        if (memory_read(memory, at, &section, sizeof section) && rva - section.rva < section.size)
            return base + section.file_offset + (rva - section.rva);
        at += sizeof section;
    }
    return 0;
}

/* The PE header's 15th directory is the CLI header, which points to the metadata. */
static uint64_t find_root(struct memory *memory, uint64_t base, bool is_mapped)
{
    enum {
        PE32_MAGIC = 0x10b,
        PE32_CLI = 232,
        PE64_CLI = 248,
        CLI_METADATA = 8
    };
    uint64_t header = base + memory_u32(memory, base + 0x3c);
    bool is_32_bit = read_u16(memory, header + 24) == PE32_MAGIC;
    uint32_t rva = memory_u32(memory, header + (is_32_bit ? PE32_CLI : PE64_CLI));
    uint64_t cli = is_mapped ? base + rva : find_in_file(memory, base, header, rva);

    rva = memory_u32(memory, cli + CLI_METADATA);
    return is_mapped ? base + rva : find_in_file(memory, base, header, rva);
}

static uint64_t find_stream(struct memory *memory, uint64_t root, const char *wanted)
{
    uint64_t at = root + 20 + memory_u32(memory, root + 12); /* after the version's text */

    for (int i = 0, count = read_u16(memory, at - 2); i < count && i < MAX_STREAMS; i++) {
        AUTO_FREE char *name = memory_string(memory, at + 8, 32);

        if (!name)
            break;
        if (strcmp(name, wanted) == 0)
            return root + memory_u32(memory, at);
        at += 8 + (strlen(name) / 4 + 1) * 4;
    }
    return 0;
}

bool metadata_open(struct metadata *metadata, struct memory *memory, uint64_t base, bool is_mapped)
{
    enum {
        ROOT_MAGIC = 0x424a5342
    };
    struct {
        uint8_t version[6], wide_heaps, reserved;
        uint64_t present, sorted;
    } header;
    uint64_t root = find_root(memory, base, is_mapped), at = find_stream(memory, root, "#~");

    *metadata = (struct metadata){ memory, .strings = find_stream(memory, root, "#Strings") };
    if (memory_u32(memory, root) != ROOT_MAGIC || !memory_read(memory, at, &header, sizeof header))
        return false;
    metadata->wide_heaps = header.wide_heaps;
    at += sizeof header;
    for (size_t i = 0; i < ARRAY_COUNT(metadata->rows); i++) {
        if (header.present >> i & 1) {
            metadata->rows[i] = memory_u32(memory, at);
            at += sizeof(uint32_t);
        }
    }
    for (unsigned i = 0; i < METADATA_TABLES; i++) {
        if (metadata->rows[i] && !columns[MODULE + i][0])
            return false;
        metadata->tables[i] = at;
        at += metadata->rows[i] * column_offset(metadata, MODULE + i, MAX_COLUMNS);
    }
    return true;
}

/* NULL if it is empty. */
static char *text_in(const struct metadata *metadata, enum column table, uint32_t row,
                     unsigned column)
{
    uint32_t offset = cell(metadata, table, row, column);

    return offset ? memory_string(metadata->memory, metadata->strings + offset, MAX_NAME) : NULL;
}

/* The last row in which a sorted column is at most `value`, or 0. */
static uint32_t search(const struct metadata *metadata, enum column table, unsigned column,
                       uint32_t value)
{
    uint32_t low = 0, high = row_count(metadata, table);

    while (low < high) {
        uint32_t middle = high - (high - low) / 2;

        if (cell(metadata, table, middle, column) <= value)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

static uint32_t outer_type(const struct metadata *metadata, uint32_t type)
{
    uint32_t link = search(metadata, NESTED, NESTED_INNER, type);

    return cell(metadata, NESTED, link, NESTED_INNER) == type
               ? cell(metadata, NESTED, link, NESTED_OUTER)
               : 0;
}

uint32_t metadata_method_type(const struct metadata *metadata, uint32_t row)
{
    return search(metadata, TYPE_DEF, TYPE_FIRST_METHOD, row);
}

char *metadata_type_name(const struct metadata *metadata, uint32_t row, char joint)
{
    char *name = text_in(metadata, TYPE_DEF, row, TYPE_NAME);

    for (uint32_t outer, i = 0; name && i < MAX_NESTING && (outer = outer_type(metadata, row));
         i++, row = outer) {
        AUTO_FREE char *prefix = text_in(metadata, TYPE_DEF, outer, TYPE_NAME);

        alloc_replace(&name, prefix ? alloc_format("%s%c%s", prefix, joint, name) : NULL);
    }

    AUTO_FREE char *space = text_in(metadata, TYPE_DEF, row, TYPE_NAMESPACE);
    if (name && space)
        alloc_replace(&name, alloc_format("%s.%s", space, name));
    return name;
}

char *metadata_method_name(const struct metadata *metadata, uint32_t row)
{
    return text_in(metadata, METHOD, row, METHOD_NAME);
}
