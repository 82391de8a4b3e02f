#include "runtime/ruby/rbobject.h"

#include <limits.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

#define MAX_DATA_SIZE (1 << 20)
#define MAX_CLASS_VARIABLES 64

enum {
    TYPE_MASK = 0x1f,
    KIND_SHIFT = 12,
    KIND_MASK = 0xf,
    STRING_IS_APART = 1 << 13,
    STRING_LENGTH_SHIFT = 14,
    STRING_LENGTH_MASK = 0x1f,
    ARRAY_IS_EMBEDDED = 1 << 13,
    ARRAY_LENGTH_SHIFT = 15,
    LENGTH = 16,
    STRING_TEXT = 24,
    ARRAY_ITEMS = 32,
    DATA_FLAGS = 24,
    DATA_POINTER = 32,
};

/* Names are kept in pages, as pairs of a string and a symbol. An operator's id is its number. */
enum {
    IDS_PER_PAGE = 512,
    OPERATOR_IDS = 1024,
    ID_SCOPE_BITS = 4,
};

/* An st_table, and the extension of a class that has one. */
enum {
    EXTENSION_VARIABLES = 8,
    TABLE_END = 40,
    TABLE_ENTRIES = 48,
    ENTRY_WORDS = 3, /* a hash, a key and a value */
};

enum rbtype rbobject_type(const struct ruby *ruby, uint64_t value)
{
    uint32_t flags = value % WORD ? 0 : memory_u32(ruby->memory, value);

    return (flags & TYPE_MASK) == RB_INTERNAL ? RB_ENVIRONMENT + (flags >> KIND_SHIFT & KIND_MASK)
                                              : flags & TYPE_MASK;
}

struct rbarray rbobject_array(const struct ruby *ruby, uint64_t value)
{
    uint32_t flags = memory_u32(ruby->memory, value);

    if (rbobject_type(ruby, value) != RB_ARRAY)
        return (struct rbarray){ 0 };
    if (flags & ARRAY_IS_EMBEDDED)
        return (struct rbarray){ value + LENGTH,
                                 flags >> ARRAY_LENGTH_SHIFT & ruby->layout->array_length_max };
    return (struct rbarray){ memory_u64(ruby->memory, value + ARRAY_ITEMS),
                             memory_u64(ruby->memory, value + LENGTH) };
}

uint64_t rbobject_data(const struct ruby *ruby, uint64_t value)
{
    if (rbobject_type(ruby, value) != RB_DATA)
        return 0;
    return memory_u32(ruby->memory, value + DATA_FLAGS) & ruby->layout->embedded_data
               ? value + DATA_POINTER
               : memory_u64(ruby->memory, value + DATA_POINTER);
}

bool rbobject_is_singleton(const struct ruby *ruby, uint64_t class)
{
    return rbobject_type(ruby, class) == RB_CLASS &&
           memory_u32(ruby->memory, class) & ruby->layout->singleton_flag;
}

const char *rbobject_string(const struct ruby *ruby, uint64_t value)
{
    uint32_t flags = memory_u32(ruby->memory, value);
    uint64_t length = memory_u64(ruby->memory, value + LENGTH);
    uint64_t start = value + ruby->layout->embedded_text;

    if (flags & STRING_IS_APART)
        start = memory_u64(ruby->memory, value + STRING_TEXT);
    else if (ruby->layout->embedded_text == LENGTH)
        length = flags >> STRING_LENGTH_SHIFT & STRING_LENGTH_MASK;
    if (rbobject_type(ruby, value) != RB_STRING || length == 0 || length > PATH_MAX)
        return NULL;

    AUTO_FREE char *text = memory_copy(ruby->memory, start, length);
    return text && strlen(text) == length ? catalog_string(ruby->catalog, text) : NULL;
}

static uint64_t item_of(const struct ruby *ruby, uint64_t value, uint64_t index)
{
    struct rbarray array = rbobject_array(ruby, value);

    return index < array.count ? memory_item(ruby->memory, array.items, index) : 0;
}

static const char *look_up(const struct ruby *ruby, uint64_t symbols, uint64_t id)
{
    uint64_t serial = id < OPERATOR_IDS ? id : id >> ID_SCOPE_BITS;
    uint64_t page = item_of(ruby, symbols, serial / IDS_PER_PAGE);

    return rbobject_string(ruby, item_of(ruby, page, serial % IDS_PER_PAGE * 2));
}

/* The array of all names is not exported. It is the one in Ruby's .data that names operators. */
static uint64_t find_symbols(const struct ruby *ruby)
{
    const struct mapping *code = ruby_find_code(ruby->target);

    VEC_EACH (data, &ruby->target->maps.mappings) {
        if (!data->writable || data->inode != code->inode)
            continue;
        for (uint64_t at = data->start; at < data->end && at - data->start < MAX_DATA_SIZE;
             at += WORD) {
            uint64_t value = memory_u64(ruby->memory, at);
            const struct mapping *heap = maps_at(&ruby->target->maps, value);

            if (heap && !heap->inode && text_matches(look_up(ruby, value, '+'), "+") &&
                text_matches(look_up(ruby, value, '<'), "<"))
                return value;
        }
    }
    return 0;
}

const char *rbobject_id_name(struct ruby *ruby, uint64_t id)
{
    if (!ruby->has_sought_symbols)
        ruby->symbols = find_symbols(ruby);
    ruby->has_sought_symbols = true;
    return look_up(ruby, ruby->symbols, id);
}

static uint64_t find_path(struct ruby *ruby, uint64_t table)
{
    struct memory *memory = ruby->memory;
    uint64_t entries = memory_u64(memory, table + TABLE_ENTRIES);
    uint64_t count = memory_u64(memory, table + TABLE_END);

    for (uint64_t i = 0; i < count && i < MAX_CLASS_VARIABLES; i++) {
        uint64_t key = memory_item(memory, entries, i * ENTRY_WORDS + 1);

        if (text_matches(rbobject_id_name(ruby, key), "__classpath__"))
            return memory_item(memory, entries, i * ENTRY_WORDS + 2);
    }
    return 0;
}

const char *rbobject_class_name(struct ruby *ruby, uint64_t class)
{
    enum rbtype type = rbobject_type(ruby, class);
    uint64_t path = memory_u64(ruby->memory, class + ruby->layout->class_name);

    if (type != RB_CLASS && type != RB_MODULE)
        return NULL;
    if (ruby->layout->naming == NAMED_IN_TABLE)
        path = find_path(ruby, memory_u64(ruby->memory, path + EXTENSION_VARIABLES));
    else if (ruby->layout->naming == NAMED_IN_VARIABLE)
        path = memory_u64(ruby->memory, path);

    /* What lies in a class that has no name is named by an address, which differs between runs. */
    const char *name = rbobject_string(ruby, path);
    return name && *name >= 'A' && *name <= 'Z' && !strchr(name, ' ') ? name : NULL;
}
