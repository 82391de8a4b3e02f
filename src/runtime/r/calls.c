#include "runtime/r/calls.h"

#include <setjmp.h>

#include "base/alloc.h"
#include "runtime/r/sexp.h"
#include "runtime/reader.h"

#define MAX_CONTEXTS (4 * R_MAX_CALLS)
#define MAX_ENCLOSURES 64
#define FLAG_FUNCTION 4
#define FLAGS_KNOWN 0xff

/* In RCNTXT. */
enum {
    CONTEXT_NEXT = 0,
    CONTEXT_FLAGS = 8,
    AFTER_JUMP_BUFFER = 16 + sizeof(sigjmp_buf),
    CONTEXT_FUNCTION = AFTER_JUMP_BUFFER + 16,
    CONTEXT_CALLING_ENVIRONMENT = AFTER_JUMP_BUFFER + 24,
    CONTEXT_CALL = AFTER_JUMP_BUFFER + 32,
    CONTEXT_ENVIRONMENT = AFTER_JUMP_BUFFER + 40,
    CONTEXT_BYTECODE = AFTER_JUMP_BUFFER + 96,
    CONTEXT_PC_POINTER = AFTER_JUMP_BUFFER + 104,
    CONTEXT_SRCREF_4_0 = AFTER_JUMP_BUFFER + 152,

    /* R 4.4 put this number where there was a pointer. */
    CONTEXT_PC_INDEX = AFTER_JUMP_BUFFER + 112,
    CONTEXT_SRCREF_4_4 = AFTER_JUMP_BUFFER + 168,
};

enum {
    SRCREF_FIRST_LINE = 0,
    SRCREF_LAST_LINE = 2,
};

struct interpreter {
    struct memory *memory;
    struct catalog *catalog;
    uint64_t global_environment, base_namespace, in_bytecode;
};

uint64_t r_calls_find_variable(const struct inspection *inspection, const char *name)
{
    return reader_symbol(inspection, "libR.so", name) ?: reader_symbol(inspection, "R", name);
}

static uint64_t read_global(const struct inspection *inspection, const char *name)
{
    return memory_u64(inspection->target->memory, r_calls_find_variable(inspection, name));
}

/* The enclosures of every package's namespace lead through base's, and only then to the global. */
static bool is_of_package(const struct interpreter *r, uint64_t environment)
{
    for (int i = 0; i < MAX_ENCLOSURES && environment && environment != r->global_environment;
         i++) {
        if (environment == r->base_namespace)
            return true;
        environment = sexp_slot(r->memory, environment, SEXP_ENVIRONMENT, SLOT_ENCLOSURE);
    }
    return false;
}

/* The symbol `f` of f(), package::f() or object$f(); or 0. */
static uint64_t called_symbol(struct memory *memory, uint64_t call)
{
    uint64_t callee = sexp_slot(memory, call, SEXP_CALL, SLOT_CAR);
    uint64_t selector = sexp_slot(memory, callee, SEXP_CALL, SLOT_CAR);

    if (sexp_text_is(memory, selector, "::") || sexp_text_is(memory, selector, ":::") ||
        sexp_text_is(memory, selector, "$")) {
        uint64_t operands = memory_u64(memory, callee + SLOT_CDR);

        callee = sexp_slot(memory, sexp_slot(memory, operands, SEXP_PAIR, SLOT_CDR), SEXP_PAIR,
                           SLOT_CAR);
    }
    return sexp_type(memory, callee) == SEXP_SYMBOL ? callee : 0;
}

/* source() leaves the name as it was given, and notes the working directory beside it. */
static const char *file_of(const struct interpreter *r, uint64_t srcref)
{
    uint64_t srcfile = sexp_attribute(r->memory, srcref, "srcfile");
    AUTO_FREE char *name = sexp_text(r->memory, sexp_variable(r->memory, srcfile, "filename"));
    AUTO_FREE char *dir = sexp_text(r->memory, sexp_variable(r->memory, srcfile, "wd"));
    AUTO_FREE char *path =
        name && dir && *name != '/' && *name != '<' ? alloc_format("%s/%s", dir, name) : NULL;

    return catalog_string(r->catalog, path ?: name);
}

static struct r_call describe(const struct interpreter *r, uint64_t context, uint64_t closure)
{
    struct memory *memory = r->memory;
    uint64_t environment = memory_u64(memory, closure + SLOT_CLOSURE_ENVIRONMENT);
    uint64_t symbol = called_symbol(memory, memory_u64(memory, context + CONTEXT_CALL));
    struct r_call call = {
        .frame = { .kind = FRAME_MANAGED, .in_runtime = is_of_package(r, environment) },
        .context = context,
        .environment = memory_u64(memory, context + CONTEXT_ENVIRONMENT),
        .srcref = sexp_attribute(memory, closure, "srcref"),
    };

    /* What lapply() calls FUN, its author knows by the name under which it was defined. */
    if (!call.frame.in_runtime)
        symbol = sexp_symbol_of(memory, environment, closure, symbol) ?: symbol;

