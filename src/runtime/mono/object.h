/* Mono's classes and objects, by their addresses in the process. */
#pragma once

#include "sample/memory.h"

/* The C string that the word at `address` points to, or NULL. The caller owns it. */
char *mono_string_at(struct memory *memory, uint64_t address);
bool mono_string_is(struct memory *memory, uint64_t address, const char *text);

uint64_t mono_class_of(struct memory *memory, uint64_t object);

/* "System.Threading.Timer/Scheduler", or NULL. The caller owns it. */
char *mono_class_name(struct memory *memory, uint64_t class);

/* The path of an assembly, or NULL. The caller owns it. */
char *mono_image_path(struct memory *memory, uint64_t image);

/* Whether the assembly came with Mono or from a package. */
bool mono_image_is_installed(struct memory *memory, uint64_t image);

/* The offset of a field of the class or its bases, or 0 if it has none of that name. */
uint32_t mono_field(struct memory *memory, uint64_t class, const char *name);

/* What a field of 8 bytes holds. False if the object has no such field. */
bool mono_read_field(struct memory *memory, uint64_t object, const char *name, uint64_t *value);

/* Visits the vtable of each class that is in use in the domain, until `visit` returns true. */
bool mono_each_vtable(struct memory *memory, uint64_t domain,
                      bool (*visit)(struct memory *memory, uint64_t vtable, void *context),
                      void *context);

/* What a static field of 8 bytes holds. False if the class has no such field. */
bool mono_read_static(struct memory *memory, uint64_t vtable, const char *name, uint64_t *value);

/* "Job.Accounts", if the application has the object in such a static field; or NULL. */
char *mono_name_static(struct memory *memory, uint64_t domain, uint64_t object);
