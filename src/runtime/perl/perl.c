/* Perl. It has no threads, timers or signal handlers of its own. */
#include <inttypes.h>

#include "base/alloc.h"
#include "base/text.h"
#include "runtime/perl/names.h"
#include "runtime/reader.h"

#define MAX_CALLS (STACK_MAX_FRAMES / 2) /* the rest is for the native frames */
#define MAX_STEPS 8192
#define CONTEXT_TYPE_MASK 0xf
#define EVALUATORS "Perl_runops_*|Perl_call_sv|perl_run|perl_parse"

/* Where Perl, the system's packages, CPAN's clients and local::lib install modules. */
#define INSTALLED_FILES                                                                            \
    "*/lib*/perl5/*|*/share/perl5/*|*/perl/5.*|*/perl-base/*|*/site_perl/*|*/lib/5.*.*/*|"         \
    "/etc/perl/*"

/* A context is a block that has been entered. What is read by these is checked as well. */
static const struct layout {
    unsigned since;
    unsigned size, statement, resumption, subroutine;
    unsigned call_type; /* see enum context_kind for the types after it */
} layouts[] = {
    { 32, 104, 16, 48, 72, 9 },
    { 24, 96, 16, 48, 64, 9 },
    { 22, 88, 8, 32, 40, 8 },
    { 20, 80, 8, 32, 40, 8 },
};

enum context_kind {
    CONTEXT_CALL,
    CONTEXT_FORMAT,
    CONTEXT_EVAL,
};

struct walk {
    struct perl perl;
    const struct layout *layout;
    struct catalog *catalog;
    struct frame frames[MAX_CALLS];
    size_t count;
    bool truncated;
    uint64_t main_package; /* if one of the calls is of it */

    /* Where the frame is whose name comes next. */
    uint64_t statement, operation;
    enum perl_anchor anchor;
};

static const struct layout *layout_of(unsigned version)
{
    ARRAY_EACH (layout, layouts) {
        if (version >= layout->since)
            return layout;
    }
    return NULL;
}

static bool add_frame(struct walk *walk, const char *function)
{
    AUTO_FREE char *file = perl_statement_file(&walk->perl, walk->statement);

    if (!function || !file || !*file)
        return false;

    /* An END block is called from line 0, and a string that is evaluated is in no file. */
    unsigned line = perl_line(&walk->perl, walk->statement, walk->anchor, walk->operation);
    walk->frames[walk->count++] = (struct frame){
        .kind = FRAME_MANAGED,
        .function = catalog_string(walk->catalog, function),
        .file = catalog_string(walk->catalog, file),
        .line = line,
        .in_runtime = line == 0 || text_matches(file, INSTALLED_FILES "|(eval *"),
    };
    return true;
}

/* As with caller(), blocks and loops are no frames. */
static bool add_context(struct walk *walk, uint64_t context)
{
    struct memory *memory = walk->perl.memory;
    const struct layout *layout = walk->layout;
    unsigned kind = (memory_u32(memory, context) & CONTEXT_TYPE_MASK) - layout->call_type;

    if (kind > CONTEXT_EVAL)
        return true;

    AUTO_FREE char *name =
        kind == CONTEXT_CALL
            ? perl_subroutine_name(&walk->perl, memory_u64(memory, context + layout->subroutine))
            : alloc_string(kind == CONTEXT_EVAL ? "(eval)" : "(format)");
    if (!add_frame(walk, name))
        return false;
    if (text_starts_with(name, "main::"))
        walk->main_package =
            perl_subroutine_package(&walk->perl, memory_u64(memory, context + layout->subroutine));
    walk->statement = memory_u64(memory, context + layout->statement);
    walk->operation = kind == CONTEXT_CALL ? memory_u64(memory, context + layout->resumption) : 0;
    walk->anchor = PERL_BEFORE;
    return true;
}

/* A sort block, a signal handler, a destructor or a tied variable starts a new stack of contexts.
 */
static bool read_calls(struct walk *walk)
{
    struct memory *memory = walk->perl.memory;
    int steps = 0;

    walk->statement = walk->perl.statement;
    walk->operation = walk->perl.operation;
    walk->anchor = PERL_AT;
    for (uint64_t info = walk->perl.stack_info; info;
         info = memory_u64(memory, info + STACK_INFO_PREVIOUS)) {
        uint64_t contexts = memory_u64(memory, info + STACK_INFO_CONTEXTS);

        for (int32_t i = (int32_t)memory_u32(memory, info + STACK_INFO_TOP); i >= 0; i--) {
            walk->truncated = walk->count + 1 == MAX_CALLS || ++steps > MAX_STEPS;
            if (walk->truncated)
                return true;
            if (!add_context(walk, contexts + (uint64_t)i * walk->layout->size))
                return false;
        }
        if (++steps > MAX_STEPS)
            return false;
    }
    return add_frame(walk, "main");
}