    AUTO_FREE char *name = sexp_text(memory, symbol);
    call.frame.function = catalog_string(r->catalog, name ?: "<anonymous>");
    call.frame.file = call.srcref ? file_of(r, call.srcref) : NULL;
    return call;
}

/* Among the last constants of compiled code is a table from instructions to other constants. */
static uint64_t srcref_in_bytecode(struct memory *memory, uint64_t bytecode, uint64_t index)
{
    enum {
        MAX_TABLES = 3
    };
    uint64_t constants = sexp_slot(memory, bytecode, SEXP_BYTECODE, SLOT_CONSTANTS);
    uint64_t count = sexp_length(memory, constants, SEXP_LIST);

    for (uint64_t back = 1; back <= MAX_TABLES; back++) {
        uint64_t table = sexp_element(memory, constants, count - back);

        if (sexp_text_is(memory, sexp_attribute(memory, table, "class"), "srcrefsIndex"))
            return sexp_element(memory, constants, sexp_integer(memory, table, index));
    }
    return 0;
}

/* The srcref of the statement that made the context's call. Without one, any other object. */
static uint64_t call_site(const struct interpreter *r, uint64_t context)
{
    struct memory *memory = r->memory;
    uint64_t index = memory_u64(memory, context + CONTEXT_PC_INDEX);
    bool has_index = !memory_u64(memory, index);
    uint64_t srcref =
        memory_u64(memory, context + (has_index ? CONTEXT_SRCREF_4_4 : CONTEXT_SRCREF_4_0));
    uint64_t bytecode = memory_u64(memory, context + CONTEXT_BYTECODE);

    if (srcref != r->in_bytecode)
        return srcref;
    if (!has_index) {
        uint64_t pc = memory_u64(memory, memory_u64(memory, context + CONTEXT_PC_POINTER));
        uint64_t start = sexp_slot(memory, bytecode, SEXP_BYTECODE, SLOT_INSTRUCTIONS) + SEXP_DATA;

        index = (pc - start) / sizeof(uint64_t);
    }
    return srcref_in_bytecode(memory, bytecode, index);
}

static bool contains(struct memory *memory, uint64_t function, uint64_t statement)
{
    uint32_t line = sexp_integer(memory, statement, SRCREF_FIRST_LINE);

    return line >= sexp_integer(memory, function, SRCREF_FIRST_LINE) &&
           line <= sexp_integer(memory, function, SRCREF_LAST_LINE) &&
           sexp_attribute(memory, function, "srcfile") ==
               sexp_attribute(memory, statement, "srcfile");
}

/*
 * An argument is evaluated where it is first used, as in tryCatch(), so a call's statement need not
 * be in the next function out. It belongs to the nearest one whose text holds it, or to none.
 */
static void add_line(const struct interpreter *r, struct r_calls *calls, size_t callee)
{
    uint64_t context = calls->items[callee].context;
    uint64_t statement = call_site(r, context);
    unsigned line = sexp_integer(r->memory, statement, SRCREF_FIRST_LINE);

    if (!line)
        return;
    for (size_t i = callee + 1; i < calls->count; i++) {
        struct r_call *caller = &calls->items[i];

        if (contains(r->memory, caller->srcref, statement)) {
            caller->frame.line = caller->frame.line ?: line;
            return;
        }
    }

    /* Only the innermost statement of the top level gets a frame, and that comes last. */
    const struct r_call *last = &calls->items[calls->count - 1];
    const char *file = file_of(r, statement);
    if (file && last->context && calls->count < R_MAX_CALLS && !calls->truncated &&
        memory_u64(r->memory, context + CONTEXT_CALLING_ENVIRONMENT) == r->global_environment)
        calls->items[calls->count++] = (struct r_call){
            .frame = { .kind = FRAME_MANAGED,
                       .function = catalog_string(r->catalog, "<top level>"),
                       .file = file,
                       .line = line },
        };
}

bool r_calls_read(const struct inspection *inspection, struct r_calls *calls)
{
    struct memory *memory = inspection->target->memory;
    const struct interpreter r = {
        .memory = memory,
        .catalog = inspection->snapshot->catalog,
        .global_environment = read_global(inspection, "R_GlobalEnv"),
        .base_namespace = read_global(inspection, "R_BaseNamespace"),
        .in_bytecode = read_global(inspection, "R_InBCInterpreter"),
    };
    uint64_t context = read_global(inspection, "R_GlobalContext");

    if (!context || sexp_type(memory, r.global_environment) != SEXP_ENVIRONMENT)
        return false;
    for (int i = 0; context && i < MAX_CONTEXTS && calls->count < R_MAX_CALLS; i++) {
        uint32_t flags = memory_u32(memory, context + CONTEXT_FLAGS);
        uint64_t function = memory_u64(memory, context + CONTEXT_FUNCTION);

        if (flags > FLAGS_KNOWN)
            return false;
        if ((flags & FLAG_FUNCTION) && sexp_type(memory, function) == SEXP_CLOSURE)
            calls->items[calls->count++] = describe(&r, context, function);
        context = memory_u64(memory, context + CONTEXT_NEXT);
    }
    calls->truncated = context != 0;
    for (size_t i = 0, count = calls->count; i < count; i++)
        add_line(&r, calls, i);
    return true;
}
