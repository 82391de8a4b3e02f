#include "stack/code.h"

#include <search.h>

#include "base/alloc.h"

void code_init(struct code *code, const struct target *target, struct library *library,
               struct catalog *catalog)
{
    *code = (struct code){
        .target = target,
        .library = library,
        .images = { .target = target, .catalog = catalog },
    };
    code->rulebook = rulebook_new(&code->images, library);
}

void code_clear(struct code *code)
{
    tdestroy(code->sites, free);
    rulebook_free(code->rulebook);
    images_clear(&code->images);
}

static int compare_sites(const void *left, const void *right)
{
    const struct site *a = left, *b = right;
    return COMPARE(a->pc, b->pc) ?: COMPARE(a->is_return, b->is_return);
}

/* A call that never returns, as to exit(), can be the last instruction of its function. */
static uint64_t instruction_of(const struct site *site)
{
    return site->pc - (site->is_return && !site->is_signal_return);
}

struct site *code_site(struct code *code, uint64_t pc, bool is_return)
{
    struct site key;
    key.pc = pc;
    key.is_return = is_return;

    struct site **known = tfind(&key, &code->sites, compare_sites);
    if (known)
        return *known;

    const struct mapping *mapping = maps_at(&code->target->maps, pc - is_return);
    struct site *site = alloc_zeroed(1, sizeof *site);
    *site = (struct site){ .pc = pc, .is_return = is_return };
    site->is_code = mapping && mapping->executable;
    site->is_signal_return = site->is_code && arch_is_signal_return(code->target->memory, pc);
    if (site->is_code && !site->is_signal_return)
        site->rule = rulebook_rule(code->rulebook, instruction_of(site));
    alloc_checked(tsearch(site, &code->sites, compare_sites));
    return site;
}

static struct frame name_site(struct code *code, const struct site *site, bool lines)
{
    struct catalog *catalog = code->images.catalog;
    struct image *image = images_at(&code->images, instruction_of(site));
    struct frame frame = { .kind = site->is_signal_return ? FRAME_SIGNAL : FRAME_NATIVE };

    if (!image) {
        frame.kind = site->is_code ? FRAME_MANAGED : FRAME_NATIVE;
        return frame;
    }
    frame.module = image->module;
    frame.offset = site->pc - image->bias;

    struct symbols *symbols = symbols_of(code->library, code->target, image);
    uint64_t address = instruction_of(site) - image->bias;
    if (symbols) {
        AUTO_FREE char *function = symbols_function(symbols, address);
        frame.function = catalog_string(catalog, function);
    }
    if (symbols && lines)
        frame.file = catalog_string(catalog, symbols_line(symbols, address, &frame.line));
    return frame;
}

struct frame code_frame(struct code *code, struct site *site, bool lines)
{
    if (!site->named)
        site->frame = name_site(code, site, lines);
    site->named = true;
    return site->frame;
}

uint64_t code_find_symbol(struct code *code, const struct mapping *mapping, const char *name)
{
    struct image *image = mapping ? images_at(&code->images, mapping->start) : NULL;
    struct symbols *symbols = image ? symbols_of(code->library, code->target, image) : NULL;
    uint64_t address = symbols ? symbols_find(symbols, name) : 0;

    return address ? address + image->bias : 0;
}
