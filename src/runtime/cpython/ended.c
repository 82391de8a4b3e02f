/* Python keeps nothing of the exception that ended a thread. */
#include "runtime/cpython/ended.h"

#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "runtime/cpython/pyobject.h"
#include "runtime/cpython/pystruct.h"
#include "runtime/cpython/pythreads.h"

#define MAX_NUMBERED 64 /* a program that has made more expects them to end */

static bool is_active(const pyentry_vec *active, uint64_t object)
{
    VEC_EACH (entry, active) {
        if (entry->value == object)
            return true;
    }
    return false;
}

/* `_counter` is the __next__ of an itertools.count, which numbers the threads that have no name. */
static uint64_t count_numbered(const struct pylayout *layout, uint64_t module)
{
    uint64_t counter =
        pystruct_member(layout, pyobject_attribute(layout, module, "_counter"), METHOD_SELF);

    return pyobject_is(layout, counter, "itertools.count")
               ? pystruct_member(layout, counter, OBJECT_WRAPPED) - 1
               : 0;
}

/* `_dangling` is a weak set of all Thread objects. One that nothing refers to leaves only a gap. */
void ended_find_thread(const struct inspection *inspection)
{
    const struct pylayout *layout = pythreads_layout(inspection);
    uint64_t module = pyobject_module(layout, "threading");
    AUTO_VEC pyentry_vec active =
        pyobject_entries(layout, pyobject_attribute(layout, module, "_active"));
    AUTO_VEC pyobject_vec references = pyobject_items(
        layout,
        pyobject_attribute(layout, pyobject_attribute(layout, module, "_dangling"), "data"));
    bool exists[MAX_NUMBERED + 1] = { false };
    unsigned named = 0, gaps = 0;

    VEC_EACH (reference, &references) {
        uint64_t object = pystruct_member(layout, *reference, OBJECT_WRAPPED);
        const char *name = pyobject_string(layout, pyobject_attribute(layout, object, "_name"));
        uint64_t number = text_matches(name, "Thread-[1-9]*|Dummy-[1-9]*")
                              ? strtoull(strchr(name, '-') + 1, NULL, 10)
                              : 0;

        exists[number <= MAX_NUMBERED ? number : 0] = true;
        named += !number && !pyobject_is(layout, object, "_MainThread");
        if (name && !is_active(&active, object) &&
            !pyobject_is(layout, object, "_MainThread|_DummyThread") &&
            pyobject_is(layout, pyobject_attribute(layout, object, "_ident"), "int")) {
            inspection->process->ended_thread = name;
            return;
        }
    }

    /* A thread that has been renamed leaves a gap too, so there must be more gaps than those. */
    uint64_t count = references.count > 0 ? count_numbered(layout, module) : 0;
    for (unsigned number = 1; count <= MAX_NUMBERED && number <= count; number++) {
        if (!exists[number] && gaps++ == named) {
            AUTO_FREE char *name =
                named ? alloc_string("Thread") : alloc_format("Thread-%u", number);

            inspection->process->ended_thread = catalog_string(inspection->snapshot->catalog, name);
        }
    }
}
