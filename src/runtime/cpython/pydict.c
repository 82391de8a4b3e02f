/* The part of pyobject.h that reads dicts, and the attributes that are kept like them. */
#include <sys/param.h>

#include "runtime/cpython/pyobject.h"
#include "runtime/cpython/pystruct.h"

#define MAX_MEMBERS 256

/* Entries in the order of their insertion. Instances of a class share keys, and have only values.
 */
struct table {
    uint64_t count;
    uint64_t keys, key_step;
    uint64_t values, value_step;
};

/* Indices come first. An entry is a hash, a key and a value; since 3.11, a string needs no hash. */
static struct table open_keys(const struct pylayout *layout, uint64_t keys)
{
    struct memory *memory = layout->target->memory;
    struct {
        uint64_t references, size, function, usable, count;
    } old;
    struct {
        uint64_t references;
        uint8_t size_bits, index_bits;
        uint8_t only_strings;
        uint64_t usable, count;
    } new;
    uint64_t count = 0, entries = 0, step = 3 * WORD;

    if (layout->minor < 11 && memory_read(memory, keys, &old, sizeof old)) {
        count = old.count;
        entries = keys + sizeof old +
                  old.size * (old.size <= UINT8_MAX    ? 1
                              : old.size <= UINT16_MAX ? 2
                                                       : 4);
    } else if (layout->minor >= 11 && memory_read(memory, keys, &new, sizeof new)) {
        count = new.count;
        entries = keys + sizeof new + (UINT64_C(1) << new.index_bits % 64);
        step -= new.only_strings ? WORD : 0;
    }
    return (struct table){ MIN(count, MAX_ITEMS), entries + step - 2 * WORD, step,
                           entries + step - WORD, step };
}

/* Since 3.13, values follow a word that tells how many fit. */
static struct table open_table(const struct pylayout *layout, uint64_t keys, uint64_t values)
{
    struct table table = open_keys(layout, keys);

    if (values && layout->minor >= 13) {
        table.count = MIN(table.count, (uint8_t)pystruct_word(layout, values, 0));
        values += WORD;
    }
    if (values) {
        table.values = values;
        table.value_step = WORD;
    }
    return table;
}

static struct table open_dict(const struct pylayout *layout, uint64_t dict)
{
    return pystruct_has_flag(layout, dict, TYPE_IS_DICT)
               ? open_table(layout, pystruct_member(layout, dict, DICT_KEYS),
                            pystruct_member(layout, dict, DICT_VALUES))
               : (struct table){ 0 };
}

static struct pyentry entry_at(const struct pylayout *layout, const struct table *table, uint64_t i)
{
    return (struct pyentry){ pystruct_word(layout, table->keys, i * table->key_step),
                             pystruct_word(layout, table->values, i * table->value_step) };
}

static uint64_t search(const struct pylayout *layout, struct table table, const char *key)
{
    for (uint64_t i = 0; i < table.count; i++) {
        struct pyentry entry = entry_at(layout, &table, i);

        if (entry.value && pyobject_equals(layout, entry.key, key))
            return entry.value;
    }
    return 0;
}

pyentry_vec pyobject_entries(const struct pylayout *layout, uint64_t dict)
{
    return pyobject_first_entries(layout, dict, MAX_ITEMS);
}

pyentry_vec pyobject_first_entries(const struct pylayout *layout, uint64_t dict, size_t most)
{
    struct table table = open_dict(layout, dict);
    pyentry_vec entries = { 0 };

    for (uint64_t i = 0; i < table.count && entries.count < most; i++) {
        struct pyentry entry = entry_at(layout, &table, i);

        if (entry.key && entry.value)
            VEC_PUSH(&entries, entry);
    }
    return entries;
}

uint64_t pyobject_lookup(const struct pylayout *layout, uint64_t dict, const char *key)
{
    return search(layout, open_dict(layout, dict), key);
}

static bool has_managed_dict(const struct pylayout *layout, uint64_t object)
{
    return layout->minor >= 11 && pystruct_has_flag(layout, object, TYPE_MANAGED_DICT);
}

