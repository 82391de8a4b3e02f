/* Java's objects. A collector may move one at any time, so each access checks its class. */
#pragma once

#include "runtime/jvm/vm.h"

/* All give 0 or NULL for a null reference, an object of another class, or unreadable memory. */

uint64_t heap_class(const struct vm *vm, uint64_t object);
bool heap_is_a(const struct vm *vm, uint64_t object, const char *class);

/* The object that a member of one of HotSpot's own structs refers to. */
uint64_t heap_root(const struct vm *vm, uint64_t base, enum vm_key key);
uint64_t heap_monitor_object(const struct vm *vm, uint64_t monitor);

/* The object that the field or element at `address` refers to. */
uint64_t heap_reference(const struct vm *vm, uint64_t address);

/* The address of a field that `class` declares. Both names must outlive `vm`. */
uint64_t heap_field(struct vm *vm, uint64_t object, const char *class, const char *name);

/* The object that such a field refers to. */
uint64_t heap_follow(struct vm *vm, uint64_t object, const char *class, const char *name);

uint32_t heap_length(const struct vm *vm, uint64_t array);
uint64_t heap_element(const struct vm *vm, uint64_t array, uint32_t index);

/* Copies what may be references, from its fields or its elements, and returns how many. */
size_t heap_list(const struct vm *vm, uint64_t object, uint64_t *references, size_t limit);

/* Copies as much of a String as fits, in UTF-8. False, with `text` untouched, if it is none. */
bool heap_string(struct vm *vm, uint64_t string, char *text, size_t size);

/* The Class object, which also holds the static fields. */
uint64_t heap_mirror(const struct vm *vm, uint64_t class);

/*
 * The object of class `wanted` to which a mirror refers. The JVM adds fields to mirrors, and the
 * tables do not name those.
 */
uint64_t heap_mirror_part(const struct vm *vm, uint64_t class, const char *wanted);
