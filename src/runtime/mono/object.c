#include "runtime/mono/object.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "base/text.h"
#include "runtime/mono/layout.h"

#define INSTALLED_ASSEMBLIES "*/lib/mono/*|*/lib64/mono/*|/usr/lib/cli/*|*/.nuget/packages/*"
#define MAX_NAME 512
#define MAX_PATH 4096
#define MAX_NESTING 8 /* of classes within classes, and of base classes */
#define MAX_FIELDS 1024
#define MAX_VTABLES 65536

char *mono_string_at(struct memory *memory, uint64_t address)
{
    return memory_string_at(memory, address, MAX_NAME);
}

bool mono_string_is(struct memory *memory, uint64_t address, const char *text)
{
    return memory_string_is(memory, memory_u64(memory, address), text);
}

uint64_t mono_class_of(struct memory *memory, uint64_t object)
{
    return memory_u64(memory, memory_u64(memory, object + OBJECT_VTABLE) + VTABLE_CLASS);
}

char *mono_class_name(struct memory *memory, uint64_t class)
{
    AUTO_FREE char *name = mono_string_at(memory, class + CLASS_NAME);

    for (int depth = 0; name && *name && depth < MAX_NESTING; depth++) {
        uint64_t outer = memory_u64(memory, class + CLASS_OUTER);
        AUTO_FREE char *prefix =
            mono_string_at(memory, outer ? outer + CLASS_NAME : class + CLASS_NAMESPACE);

        if (!prefix)
            return NULL;
        if (!outer)
            return alloc_format("%s%s%s", prefix, *prefix ? "." : "", name);
        alloc_replace(&name, alloc_format("%s/%s", prefix, name));
        class = outer;
    }
    return NULL;
}

char *mono_image_path(struct memory *memory, uint64_t image)
{
    return memory_string_at(memory, image + IMAGE_PATH, MAX_PATH);
}

bool mono_image_is_installed(struct memory *memory, uint64_t image)
{
    AUTO_FREE char *path = mono_image_path(memory, image);

    return text_matches(path, INSTALLED_ASSEMBLIES);
}

/* Where the count is depends on the kind of class, but every field points back to its own. */
static uint64_t field_at(struct memory *memory, uint64_t class, uint64_t index)
{
    uint64_t field = memory_u64(memory, class + CLASS_FIELDS) + index * FIELD_SIZE;

    return class && index < MAX_FIELDS && memory_u64(memory, field + FIELD_CLASS) == class ? field
                                                                                           : 0;
}

static uint64_t find_field(struct memory *memory, uint64_t class, const char *name)
{
    uint64_t field, index = 0;

    do
        field = field_at(memory, class, index++);
    while (field && !mono_string_is(memory, field + FIELD_NAME, name));
    return field;
}

uint32_t mono_field(struct memory *memory, uint64_t class, const char *name)
{
    for (int depth = 0; class && depth < MAX_NESTING; depth++) {
        uint64_t field = find_field(memory, class, name);

        if (field)
            return memory_u32(memory, field + FIELD_OFFSET);
        class = memory_u64(memory, class + CLASS_PARENT);
    }
    return 0;
}

bool mono_read_field(struct memory *memory, uint64_t object, const char *name, uint64_t *value)
{
    uint32_t offset = mono_field(memory, mono_class_of(memory, object), name);

    return offset && memory_read(memory, object + offset, value, sizeof *value);
}

bool mono_each_vtable(struct memory *memory, uint64_t domain,
                      bool (*visit)(struct memory *memory, uint64_t vtable, void *context),
                      void *context)
{
    uint64_t list = memory_u64(memory, domain + DOMAIN_VTABLES);
    uint64_t items = memory_u64(memory, list + POINTERS_ITEMS);
    uint32_t count = memory_u32(memory, list + POINTERS_COUNT);

    for (uint64_t i = 0; i < MIN(count, MAX_VTABLES); i++) {
        if (visit(memory, memory_item(memory, items, i), context))
            return true;
    }
    return false;
}

static bool has_statics(struct memory *memory, uint64_t vtable)
{
    return memory_u32(memory, vtable + VTABLE_FLAGS) & VTABLE_HAS_STATICS;
}

static bool read_static(struct memory *memory, uint64_t vtable, uint64_t field, uint64_t *value)
{
    uint64_t class = memory_u64(memory, vtable + VTABLE_CLASS);
    uint64_t methods = memory_u32(memory, class + CLASS_VTABLE_SIZE);
    uint64_t statics = memory_item(memory, vtable + VTABLE_METHODS, methods);
    uint32_t flags = memory_u32(memory, memory_u64(memory, field + FIELD_TYPE) + TYPE_ATTRIBUTES);

    return (flags & (TYPE_IS_STATIC | TYPE_IS_LITERAL)) == TYPE_IS_STATIC &&
           memory_read(memory, statics + memory_u32(memory, field + FIELD_OFFSET), value,
                       sizeof *value);
}

bool mono_read_static(struct memory *memory, uint64_t vtable, const char *name, uint64_t *value)
{
    uint64_t field = find_field(memory, memory_u64(memory, vtable + VTABLE_CLASS), name);

    return field && has_statics(memory, vtable) && read_static(memory, vtable, field, value);
}

struct static_search {
    uint64_t object, class, field;
};

static bool holds_object(struct memory *memory, uint64_t vtable, void *context)
{
    struct static_search *search = context;
    uint64_t value;

    if (!has_statics(memory, vtable))
        return false;
    search->class = memory_u64(memory, vtable + VTABLE_CLASS);
    for (uint64_t i = 0; (search->field = field_at(memory, search->class, i)); i++) {
        if (read_static(memory, vtable, search->field, &value) && value == search->object)
            return !mono_image_is_installed(memory,
                                            memory_u64(memory, search->class + CLASS_IMAGE));
    }
    return false;
}

char *mono_name_static(struct memory *memory, uint64_t domain, uint64_t object)
{
    struct static_search search = { .object = object };

    if (!mono_each_vtable(memory, domain, holds_object, &search))
        return NULL;

    AUTO_FREE char *class = mono_class_name(memory, search.class);
    AUTO_FREE char *field = mono_string_at(memory, search.field + FIELD_NAME);
    return class && field ? alloc_format("%s.%s", class, field) : NULL;
}