/* A managed dict is kept before the object, and made only when it is asked for. */
uint64_t pyobject_dict(const struct pylayout *layout, uint64_t object)
{
    uint64_t type = pystruct_member(layout, object, OBJECT_TYPE);
    int64_t offset = (int64_t)pystruct_member(layout, type, TYPE_DICT_OFFSET);
    uint64_t managed = object - (layout->is_free_threaded ? 1 : 3) * WORD;
    uint64_t dict = has_managed_dict(layout, object) ? pystruct_word(layout, managed, 0)
                    : offset > 0                     ? pystruct_word(layout, object, (size_t)offset)
                                                     : 0;

    return dict % WORD == 0 ? dict : 0;
}

/* Those of an instance that has no dict yet; or 0. */
static uint64_t find_bare_values(const struct pylayout *layout, uint64_t object, uint64_t type)
{
    enum {
        VALID = 0xffU << 24
    };

    if (!has_managed_dict(layout, object))
        return 0;
    if (layout->minor == 11)
        return pystruct_word(layout, object - 4 * WORD, 0);
    if (layout->minor == 12) {
        uint64_t tagged = pystruct_word(layout, object - 3 * WORD, 0);
        return tagged & 1 ? tagged + 1 : 0;
    }

    uint64_t values = object + pystruct_member(layout, type, TYPE_BASIC_SIZE);
    return pystruct_has_flag(layout, object, TYPE_INLINE_VALUES) &&
                   pystruct_word(layout, values, 0) & VALID
               ? values
               : 0;
}

static struct table open_attributes(const struct pylayout *layout, uint64_t object)
{
    uint64_t type = pystruct_member(layout, object, OBJECT_TYPE);
    uint64_t dict = pyobject_dict(layout, object);
    uint64_t values = dict ? 0 : find_bare_values(layout, object, type);

    return values ? open_table(layout, pylayout_follow(layout, type, PY_TYPE_SHARED_KEYS), values)
                  : open_dict(layout, dict);
}

pyobject_vec pyobject_contents(const struct pylayout *layout, uint64_t object)
{
    const struct table attributes = open_attributes(layout, object),
                       dict = open_dict(layout, object);
    pyobject_vec contents = { 0 };

    for (uint64_t i = 0; i < attributes.count; i++)
        VEC_PUSH(&contents, entry_at(layout, &attributes, i).value);
    for (uint64_t i = 0; i < dict.count; i++) {
        VEC_PUSH(&contents, entry_at(layout, &dict, i).key);
        VEC_PUSH(&contents, entry_at(layout, &dict, i).value);
    }
    return contents;
}

/* Where in an instance the type declares a member that is an object; or 0. */
static uint64_t find_member(const struct pylayout *layout, uint64_t type, const char *name)
{
    enum {
        OBJECT = 6,
        OBJECT_OR_ERROR = 16
    };
    struct memory *memory = layout->target->memory;
    uint64_t members = pystruct_member(layout, type, TYPE_MEMBERS);
    struct {
        uint64_t name;
        uint32_t kind;
        uint64_t offset, flags, help;
    } member;

    for (size_t i = 0; members && i < MAX_MEMBERS; i++) {
        if (!memory_read(memory, members + i * sizeof member, &member, sizeof member) ||
            !member.name)
            break;
        if (memory_string_is(memory, member.name, name))
            return member.kind == OBJECT || member.kind == OBJECT_OR_ERROR ? member.offset : 0;
    }
    return 0;
}

uint64_t pyobject_attribute(const struct pylayout *layout, uint64_t object, const char *name)
{
    uint64_t value = search(layout, open_attributes(layout, object), name);
    uint64_t type = pystruct_member(layout, object, OBJECT_TYPE);

    for (int i = 0; !value && type && i < MAX_BASES; i++) {
        uint64_t offset = find_member(layout, type, name);

        if (offset)
            return pystruct_word(layout, object, offset);
        type = pystruct_member(layout, type, TYPE_BASE);
    }
    return value;
}

uint64_t pyobject_module(const struct pylayout *layout, const char *name)
{
    uint64_t interpreter = pylayout_main_interpreter(layout);

    return pyobject_lookup(layout, pylayout_follow(layout, interpreter, PY_INTERPRETER_MODULES),
                           name);
}
