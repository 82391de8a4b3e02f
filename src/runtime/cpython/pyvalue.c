#include "runtime/cpython/pyvalue.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/secret.h"
#include "base/text.h"
#include "runtime/cpython/pycode.h"
#include "runtime/cpython/pystruct.h"
#include "runtime/locals.h"

#define MAX_DEPTH 2
#define MAX_NAMES 128
#define MAX_PARTS 64
#define MAX_PLAIN_ENTRIES 16

/* A path is joined only once something has asked for it. */
static char *read_path(const struct pylayout *layout, uint64_t path)
{
    const char *whole = pyobject_string(layout, pyobject_attribute(layout, path, "_str"));
    AUTO_VEC pyobject_vec parts =
        pyobject_first_items(layout,
                             pyobject_attribute(layout, path, "_raw_paths")
                                 ?: pyobject_attribute(layout, path, "_parts"),
                             MAX_PARTS);
    char *joined = alloc_string(whole ?: "");

    for (size_t i = 0; !whole && i < parts.count; i++) {
        const char *part = pyobject_string(layout, parts.items[i]) ?: "?";

        alloc_replace(&joined, *part == '/' || !*joined
                                   ? alloc_string(part)
                                   : alloc_format("%s%s%s", joined,
                                                  text_ends_with(joined, "/") ? "" : "/", part));
    }
    return joined;
}

/* NULL if it is none. */
static char *show_scalar(const struct pylayout *layout, uint64_t object)
{
    int64_t integer;
    double number;

    if (pyobject_is(layout, object, "NoneType"))
        return alloc_string("None");
    if (pyobject_is(layout, object, "bool"))
        return alloc_string(pyobject_is_true(layout, object) ? "True" : "False");
    if (pyobject_integer(layout, object, &integer))
        return alloc_format("%" PRId64, integer);
    if (pyobject_number(layout, object, &number))
        return locals_format_number(number, false);
    if (!pyobject_is(layout, object, "PurePath"))
        return locals_quote(pyobject_string(layout, object));

    AUTO_FREE char *path = read_path(layout, object);
    AUTO_FREE char *quoted = locals_quote(path);
    return alloc_format("Path(%s)", quoted);
}

// NOLINTBEGIN(misc-no-recursion): it ends at MAX_DEPTH
static char *show(const struct pylayout *layout, uint64_t object, int depth);

static char *show_dict(const struct pylayout *layout, uint64_t dict, int depth)
{
    AUTO_VEC pyentry_vec entries =
        pyobject_first_entries(layout, dict, depth < MAX_DEPTH ? LOCALS_MAX_ITEMS : 0);
    AUTO(string_vec_clear) string_vec items = { 0 };

    VEC_EACH (entry, &entries) {
        AUTO_FREE char *key = show(layout, entry->key, depth + 1);
        AUTO_FREE char *value = secret_is_name(pyobject_string(layout, entry->key) ?: "")
                                    ? alloc_string(SECRET_MASK)
                                    : show(layout, entry->value, depth + 1);

        VEC_PUSH(&items, alloc_format("%s: %s", key ?: "?", value ?: "?"));
    }
    return locals_format_list("{}", &items, pystruct_member(layout, dict, OBJECT_SIZE));
}

static char *show_sequence(const struct pylayout *layout, uint64_t sequence, const char *brackets,
                           int depth)
{
    AUTO_VEC pyobject_vec objects =
        pyobject_first_items(layout, sequence, depth < MAX_DEPTH ? LOCALS_MAX_ITEMS : 0);
    AUTO(string_vec_clear) string_vec items = { 0 };

    VEC_EACH (object, &objects)
        VEC_PUSH(&items, show(layout, *object, depth + 1) ?: alloc_string("?"));
    return locals_format_list(brackets, &items, pystruct_member(layout, sequence, OBJECT_SIZE));
}

static char *show(const struct pylayout *layout, uint64_t object, int depth)
{
    AUTO_FREE char *type = pystruct_type_name(layout, pystruct_member(layout, object, OBJECT_TYPE));

    if (!type)
        return NULL;
    if (pystruct_has_flag(layout, object, TYPE_IS_DICT))
        return show_dict(layout, object, depth);
    if (pystruct_has_flag(layout, object, TYPE_IS_LIST))
        return show_sequence(layout, object, "[]", depth);
    if (pystruct_has_flag(layout, object, TYPE_IS_TUPLE))
        return show_sequence(layout, object, "()", depth);
    return show_scalar(layout, object) ?: alloc_format("<%s>", type);
}
// NOLINTEND(misc-no-recursion)

char *pyvalue_repr(const struct pylayout *layout, uint64_t object)
{
    return show(layout, object, 0);
}

static char *show_bare(const struct pylayout *layout, uint64_t object)
{
    return alloc_string_or_null(pyobject_string(layout, object)) ?: pyvalue_repr(layout, object);
}

char *pyvalue_plain(const struct pylayout *layout, uint64_t object)
{
    AUTO_VEC pyentry_vec entries = pyobject_first_entries(layout, object, MAX_PLAIN_ENTRIES);
    AUTO(string_vec_clear) string_vec items = { 0 };

    if (!pystruct_has_flag(layout, object, TYPE_IS_DICT))
        return show_bare(layout, object);
    VEC_EACH (entry, &entries) {
        AUTO_FREE char *value = show_bare(layout, entry->value);

        locals_add(&items, pyobject_string(layout, entry->key), value);
    }
    return string_vec_join(&items, ", ");
}

/* Modules, functions and classes would crowd out the data. */
static void add_globals(const struct pylayout *layout, uint64_t address, string_vec *locals)
{
    AUTO_VEC pyobject_vec names = pycode_list_names(layout, address);
    AUTO_VEC pyentry_vec globals = pyobject_entries(layout, pycode_globals(layout, address));

    /* Both are interned. The latest to be set come first, as a loop's variable is among them. */
    for (size_t i = globals.count; i-- > 0;) {
        bool is_used = false;

        for (size_t n = 0; n < MIN(names.count, 8 * MAX_NAMES); n++)
            is_used |= names.items[n] == globals.items[i].key;

        const char *name = is_used ? pyobject_string(layout, globals.items[i].key) : NULL;
        AUTO_FREE char *value = name && !text_starts_with(name, "__")
                                    ? pyvalue_repr(layout, globals.items[i].value)
                                    : NULL;
        if (value && *value != '<')
            locals_add(locals, name, value);
    }
}

static void add_variables(const struct pylayout *layout, uint64_t address, string_vec *locals)
{
    AUTO_VEC pyobject_vec names = pycode_list_locals(layout, address);

    for (size_t i = 0; i < MIN(names.count, MAX_NAMES); i++) {
        const char *name = pyobject_string(layout, names.items[i]);

        /* The compiler and pytest make up names that no program could have. */
        AUTO_FREE char *value = name && !strpbrk(name, ".@")
                                    ? pyvalue_repr(layout, pycode_variable(layout, address, i))
                                    : NULL;
        locals_add(locals, name, value);
    }
}

const char *pyvalue_list_locals(const struct pylayout *layout, uint64_t address,
                                const struct frame *frame)
{
    string_vec locals = { 0 };

    add_variables(layout, address, &locals);
    if (text_matches(frame->function, TOP_LEVELS))
        add_globals(layout, address, &locals);
    return locals_keep(&locals, layout->target, layout->catalog);
}
