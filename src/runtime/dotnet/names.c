#include "runtime/dotnet/names.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "base/text.h"
#include "runtime/dotnet/bounds.h"
#include "runtime/metadata.h"

#define LAYOUT_IS_MAPPED 1
#define METHOD_KIND_MASK 7
#define METHOD_KIND_DYNAMIC 7 /* a stub, or a method that was emitted as the program ran */
#define TYPE_ROW_SHIFT 8
#define ROW_BITS 24
#define MAX_NAME 512
#define MAX_DEBUG_INFO (1 << 16)

/* By name, since a self-contained program has them in its own folder. */
#define FRAMEWORK_FILES "System.*|Microsoft.*|FSharp.Core.dll"

static uint64_t layout_of(const struct clr *clr, uint64_t type)
{
    uint64_t assembly = clr_u64(clr, clr_u64(clr, type, CLR_TYPE_MODULE), CLR_MODULE_ASSEMBLY);

    return clr_u64(clr, clr_u64(clr, assembly, CLR_ASSEMBLY_IMAGE), CLR_IMAGE_LAYOUT);
}

static bool open_metadata(const struct clr *clr, uint64_t type, struct metadata *metadata)
{
    uint64_t layout = layout_of(clr, type);

    return metadata_open(metadata, clr->target->memory, clr_u64(clr, layout, CLR_LAYOUT_BASE),
                         clr_u32(clr, layout, CLR_LAYOUT_FLAGS) & LAYOUT_IS_MAPPED);
}

static uint32_t type_row(const struct clr *clr, uint64_t type)
{
    return clr_u32(clr, type, CLR_TYPE_TOKEN) >> TYPE_ROW_SHIFT;
}

char *clr_type_name(const struct clr *clr, uint64_t type)
{
    struct metadata metadata;

    return open_metadata(clr, type, &metadata)
               ? metadata_type_name(&metadata, type_row(clr, type), '+')
               : NULL;
}

static uint64_t chunk_of(const struct clr *clr, uint64_t method)
{
    uint8_t index = (uint8_t)clr_u32(clr, method, CLR_METHOD_INDEX);

    return method - clr->facts[CLR_CHUNK_SIZE] - index * clr->facts[CLR_METHOD_ALIGNMENT];
}

/* The methods of a chunk share the high bits of their rows. */
static uint32_t method_row(const struct clr *clr, uint64_t chunk, uint64_t method)
{
    uint64_t low_bits = clr->facts[CLR_TOKEN_BITS] % ROW_BITS;
    uint32_t low = clr_u32(clr, method, CLR_METHOD_TOKEN) % (1U << low_bits);

    return (clr_u32(clr, chunk, CLR_CHUNK_TOKEN) << low_bits | low) % (1U << ROW_BITS);
}

static struct assembly assembly_of(const struct clr *clr, uint64_t type)
{
    uint64_t layout = layout_of(clr, type), start = clr_u64(clr, layout, CLR_LAYOUT_BASE);
    const struct mapping *file = maps_at(&clr->target->maps, start);

    return (struct assembly){ file ? file->path : NULL, start,
                              clr_u32(clr, layout, CLR_LAYOUT_SIZE) };
}

static bool is_of_framework(const struct clr *clr, uint64_t type)
{
    const char *path = assembly_of(clr, type).path;

    return path && text_matches(text_basename(path), FRAMEWORK_FILES);
}

struct frame clr_method_frame(const struct clr *clr, uint64_t method, struct catalog *catalog)
{
    uint64_t chunk = chunk_of(clr, method);
    uint64_t type = clr_u64(clr, chunk, CLR_CHUNK_TYPE);
    struct frame frame = { .kind = FRAME_MANAGED, .in_runtime = true };
    AUTO_FREE char *function = NULL;
    struct metadata metadata;

    if ((clr_u32(clr, method, CLR_METHOD_FLAGS) & METHOD_KIND_MASK) == METHOD_KIND_DYNAMIC) {
        function =
            memory_string(clr->target->memory, clr_u64(clr, method, CLR_DYNAMIC_NAME), MAX_NAME);
    } else if (open_metadata(clr, type, &metadata)) {
        AUTO_FREE char *owner = metadata_type_name(&metadata, type_row(clr, type), '+');
        AUTO_FREE char *name = metadata_method_name(&metadata, method_row(clr, chunk, method));

        function = owner && name ? alloc_format("%s.%s", owner, name) : NULL;
        frame.in_runtime = is_of_framework(clr, type);
    }
    frame.function = catalog_string(catalog, function);
    return frame;
}

static bool find_il_offset(const struct clr *clr, const struct clr_function *function,
                           uint32_t *il_offset)
{
    const struct mapping *heap = maps_at(&clr->target->maps, function->debug_info);
    size_t size = heap ? MIN(heap->end - function->debug_info, MAX_DEBUG_INFO) : 0;
    AUTO_FREE uint8_t *info =
        heap ? memory_copy(clr->target->memory, function->debug_info, size) : NULL;

    return info &&
           clr_bounds_find((struct cursor){ info, size, false }, function->offset, il_offset);
}

struct frame clr_function_frame(const struct clr *clr, const struct inspection *inspection,
                                const struct clr_function *function)
{
    struct frame frame = clr_method_frame(clr, function->method, inspection->snapshot->catalog);
    uint64_t chunk = chunk_of(clr, function->method);
    uint32_t il_offset;

    if (frame.function && !frame.in_runtime && find_il_offset(clr, function, &il_offset))
        assembly_lines_find(clr->lines, inspection,
                            assembly_of(clr, clr_u64(clr, chunk, CLR_CHUNK_TYPE)),
                            method_row(clr, chunk, function->method), il_offset, &frame);
    return frame;
}