static void add_frames(const struct inspection *inspection, struct thread *thread,
                       const struct trace *trace)
{
    struct perl_symbols *symbols = inspection->state;

    if (!symbols->is_loaded)
        perl_symbols_load(symbols, inspection);

    struct walk walk = { .layout = layout_of(symbols->version),
                         .catalog = inspection->snapshot->catalog };
    if (!walk.layout) {
        reader_give_up(inspection, "a Perl that is older than 5.20, or exports no symbols");
        return;
    }

    if (trace->count == 0 ||
        !perl_find(&walk.perl, symbols, inspection, trace->steps[0].registers.value[ARCH_SP]))
        return;

    bool is_read = read_calls(&walk);
    bool is_still = reader_is_still(inspection->target, thread);
    if (!is_read) {
        if (is_still)
            reader_give_up(inspection, "Perl 5.%u's calls are not laid out as expected",
                           symbols->version);
        return;
    }
    for (size_t i = 0; i < walk.count; i++)
        walk.frames[i].guessed = !is_still;

    const struct frame *evaluator = stack_find_function(thread->stack, EVALUATORS);
    size_t at = evaluator ? (size_t)(evaluator - thread->stack->frames) : thread->stack->count;
    struct stack merged =
        *reader_splice(inspection, thread->stack, at, at, walk.frames, walk.count);

    merged.truncated |= walk.truncated;
    thread->stack = catalog_stack(walk.catalog, &merged);
}

/* It goes by where the thread's stack was when it was last read. */
static enum pin pin(const struct inspection *inspection, const struct thread *thread)
{
    const struct perl_symbols *symbols = inspection->state;
    struct walk walk = { .layout = symbols->is_loaded ? layout_of(symbols->version) : NULL,
                         .catalog = inspection->snapshot->catalog };

    return walk.layout && perl_find(&walk.perl, symbols, inspection, thread->sample.call.sp) &&
                   read_calls(&walk)
               ? PIN_FRAMES
               : PIN_NOTHING;
}

/* With threads, which interpreter is whose would take their stacks. */
static bool walk_only_thread(const struct inspection *inspection, const struct thread *thread,
                             struct walk *walk)
{
    struct perl_symbols *symbols = inspection->state;

    if (inspection->process->threads.count != 1)
        return false;
    if (!symbols->is_loaded)
        perl_symbols_load(symbols, inspection);
    *walk = (struct walk){ .layout = layout_of(symbols->version),
                           .catalog = inspection->snapshot->catalog };
    return walk->layout && perl_find(&walk->perl, symbols, inspection, thread->sample.call.sp) &&
           read_calls(walk);
}

static const struct stack *list_calls(const struct inspection *inspection,
                                      const struct thread *thread)
{
    struct walk walk;

    return walk_only_thread(inspection, thread, &walk)
               ? runtime_keep_calls(inspection, walk.frames, walk.count, NULL)
               : NULL;
}

/* The name is that of a global scalar or, after an @, an array. Only integers can be told. */
static char *read_variable(const struct inspection *inspection, const struct thread *thread,
                           const char *name)
{
    struct walk walk;
    struct perl_scalar scalar;

    if (!walk_only_thread(inspection, thread, &walk))
        return NULL;
    if (*name == '@')
        return alloc_format("%d", !perl_array_is_empty(&walk.perl, walk.main_package, name + 1));
    if (!perl_read_scalar(&walk.perl, walk.main_package, name, &scalar) ||
        (scalar.is_defined && !scalar.integer))
        return NULL;
    return alloc_format("%" PRId64, scalar.is_defined ? scalar.integer : 0);
}

const struct runtime perl_runtime = {
    .name = "perl",
    .programs = PERL_PROGRAMS,
    .libraries = PERL_LIBRARIES,
    .functions = "Perl_*|PerlIO*",
    .state_size = sizeof(struct perl_symbols),
    .frames = add_frames,
    .pin = pin,
    .calls = list_calls,
    .variable = read_variable,
};
