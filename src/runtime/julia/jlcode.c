/* Julia keeps each object that it compiles, with its DWARF, and deflates it until it is needed. */
#include "runtime/julia/jlcode.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "base/alloc.h"
#include "base/text.h"

#define MAX_OBJECT_SIZE (64 << 20)
#define MAX_OPENED_SIZE (256 << 20)
#define MAX_SECTIONS 512
#define MAX_TREE_DEPTH 64

/* Base's files have relative paths. A package lies in DEPOT/packages/NAME/SLUG. */
#define LIBRARY_FILES                                                                              \
    "[!/]*.jl|*/share/julia/*|*/stdlib/v1.*/*|*/packages/*/[0-9A-Za-z][0-9A-Za-z][0-9A-Za-z]"      \
    "[0-9A-Za-z][0-9A-Za-z]/*"
#define IMAGE_FUNCTIONS "julia_*|japi[13]_*"
#define ADAPTERS "jfptr*|jlcapi_*|jlplt_*|gfthunk*"

#define REGISTRY_ROOT 16

/* A node of JITDebugInfoRegistry's std::map, which has the highest address first. */
struct node {
    uint64_t colour, parent, higher, lower;
    uint64_t start, object, size, slide, section;
};

struct object {
    uint64_t data, size, capacity;
    uint64_t inflated_size; /* 0 once it has been inflated */
};

struct jlsection {
    uint64_t start;
    const struct module *module; /* NULL if it could not be opened */
    uint64_t address;            /* of `start`, as that module counts */
    uint64_t size;               /* of the whole object */
};

void jlcode_init(struct jlcode *jlcode, struct code *code)
{
    struct catalog *catalog = code->images.catalog;

    *jlcode = (struct jlcode){
        .code = code,
        .compiled = { &jlcode->objects, catalog, .prefers_debug_names = true },
        .loaded = { code->library, catalog, .prefers_debug_names = true },
    };
}

void jlcode_clear(struct jlcode *jlcode)
{
    source_clear(&jlcode->compiled);
    source_clear(&jlcode->loaded);
    library_clear(&jlcode->objects);
    VEC_FREE(&jlcode->sections);
}

static bool find_node(struct jlcode *jlcode, uint64_t address, struct node *node)
{
    const struct target *target = jlcode->code->target;

    if (images_at(&jlcode->code->images, address))
        return false;
    if (!jlcode->has_sought_registry)
        jlcode->registry = memory_u64(
            target->memory,
            code_find_symbol(jlcode->code, maps_find_code(&target->maps, "libjulia-codegen.so*"),
                             "_ZL13DebugRegistry"));
    jlcode->has_sought_registry = true;

    uint64_t next = memory_u64(target->memory, jlcode->registry + REGISTRY_ROOT);
    for (int i = 0; i < MAX_TREE_DEPTH && memory_read(target->memory, next, node, sizeof *node);
         i++) {
        if (address - node->start < node->size)
            return true;
        next = address > node->start ? node->higher : node->lower;
    }
    return false;
}

/* All of it keeps a frame pointer. */
struct unwind_rule jlcode_rule(void *jlcode, const struct site *site)
{
    struct unwind_rule rule = { .kind = RULE_STEP };
    struct node node;

    if (!find_node(jlcode, site->pc - site->is_return, &node))
        return (struct unwind_rule){ RULE_NONE };
    rule.recipes[ARCH_FP] = (struct recipe){ true, true, ARCH_FP, 0 };
    rule.recipes[ARCH_PC] = (struct recipe){ true, true, ARCH_FP, WORD };
    rule.recipes[ARCH_SP] = (struct recipe){ true, false, ARCH_FP, 2 * WORD };
    return rule;
}

/* A file in memory, or -1. */
static int copy_object(struct memory *memory, const struct object *object)
{
    uLongf size = object->inflated_size ?: object->size;
    AUTO_FREE uint8_t *stored = memory_copy(memory, object->data, object->size);
    AUTO_FREE uint8_t *inflated = object->inflated_size ? alloc_zeroed(1, size) : NULL;

    if (!stored || (inflated && uncompress(inflated, &size, stored, object->size) != Z_OK))
        return -1;

    int file = memfd_create("object", MFD_CLOEXEC);
    if (file >= 0 && write(file, inflated ?: stored, size) != (ssize_t)size) {
        close(file);
        return -1;
    }
    return file;
}

