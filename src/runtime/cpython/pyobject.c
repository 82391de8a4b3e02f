/* Types, strings, numbers and sequences. Dicts and attributes are in pydict.c. */
#include "runtime/cpython/pyobject.h"

#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/text.h"
#include "runtime/cpython/pystruct.h"

#define MAX_CHARACTERS 1024
#define DIGIT_BITS 30
#define MAX_DIGITS 3

bool pyobject_is(const struct pylayout *layout, uint64_t object, const char *patterns)
{
    uint64_t type = pystruct_member(layout, object, OBJECT_TYPE);

    for (int i = 0; type && i < MAX_BASES; i++, type = pystruct_member(layout, type, TYPE_BASE)) {
        AUTO_FREE char *name = pystruct_type_name(layout, type);

        if (!name || text_matches(name, patterns))
            return name;
    }
    return false;
}

struct characters {
    uint64_t address, count;
    unsigned width; /* 0 if the object is no string */
    bool is_ascii;
};

static struct characters find_characters(const struct pylayout *layout, uint64_t object)
{
    enum {
        WIDTH = 7,
        IS_COMPACT = 8,
        IS_ASCII = 16
    };
    struct {
        struct pysequence head;
        uint32_t state;
    } string;
    uint64_t start = pystruct_at(layout, object, 0);

    if (!object || !memory_read(layout->target->memory, start, &string, sizeof string) ||
        string.head.type != layout->string_type)
        return (struct characters){ 0 };

    /* How it is interned comes first: in two bits, or in a byte that threads can set atomically. */
    unsigned flags = string.state >> (layout->is_free_threaded && layout->minor >= 14 ? 8 : 2);
    if (!(flags & IS_COMPACT) || (flags & WIDTH) > sizeof(uint32_t))
        return (struct characters){ 0 };
    if (layout->minor >= 12)
        start += flags & IS_ASCII ? 40 : 56;
    else
        start += flags & IS_ASCII ? 48 : 72;
    return (struct characters){ start, MIN(string.head.length, MAX_CHARACTERS), flags & WIDTH,
                                flags & IS_ASCII };
}

/* Bytes of a file name that were not UTF-8 are kept as these code points. */
static bool is_escaped_byte(uint32_t character)
{
    return character >= 0xdc80 && character <= 0xdcff;
}

static char *encode(struct memory *memory, struct characters characters)
{
    struct text text;
    FILE *out = text_begin(&text);

    for (size_t i = 0; i < characters.count; i++) {
        uint32_t character = 0;

        if (!memory_read(memory, characters.address + i * characters.width, &character,
                         characters.width))
            break;
        if (is_escaped_byte(character))
            fputc((uint8_t)character, out);
        else
            text_put_utf8(out, character);
    }
    return text_end(&text);
}

const char *pyobject_string(const struct pylayout *layout, uint64_t object)
{
    struct memory *memory = layout->target->memory;
    struct characters characters = find_characters(layout, object);

    if (!characters.width)
        return NULL;

    AUTO_FREE char *bytes = characters.is_ascii
                                ? memory_string(memory, characters.address, characters.count)
                                : encode(memory, characters);
    return catalog_string(layout->catalog, bytes);
}

bool pyobject_equals(const struct pylayout *layout, uint64_t object, const char *text)
{
    struct characters characters = find_characters(layout, object);
    char bytes[MAX_CHARACTERS];

    return characters.is_ascii && characters.count == strlen(text) &&
           memory_read(layout->target->memory, characters.address, bytes, characters.count) &&
           memcmp(bytes, text, characters.count) == 0;
}

/* The size of an integer has its sign. Since 3.12 three bits of flags have that instead. */
bool pyobject_integer(const struct pylayout *layout, uint64_t object, int64_t *value)
{
    enum {
        FLAG_BITS = 3,
        NEGATIVE = 2
    };
    uint64_t size = pystruct_member(layout, object, OBJECT_SIZE);
    bool is_negative = layout->minor >= 12 ? size & NEGATIVE : (int64_t)size < 0;
    uint64_t count = layout->minor >= 12 ? size >> FLAG_BITS : is_negative ? -size : size;
    uint32_t digits[MAX_DIGITS] = { 0 };

    if (!pystruct_has_flag(layout, object, TYPE_IS_INT) || count > MAX_DIGITS ||
        !memory_read(layout->target->memory, pystruct_at(layout, object, OBJECT_ITEMS), digits,
                     count * sizeof *digits) ||
        digits[2] > INT64_MAX >> 2 * DIGIT_BITS)
        return false;
    *value = ((int64_t)digits[2] << 2 * DIGIT_BITS | (int64_t)digits[1] << DIGIT_BITS | digits[0]) *
             (is_negative ? -1 : 1);
    return true;
}

bool pyobject_number(const struct pylayout *layout, uint64_t object, double *value)
{
    int64_t integer;

    if (!pyobject_integer(layout, object, &integer))
        return pyobject_is(layout, object, "float") &&
               memory_read(layout->target->memory, pystruct_at(layout, object, FLOAT_VALUE), value,
                           sizeof *value);
    *value = (double)integer;
    return true;
}

bool pyobject_is_true(const struct pylayout *layout, uint64_t object)
{
    int64_t value;

    return pyobject_integer(layout, object, &value) && value != 0;
}

static pyobject_vec list_set(const struct pylayout *layout, uint64_t set)
{
    uint64_t table = pystruct_member(layout, set, SET_TABLE);
    uint64_t last = MIN(pystruct_member(layout, set, SET_MASK), MAX_ITEMS);
    pyobject_vec items = { 0 };
    struct {
        uint64_t key;
        int64_t hash; /* -1 where a key was removed */
    } entry;

    for (uint64_t i = 0; i <= last; i++) {
        if (!memory_read(layout->target->memory, table + i * sizeof entry, &entry, sizeof entry))
            break;
        if (entry.key && entry.hash != -1)
            VEC_PUSH(&items, entry.key);
    }
    return items;
}

pyobject_vec pyobject_items(const struct pylayout *layout, uint64_t object)
{
    return pyobject_first_items(layout, object, MAX_ITEMS);
}

pyobject_vec pyobject_first_items(const struct pylayout *layout, uint64_t object, size_t most)
{
    uint64_t count = MIN(pystruct_member(layout, object, OBJECT_SIZE), most), array, item;
    pyobject_vec items = { 0 };

    if (pystruct_has_flag(layout, object, TYPE_IS_LIST))
        array = pystruct_member(layout, object, OBJECT_ITEMS);
    else if (pystruct_has_flag(layout, object, TYPE_IS_TUPLE))
        array = pystruct_at(layout, object, OBJECT_ITEMS) +
                (layout->minor >= 14 ? sizeof(uint64_t) : 0); /* a hash */
    else
        return pyobject_is(layout, object, "set|frozenset") ? list_set(layout, object) : items;

    while (items.count < count && (item = pystruct_word(layout, array, items.count * sizeof item)))
        VEC_PUSH(&items, item);
    return items;
}
