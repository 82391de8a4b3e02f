/* Loaded classes. Their names are as in class files: "java/lang/Thread". */
#pragma once

#include "runtime/jvm/vm.h"

/* These belong to the catalog. NULL if they cannot be read. */
const char *class_name(const struct vm *vm, uint64_t class);
const char *class_constant(const struct vm *vm, uint64_t pool, uint32_t index);

/* The name for people, and the same in every run: "java.lang.Thread". The caller owns it. */
char *class_title(const struct vm *vm, uint64_t class);

/* Whether it is a class that has a constant pool, rather than an array's or some other memory. */
bool class_is_valid(const struct vm *vm, uint64_t class);

/* The class itself or its superclass of that name; or 0. */
uint64_t class_ancestor(const struct vm *vm, uint64_t class, const char *name);

/* One of Java's own that directly extends Object; 0 if it is not loaded or not found. */
uint64_t class_find(const struct vm *vm, const char *name);

/* Where a field that the class itself declares is, in an instance or in its mirror; or 0. */
uint32_t class_field_offset(const struct vm *vm, uint64_t class, const char *name);
