/* One frame of CPython's: its function, file and line, and its values. */
#pragma once

#include "runtime/cpython/pyobject.h"

/* With these in its layout, a place is described only once. The caller frees them. */
struct pycode_memos *pycode_memos_new(void);

/* False if there is no call of Python code at `address`. The strings belong to the catalog. */
bool pycode_describe(const struct pylayout *layout, uint64_t address, struct frame *frame);

/* The same, for less: it gives no line, and the function without its class. */
bool pycode_name(const struct pylayout *layout, uint64_t address, struct frame *frame);

/*
 * Whether the frame's function, without its class, and its file match (see text_matches). It reads
 * no table of lines, so it costs less than a description.
 */
bool pycode_is(const struct pylayout *layout, uint64_t address, const char *functions,
               const char *files);

/* The names of the globals and attributes that the function uses. The caller frees the vector. */
pyobject_vec pycode_list_names(const struct pylayout *layout, uint64_t address);

/* Whether this is one of them. */
bool pycode_mentions(const struct pylayout *layout, uint64_t address, const char *name);

/* Whether the function has an `except:` that names no class, and so catches all. */
bool pycode_has_bare_except(const struct pylayout *layout, uint64_t address);

/* The object in a local variable, or 0. Arguments come first. */
uint64_t pycode_local(const struct pylayout *layout, uint64_t address, size_t index);

/* The names of its variables. The caller frees the vector. */
pyobject_vec pycode_list_locals(const struct pylayout *layout, uint64_t address);

/* The dict of its globals. */
uint64_t pycode_globals(const struct pylayout *layout, uint64_t address);

/* One of its variables, by index or by name, also if an inner function shares it. */
uint64_t pycode_variable(const struct pylayout *layout, uint64_t address, size_t index);
uint64_t pycode_named_local(const struct pylayout *layout, uint64_t address, const char *name);

/* What the frame of a suspended coroutine awaits, or 0. */
uint64_t pycode_awaited(const struct pylayout *layout, uint64_t address);

/* Adds the variables and the stack of a suspended coroutine's frame to a mark. */
uint64_t pycode_mark_values(const struct pylayout *layout, uint64_t address, uint64_t mark);

/* The same for a frame that runs, with its position and how far its loops have come. */
uint64_t pycode_mark_call(const struct pylayout *layout, uint64_t address, uint64_t mark);

/* Adds which object it is and, for a number, its value. */
uint64_t pycode_mark_object(const struct pylayout *layout, uint64_t object, uint64_t mark);
