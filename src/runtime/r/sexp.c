#include "runtime/r/sexp.h"

#include <limits.h>
#include <string.h>

#include "base/alloc.h"
#include "base/vec.h"

#define TYPE_MASK 0x1f
#define IS_ALTERNATIVE 0x80 /* an ALTREP vector, whose elements are elsewhere */
#define LENGTH 32
#define MAX_STEPS 4096 /* through one list of attributes or variables */

struct binding {
    uint64_t symbol, value;
};
typedef VEC(struct binding) binding_vec;

enum sexp_type sexp_type(struct memory *memory, uint64_t object)
{
    return memory_u32(memory, object) & TYPE_MASK;
}

uint64_t sexp_slot(struct memory *memory, uint64_t object, enum sexp_type type, enum sexp_slot slot)
{
    return sexp_type(memory, object) == type ? memory_u64(memory, object + slot) : 0;
}

uint64_t sexp_length(struct memory *memory, uint64_t vector, enum sexp_type type)
{
    return (memory_u32(memory, vector) & (TYPE_MASK | IS_ALTERNATIVE)) == type
               ? memory_u64(memory, vector + LENGTH)
               : 0;
}

uint64_t sexp_element(struct memory *memory, uint64_t list, uint64_t index)
{
    return index < sexp_length(memory, list, SEXP_LIST)
               ? memory_item(memory, list + SEXP_DATA, index)
               : 0;
}

uint32_t sexp_integer(struct memory *memory, uint64_t integers, uint64_t index)
{
    return index < sexp_length(memory, integers, SEXP_INTEGERS)
               ? memory_u32(memory, integers + SEXP_DATA + index * sizeof(uint32_t))
               : 0;
}

char *sexp_text(struct memory *memory, uint64_t object)
{
    uint64_t characters = sexp_length(memory, object, SEXP_STRINGS)
                              ? memory_u64(memory, object + SEXP_DATA)
                              : sexp_slot(memory, object, SEXP_SYMBOL, SLOT_SYMBOL_NAME);
    uint64_t length = sexp_length(memory, characters, SEXP_CHARACTERS);

    return length > 0 && length < PATH_MAX ? memory_string(memory, characters + SEXP_DATA, length)
                                           : NULL;
}

bool sexp_text_is(struct memory *memory, uint64_t object, const char *text)
{
    AUTO_FREE char *found = sexp_text(memory, object);

    return found && strcmp(found, text) == 0;
}

static void add_pairs(struct memory *memory, uint64_t pair, binding_vec *bindings)
{
    for (; bindings->count < MAX_STEPS && sexp_type(memory, pair) == SEXP_PAIR;
         pair = memory_u64(memory, pair + SLOT_CDR))
        VEC_PUSH(bindings, (struct binding){ memory_u64(memory, pair + SLOT_TAG),
                                             memory_u64(memory, pair + SLOT_CAR) });
}

static binding_vec read_variables(struct memory *memory, uint64_t environment)
{
    uint64_t table = sexp_slot(memory, environment, SEXP_ENVIRONMENT, SLOT_HASH_TABLE);
    uint64_t size = sexp_length(memory, table, SEXP_LIST);
    binding_vec bindings = { 0 };

    add_pairs(memory, sexp_slot(memory, environment, SEXP_ENVIRONMENT, SLOT_VARIABLES), &bindings);
    for (uint64_t i = 0; i < size && i < MAX_STEPS; i++)
        add_pairs(memory, sexp_element(memory, table, i), &bindings);
    return bindings;
}

/* Frees the bindings. */
static uint64_t take_value(struct memory *memory, binding_vec bindings, const char *name)
{
    uint64_t value = 0;

    VEC_EACH (binding, &bindings) {
        if (!value && sexp_text_is(memory, binding->symbol, name))
            value = binding->value;
    }
    VEC_FREE(&bindings);
    return value;
}

uint64_t sexp_attribute(struct memory *memory, uint64_t object, const char *name)
{
    binding_vec attributes = { 0 };

    add_pairs(memory, memory_u64(memory, object + SLOT_ATTRIBUTES), &attributes);
    return take_value(memory, attributes, name);
}

uint64_t sexp_variable(struct memory *memory, uint64_t environment, const char *name)
{
    return take_value(memory, read_variables(memory, environment), name);
}

/* A copy of a function has the same text, which is also the first constant of its compiled code. */
static uint64_t text_of(struct memory *memory, uint64_t function)
{
    uint64_t body = sexp_slot(memory, function, SEXP_CLOSURE, SLOT_BODY);
    uint64_t text =
        sexp_element(memory, sexp_slot(memory, body, SEXP_BYTECODE, SLOT_CONSTANTS), 0) ?: body;

    return sexp_type(memory, text) == SEXP_CALL ? text : function;
}

uint64_t sexp_symbol_of(struct memory *memory, uint64_t environment, uint64_t value,
                        uint64_t preferred)
{
    AUTO_VEC binding_vec bindings = read_variables(memory, environment);
    uint64_t symbol = 0, text = text_of(memory, value);

    VEC_EACH (binding, &bindings) {
        if ((!symbol || binding->symbol == preferred) && text_of(memory, binding->value) == text)
            symbol = binding->symbol;
    }
    return symbol;
}
