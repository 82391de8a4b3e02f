#include "stack/source.h"

#include <dwarf.h>
#include <search.h>

#include "base/alloc.h"
#include "base/text.h"
#include "model/own_code.h"

#define MAX_INLINED 32

/* The frames at one address: the inlined calls, innermost first, and then the function. */
struct location {
    const struct module *module;
    uint64_t address;
    size_t count;
    struct frame frames[];
};

static int compare_locations(const void *left, const void *right)
{
    const struct location *a = left, *b = right;
    return COMPARE(a->address, b->address) ?: COMPARE((uintptr_t)a->module, (uintptr_t)b->module);
}

/* With -gsplit-dwarf, a unit is only a skeleton, and its functions are in a file of their own. */
static Dwarf_Die open_unit(const Dwarf_Die *unit)
{
    uint8_t type;
    Dwarf_Die split;

    if (dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL) == 0 &&
        type == DW_UT_skeleton && split.addr)
        return split;
    return *unit;
}

/* Lists the function and the inlined calls that hold `address`, outermost first. */
// NOLINTNEXTLINE(misc-no-recursion): scopes nest, to a limit
static size_t find_calls(Dwarf_Die *scope, Dwarf_Addr address, unsigned depth, Dwarf_Die *calls,
                         size_t room)
{
    Dwarf_Die child;

    if (depth == 4 * MAX_INLINED || room == 0 || dwarf_child(scope, &child) != 0)
        return 0;
    do {
        int tag = dwarf_tag(&child);
        bool holds = dwarf_haspc(&child, address) > 0;
        size_t own = holds && (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine);

        /* Functions are declared inside these: lambdas and OpenMP's regions even inside blocks. */
        if (!holds && tag != DW_TAG_namespace && tag != DW_TAG_module &&
            tag != DW_TAG_lexical_block && tag != DW_TAG_structure_type &&
            tag != DW_TAG_class_type && tag != DW_TAG_subprogram)
            continue;
        if (own)
            calls[0] = child;

        size_t count = own + find_calls(&child, address, depth + 1, calls + own, room - own);
        if (count > 0)
            return count;
    } while (dwarf_siblingof(&child, &child) == 0);
    return 0;
}

static const char *name_call(Dwarf_Die *call, struct catalog *catalog)
{
    Dwarf_Attribute attribute;
    const char *mangled =
        dwarf_formstring(dwarf_attr_integrate(call, DW_AT_linkage_name, &attribute));

    /* In C, a linkage name is only an alias, such as glibc's __GI_ ones. */
    if (mangled && mangled[0] == '_' && (mangled[1] == 'Z' || mangled[1] == 'R'))
        return symbols_plain_name(mangled, catalog);
    return catalog_string(catalog, dwarf_diename(call));
}

/* A relative path, such as a crate's "src/lib.rs", tells neither whose it is nor where to read it.
 */
static void set_line(struct frame *frame, Dwarf_Die *unit, const char *file, uint64_t line,
                     struct catalog *catalog)
{
    Dwarf_Attribute attribute;

    if (!file || line == 0 || line > UINT32_MAX)
        return;

    const char *folder = dwarf_formstring(dwarf_attr_integrate(unit, DW_AT_comp_dir, &attribute));
    AUTO_FREE char *whole =
        *file != '/' && folder && *folder == '/'
            ? alloc_format("%s/%s", folder, file + 2 * text_starts_with(file, "./"))
            : NULL;
    frame->file = catalog_string(catalog, whole ?: file);
    frame->line = (unsigned)line;
}

static void set_line_of_address(struct frame *frame, Dwarf_Die *unit, Dwarf_Addr address,
                                struct catalog *catalog)
{
    Dwarf_Line *row = dwarf_getsrc_die(unit, address);
    int line;

    if (row && dwarf_lineno(row, &line) == 0)
        set_line(frame, unit, dwarf_linesrc(row, NULL, NULL), (uint64_t)line, catalog);
}

