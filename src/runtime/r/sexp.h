/* R's objects, as they are laid out since R 3.5. Every pointer may lead anywhere. */
#pragma once

#include "sample/memory.h"

enum sexp_type {
    SEXP_NIL = 0, /* also what cannot be read */
    SEXP_SYMBOL = 1,
    SEXP_PAIR = 2,
    SEXP_CLOSURE = 3,
    SEXP_ENVIRONMENT = 4,
    SEXP_PROMISE = 5,
    SEXP_CALL = 6,
    SEXP_CHARACTERS = 9,
    SEXP_INTEGERS = 13,
    SEXP_STRINGS = 16,
    SEXP_LIST = 19,
    SEXP_BYTECODE = 21,
};

/* Where an object that is not a vector keeps its pointers. */
enum sexp_slot {
    SLOT_ATTRIBUTES = 8,
    SLOT_CAR = 32,
    SLOT_CDR = 40,
    SLOT_TAG = 48,
    SLOT_SYMBOL_NAME = SLOT_CAR,
    SLOT_SYMBOL_VALUE = SLOT_CDR,
    SLOT_PROMISED_VALUE = SLOT_CAR,
    SLOT_BODY = SLOT_CDR,
    SLOT_CLOSURE_ENVIRONMENT = SLOT_TAG,
    SLOT_VARIABLES = SLOT_CAR,
    SLOT_ENCLOSURE = SLOT_CDR,
    SLOT_HASH_TABLE = SLOT_TAG,
    SLOT_INSTRUCTIONS = SLOT_CAR,
    SLOT_CONSTANTS = SLOT_CDR,
};

#define SEXP_DATA 48 /* where a vector's elements start */

enum sexp_type sexp_type(struct memory *memory, uint64_t object);

/* These give 0 unless the object is of that type, and has such an element. */
uint64_t sexp_slot(struct memory *memory, uint64_t object, enum sexp_type type,
                   enum sexp_slot slot);
uint64_t sexp_length(struct memory *memory, uint64_t vector, enum sexp_type type);
uint64_t sexp_element(struct memory *memory, uint64_t list, uint64_t index);
uint32_t sexp_integer(struct memory *memory, uint64_t integers, uint64_t index);

/* A symbol's name, or the first of some strings. The caller owns it; NULL for anything else. */
char *sexp_text(struct memory *memory, uint64_t object);
bool sexp_text_is(struct memory *memory, uint64_t object, const char *text);

/* Values by name, or 0. */
uint64_t sexp_attribute(struct memory *memory, uint64_t object, const char *name);
uint64_t sexp_variable(struct memory *memory, uint64_t environment, const char *name);

/* A symbol that the environment binds to the function `value` or a copy: `preferred`, if that is
 * one. 0 if none is. */
uint64_t sexp_symbol_of(struct memory *memory, uint64_t environment, uint64_t value,
                        uint64_t preferred);
