#include "runtime/mono/metadata.h"

#include "base/alloc.h"
#include "runtime/mono/layout.h"
#include "runtime/mono/object.h"

#define MAX_NESTING 8

enum table_id {
    TABLE_TYPE = 0x02,
    TABLE_METHOD = 0x06,
    TABLE_NESTING = 0x29,
};

enum column {
    COLUMN_TYPE_NAME = 1,
    COLUMN_TYPE_NAMESPACE = 2,
    COLUMN_TYPE_FIRST_METHOD = 5,
    COLUMN_METHOD_NAME = 3,
    COLUMN_INNER_TYPE = 0,
    COLUMN_OUTER_TYPE = 1,
};

/* MonoTableInfo */
struct table {
    uint64_t base;
    uint32_t rows : 24, row_size : 8;
    uint32_t widths; /* two bits for each column: its size less one */
};
_Static_assert(sizeof(struct table) == TABLE_INFO_SIZE, "the size of a MonoTableInfo");

static struct table read_table(struct memory *memory, uint64_t image, enum table_id id)
{
    struct table table;
    uint64_t address = image + IMAGE_TABLES + id * sizeof table;

    return memory_read(memory, address, &table, sizeof table) ? table : (struct table){ 0 };
}

static unsigned width_of(const struct table *table, unsigned column)
{
    return (table->widths >> 2 * column & 3) + 1;
}

/* Rows count from 1. One that does not exist gives 0. */
static uint32_t read_cell(struct memory *memory, const struct table *table, uint32_t row,
                          enum column column)
{
    uint64_t address = table->base + (uint64_t)(row - 1) * table->row_size;
    uint32_t value = 0;

    for (unsigned i = 0; i < column; i++)
        address += width_of(table, i);
    return row - 1 < table->rows && memory_read(memory, address, &value, width_of(table, column))
               ? value
               : 0;
}

/* The last row in which a sorted column is at most `value`, or 0. */
static uint32_t search(struct memory *memory, const struct table *table, enum column column,
                       uint32_t value)
{
    uint32_t low = 0, high = table->rows;

    while (low < high) {
        uint32_t middle = high - (high - low) / 2;

        if (read_cell(memory, table, middle, column) <= value)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

static char *read_string(struct memory *memory, uint64_t image, const struct table *table,
                         uint32_t row, enum column column)
{
    uint64_t heap = memory_u64(memory, image + IMAGE_STRINGS);

    return memory_string(memory, heap + read_cell(memory, table, row, column), MONO_MAX_NAME);
}

char *mono_metadata_name(struct memory *memory, uint64_t image, uint32_t row)
{
    const struct table methods = read_table(memory, image, TABLE_METHOD);
    const struct table types = read_table(memory, image, TABLE_TYPE);
    const struct table nesting = read_table(memory, image, TABLE_NESTING);
    AUTO_FREE char *name = read_string(memory, image, &methods, row, COLUMN_METHOD_NAME);
    uint32_t type = search(memory, &types, COLUMN_TYPE_FIRST_METHOD, row);

    for (int depth = 0; name && *name && depth < MAX_NESTING; depth++) {
        AUTO_FREE char *class = read_string(memory, image, &types, type, COLUMN_TYPE_NAME);
        AUTO_FREE char *space = read_string(memory, image, &types, type, COLUMN_TYPE_NAMESPACE);
        uint32_t link = search(memory, &nesting, COLUMN_INNER_TYPE, type);

        if (!class || !*class || !space)
            return NULL;
        alloc_replace(&name, alloc_format("%s%c%s", class, depth ? '/' : ':', name));
        if (read_cell(memory, &nesting, link, COLUMN_INNER_TYPE) != type)
            return alloc_format("%s%s%s", space, *space ? "." : "", name);
        type = read_cell(memory, &nesting, link, COLUMN_OUTER_TYPE);
    }
    return NULL;
}