static void set_line_of_call(struct frame *frame, Dwarf_Die *unit, Dwarf_Die *call,
                             struct catalog *catalog)
{
    Dwarf_Attribute attribute;
    Dwarf_Files *files;
    Dwarf_Word file, line;

    if (dwarf_getsrcfiles(unit, &files, NULL) == 0 &&
        dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file) == 0 &&
        dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line) == 0)
        set_line(frame, unit, dwarf_filesrc(files, file, NULL, NULL), line, catalog);
}

/* Fills in names and lines, and returns how many frames there are. */
static size_t describe(const struct source *source, struct symbols *symbols, uint64_t address,
                       struct frame *frames)
{
    struct catalog *catalog = source->catalog;
    Dwarf_Die calls[MAX_INLINED];
    Dwarf_Addr bias;
    Dwarf_Die found, *unit = units_find(&symbols->units, symbols->file, address, &found, &bias);
    Dwarf_Die contents = unit ? open_unit(unit) : (Dwarf_Die){ 0 };
    size_t depth = unit ? find_calls(&contents, address - bias, 0, calls, MAX_INLINED) : 0;
    struct frame *frame = frames;

    if (unit)
        set_line_of_address(frame, unit, address - bias, catalog);
    for (; depth > 1; depth--) {
        frame->function = name_call(&calls[depth - 1], catalog);
        frame->inlined = true;
        set_line_of_call(++frame, &contents, &calls[depth - 1], catalog);
    }
    if (!source->prefers_debug_names)
        frame->function = symbols_function(symbols, address, catalog);
    if (!frame->function && depth)
        frame->function = name_call(calls, catalog);
    return (size_t)(frame - frames) + 1;
}

static const struct location *find_location(struct source *source, const struct module *module,
                                            uint64_t address)
{
    struct location *const *known =
        tfind(&(struct location){ module, address, 0 }, &source->locations, compare_locations);
    if (known)
        return *known;

    struct symbols *symbols = library_for_module(source->library, module);
    struct location *location =
        alloc_zeroed(1, sizeof *location + MAX_INLINED * sizeof *location->frames);
    location->module = module;
    location->address = address;
    location->count = symbols ? describe(source, symbols, address, location->frames) : 0;
    location =
        alloc_resize(location, 1, sizeof *location + location->count * sizeof *location->frames);
    alloc_checked(tsearch(location, &source->locations, compare_locations));
    return location;
}

static bool wants_line(const struct source *source, const struct frame *frame)
{
    return frame->module && !frame->file && !frame->inlined && frame->kind != FRAME_SIGNAL &&
           !(source->skips_runtimes && frame->in_runtime) &&
           (!source->only_own || frame_may_be_own(frame));
}

const struct stack *source_enrich(struct source *source, const struct stack *stack)
{
    struct frame frames[STACK_MAX_FRAMES];
    struct stack rich = { frames, 0, stack->complete, stack->truncated };
    bool is_return = false;

    for (const struct frame *frame = stack->frames; frame < stack->frames + stack->count; frame++) {
        const struct location *location =
            wants_line(source, frame)
                ? find_location(source, frame->module, frame->offset - is_return)
                : NULL;
        size_t count = location && location->count ? location->count : 1;

        if (rich.count + count > STACK_MAX_FRAMES) {
            rich.complete = false;
            rich.truncated = true;
            break;
        }
        for (size_t i = 0; i < count; i++) {
            struct frame *out = &frames[rich.count++];

            *out = *frame;
            if (location && location->count) {
                out->inlined = location->frames[i].inlined;
                if (out->inlined || !out->function)
                    out->function = location->frames[i].function;
                out->file = location->frames[i].file;
                out->line = location->frames[i].line;
            }
        }
        /* An inlined or interpreted call has no return address of its own. */
        if (!frame->inlined && (frame->module || !frame->file))
            is_return = frame->kind != FRAME_SIGNAL;
    }
    return catalog_stack(source->catalog, &rich);
}

void source_clear(struct source *source)
{
    tdestroy(source->locations, free);
    source->locations = NULL;
}
