#include "runtime/ruby/rblayout.h"

#include "base/alloc.h"

/* A release's patches do not change these. */
static const struct rblayout layouts[] = {
    { 206, 56, 48, 120, 8, 16, 3, NAMED_IN_TABLE, 24, 32, 0, 1 << 12, 0, 0 },
    { 207, 56, 48, 120, 8, 16, 3, NAMED_IN_TABLE, 24, 0, 16, 1 << 12, 0, 0 },
    { 300, 56, 48, 120, 8, 16, 3, NAMED_IN_TABLE, 24, 0, 16, 1 << 12, 0, 0 },
    { 301, 64, 40, 120, 12, 16, 3, NAMED_IN_TABLE, 24, 0, 16, 1 << 12, 0, 0 },
    { 302, 64, 40, 112, 12, 24, 127, NAMED_IN_VARIABLE, 32, 24, 0, 1 << 12, 0, 0 },
    { 303, 56, 40, 112, 12, 24, 127, NAMED_IN_MEMBER, 152, 24, 0, 1 << 12, 0, 2 },
    { 304, 56, 40, 112, 12, 24, 127, NAMED_IN_MEMBER, 152, 24, 0, 1 << 13, 0, 2 },
    { 400, 56, 40, 112, 12, 24, 127, NAMED_IN_MEMBER, 152, 48, 0, 1 << 13, 8, 1 },
};

const struct mapping *ruby_find_code(const struct target *target)
{
    return maps_find_code(&target->maps, RUBY_LIBRARIES)
               ?: maps_find_code(&target->maps, RUBY_PROGRAMS);
}

void ruby_load(struct ruby *ruby, const struct inspection *inspection)
{
    const struct target *target = inspection->target;
    uint64_t numbers =
        code_find_export(inspection->code, ruby_find_code(target), "ruby_api_version");
    unsigned version = memory_u32(target->memory, numbers) * 100 +
                       memory_u32(target->memory, numbers + sizeof(uint32_t));

    *ruby = (struct ruby){ target, target->memory, .catalog = inspection->snapshot->catalog };
    ARRAY_EACH (layout, layouts) {
        if (layout->version == version)
            ruby->layout = layout;
    }
}
