#include "runtime/julia/jlobject.h"

#include <limits.h>

#include "base/alloc.h"
#include "base/text.h"

enum {
    SYMBOL_TEXT = 24,
    TYPE_LAYOUT = 40,
    TAG_BITS = 15,
};

char *jlobject_symbol(struct memory *memory, uint64_t symbol)
{
    return symbol ? memory_string(memory, symbol + SYMBOL_TEXT, PATH_MAX) : NULL;
}

static uint64_t type_of(struct memory *memory, uint64_t value)
{
    return memory_u64(memory, value - WORD) & ~(uint64_t)TAG_BITS;
}

/* A type begins with a TypeName, which begins with a symbol. */
char *jlobject_type_name(struct memory *memory, uint64_t value)
{
    return jlobject_symbol(memory, memory_u64(memory, memory_u64(memory, type_of(memory, value))));
}

bool jlobject_is(struct memory *memory, uint64_t value, const char *patterns)
{
    AUTO_FREE char *name = jlobject_type_name(memory, value);

    return text_matches(name, patterns);
}

size_t jlobject_size(struct memory *memory, uint64_t value)
{
    return memory_u32(memory, memory_u64(memory, type_of(memory, value) + TYPE_LAYOUT));
}

bool jlobject_has(struct memory *memory, uint64_t value, size_t words, uint64_t field)
{
    for (size_t i = 0; i < words; i++) {
        if (memory_item(memory, value, i) == field)
            return i * WORD < jlobject_size(memory, value);
    }
    return false;
}
