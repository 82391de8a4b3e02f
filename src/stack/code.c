#include "stack/code.h"

#include <search.h>
#include <string.h>

#include "base/alloc.h"
#include "stack/exports.h"

/* What holds at an address of a file, in whichever process has loaded it. */
struct shared_site {
    const struct module *module;
    uint64_t inode, address;
    struct unwind_rule rule; /* RULE_NONE until it is known; its start is as the file counts */
    const char *function;    /* NULL until it is known */
};

void code_init(struct code *code, const struct target *target, struct library *library,
               struct catalog *catalog)
{
    *code = (struct code){
        .target = target,
        .library = library,
        .images = { .target = target, .catalog = catalog },
    };
    code->rules = unwind_rule_reader_new(&code->images, library);
}

void code_clear(struct code *code)
{
    tdestroy(code->sites, free);
    tdestroy(code->loose_sites, free);
    unwind_rule_reader_free(code->rules);
    images_clear(&code->images);
}

void code_remap(struct code *code)
{
    if (!images_remap(&code->images)) {
        code_clear(code);
        code_init(code, code->target, code->library, code->images.catalog);
    }
    tdestroy(TAKE(code->loose_sites), free);
    memset(code->recent_sites, 0, sizeof code->recent_sites);
    code->compiler = (struct compiler){ 0 };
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

/* Old start-up code has no unwind table to say that nothing called it. */
static bool is_entry_point(struct code *code, uint64_t pc)
{
    enum {
        START_SIZE = 48
    };
    const struct image *image = images_at(&code->images, pc);

    return image && image->is_elf && strcmp(image->head->path, code->target->program) == 0 &&
           pc - image->entry < START_SIZE;
}

static int compare_shared_sites(const void *left, const void *right)
{
    const struct shared_site *a = left, *b = right;

    return COMPARE(a->address, b->address)
               ?: COMPARE(a->inode, b->inode) ?: COMPARE((uintptr_t)a->module, (uintptr_t)b->module);
}

/* NULL without a build id, since the next process may then have another file under that name. */
static struct shared_site *share_site(struct code *code, const struct image *image,
                                      uint64_t address)
{
    if (!image || !image->module->build_id)
        return NULL;

    AUTO_FREE struct shared_site *site = alloc_zeroed(1, sizeof *site);
    *site =
        (struct shared_site){ image->module, image->head->inode, .address = address - image->bias };

    struct shared_site **known =
        alloc_checked(tsearch(site, &code->library->shared_sites, compare_shared_sites));
    return *known == site ? TAKE(site) : *known;
}

static struct unwind_rule move_rule(struct unwind_rule rule, uint64_t distance)
{
    rule.function_start += rule.function_start ? distance : 0;
    return rule;
}

static struct unwind_rule find_rule(struct code *code, uint64_t address)
{
    const struct image *image = images_at(&code->images, address);
    struct shared_site *shared = share_site(code, image, address);

    if (!shared)
        return unwind_rule_read(code->rules, address);
    if (shared->rule.kind == RULE_NONE)
        shared->rule = move_rule(unwind_rule_read(code->rules, address), -image->bias);
    return move_rule(shared->rule, image->bias);
}

static struct site *find_site(struct code *code, uint64_t pc, bool is_return)
{
    struct site key;
    key.pc = pc;
    key.is_return = is_return;

    struct site **known =
        tfind(&key, &code->sites, compare_sites) ?: tfind(&key, &code->loose_sites, compare_sites);
    if (known)
        return *known;

    const struct mapping *mapping = maps_at(&code->target->maps, pc - is_return);
    struct site *site = alloc_zeroed(1, sizeof *site);
    *site = (struct site){ .pc = pc, .is_return = is_return };
    site->is_code = mapping && mapping->executable;
    site->is_signal_return = site->is_code && arch_is_signal_return(code->target->memory, pc);
    if (site->is_code && code->compiler.read_rule)
        site->rule = code->compiler.read_rule(code->compiler.context, site);
    if (site->is_code && !site->is_signal_return && site->rule.kind == RULE_NONE)
        site->rule = find_rule(code, instruction_of(site));
    if (site->is_code && site->rule.kind == RULE_NONE && is_entry_point(code, pc))
        site->rule.kind = RULE_OUTERMOST;

    bool lasts = site->is_code && site->rule.kind != RULE_NONE && images_at(&code->images, pc);
    alloc_checked(tsearch(site, lasts ? &code->sites : &code->loose_sites, compare_sites));
    return site;
}

struct site *code_site(struct code *code, uint64_t pc, bool is_return)
{
    struct site **recent = &code->recent_sites[pc % RECENT_SITES];

    if (!*recent || (*recent)->pc != pc || (*recent)->is_return != is_return)
        *recent = find_site(code, pc, is_return);
    return *recent;
}

static struct frame name_site(struct code *code, const struct site *site)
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

    struct symbols *symbols = library_for_image(code->library, code->target, image);
    struct shared_site *shared = share_site(code, image, instruction_of(site));
    frame.function = shared ? shared->function : NULL;
    if (symbols && !frame.function)
        frame.function = symbols_function(symbols, instruction_of(site) - image->bias, catalog);
    if (shared)
        shared->function = frame.function;
    return frame;
}

struct frame code_frame(struct code *code, struct site *site)
{
    if (!site->named)
        site->frame = name_site(code, site);
    site->named = true;
    return site->frame;
}

uint64_t code_find_symbol(struct code *code, const struct mapping *mapping, const char *name)
{
    struct image *image = mapping ? images_at(&code->images, mapping->start) : NULL;
    struct symbols *symbols = image ? library_for_image(code->library, code->target, image) : NULL;
    uint64_t address = symbols ? symbols_find(symbols, name) : 0;

    return address ? address + image->bias : 0;
}

uint64_t code_find_export(struct code *code, const struct mapping *mapping, const char *name)
{
    const struct image *image = mapping ? images_at(&code->images, mapping->start) : NULL;

    return image ? exports_find(code->target->memory, image, name) : 0;
}