static void open_section(struct jlcode *jlcode, const struct node *node, struct jlsection *section)
{
    struct memory *memory = jlcode->code->target->memory;
    AUTO_FREE char *name = alloc_format("[julia %" PRIx64 "]", node->start);
    struct object object;
    Dwarf_Addr bias;
    GElf_Shdr header;

    if (!memory_read(memory, node->object, &object, sizeof object) ||
        object.size > MAX_OBJECT_SIZE || object.inflated_size > MAX_OBJECT_SIZE)
        return;
    section->size = object.inflated_size ?: object.size;

    /* libdw lays out the sections anew. */
    const struct module *module = catalog_module(jlcode->code->images.catalog, name, NULL);
    struct symbols *symbols = library_add(&jlcode->objects, module, copy_object(memory, &object));
    Elf *elf = symbols ? dwfl_module_getelf(symbols->file, &bias) : NULL;
    if (elf && gelf_getshdr(elf_getscn(elf, node->section), &header)) {
        section->module = module;
        section->address = header.sh_addr + bias;
    }
}

static const struct jlsection *find_section(struct jlcode *jlcode, const struct node *node)
{
    uint64_t opened = 0;

    VEC_EACH (known, &jlcode->sections) {
        if (known->start == node->start)
            return known;
        opened += known->size;
    }
    if (jlcode->sections.count >= MAX_SECTIONS || opened > MAX_OPENED_SIZE)
        return NULL;

    struct jlsection *section =
        VEC_PUSH(&jlcode->sections, (struct jlsection){ .start = node->start });
    open_section(jlcode, node, section);
    return section;
}

struct frame jlcode_frame(struct catalog *catalog, const char *function, const char *file,
                          unsigned line)
{
    /* An inlined function's name ends in a semicolon. */
    AUTO_FREE char *name =
        function ? alloc_format("%.*s", (int)strcspn(function, ";"), function) : NULL;

    file = file && text_starts_with(file, "./") ? file + strlen("./") : file;
    return (struct frame){
        .kind = FRAME_MANAGED,
        .function = catalog_string(catalog, name),
        .file = catalog_string(catalog, file),
        .line = line,
        .in_runtime = !file || text_matches(file, LIBRARY_FILES),
    };
}

const struct stack *jlcode_describe(struct jlcode *jlcode, struct site *site)
{
    struct catalog *catalog = jlcode->code->images.catalog;
    struct frame frames[STACK_MAX_FRAMES], place = code_frame(jlcode->code, site);
    struct source *source = &jlcode->loaded;
    struct node node;
    size_t count = 0;

    if (find_node(jlcode, site->pc - site->is_return, &node)) {
        const struct jlsection *section = find_section(jlcode, &node);

        if (!section || !section->module)
            return NULL;
        place = (struct frame){ .module = section->module,
                                .offset = site->pc - node.start + section->address };
        source = &jlcode->compiled;
    } else if (text_matches(place.function, ADAPTERS)) {
        return catalog_stack(catalog, &(struct stack){ 0 });
    } else if (text_matches(place.function, IMAGE_FUNCTIONS) &&
               !text_matches(frame_module_name(&place), "libjulia*")) {
        place.function = NULL;
    } else {
        return NULL;
    }
    place.offset -= site->is_return;

    const struct stack *calls = source_enrich(source, &(struct stack){ &place, .count = 1 });

    /* What is compiled without lines only adapts a call's arguments. */
    if (!calls->frames->function && !code_frame(jlcode->code, site).function)
        return catalog_stack(catalog, &(struct stack){ 0 });
    if (!calls->frames->function)
        return NULL;
    for (const struct frame *call = calls->frames; call < calls->frames + calls->count; call++) {
        frames[count] = jlcode_frame(catalog, call->function, call->file, call->line);
        frames[count++].inlined = call->inlined;
    }
    return catalog_stack(catalog, &(struct stack){ frames, .count = count });
}
