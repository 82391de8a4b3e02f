/* An interpreter's members move from one version to the next, so they are known by their shape. */
#include "runtime/perl/interpreter.h"

#include <sys/param.h>

#include "runtime/reader.h"

#define INTERPRETER_WORDS 160 /* enough to reach PL_start_env */
#define STACK_WORDS 8192
#define MAX_STACK_INFOS 256
#define MAX_HANDLERS 1024
#define OPERATION_WORD 1

void perl_symbols_load(struct perl_symbols *symbols, const struct inspection *inspection)
{
    const char *files =
        maps_find_code(&inspection->target->maps, PERL_LIBRARIES) ? PERL_LIBRARIES : PERL_PROGRAMS;
    uint8_t version = 0;

    memory_read(inspection->target->memory, reader_symbol(inspection, files, "PL_version"),
                &version, sizeof version);
    *symbols = (struct perl_symbols){
        .is_loaded = true,
        .version = version,
        .interpreter = reader_symbol(inspection, files, "PL_curinterp"),
        .operation = reader_symbol(inspection, files, "PL_op"),
        .statement = reader_symbol(inspection, files, "PL_curcop"),
        .stack_info = reader_symbol(inspection, files, "PL_curstackinfo"),
        .handler = reader_symbol(inspection, files, "PL_top_env"),
    };
}

static bool is_on_stack(const struct mapping *stack, uint64_t sp, uint64_t address)
{
    return address >= sp && address < stack->end;
}

/*
 * An interpreter's handlers for `die` are a list on the stack of the thread that runs it. The list
 * starts at one of its members, and ends at the next.
 */
static bool runs_on(struct memory *memory, uint64_t interpreter, const uint64_t *words,
                    const struct mapping *stack, uint64_t sp)
{
    for (size_t i = 0; i < INTERPRETER_WORDS; i++) {
        uint64_t handler = words[i];

        for (int seen = 0; is_on_stack(stack, sp, handler) && seen < MAX_HANDLERS; seen++) {
            handler = memory_u64(memory, handler);
            if (handler == interpreter + (i + 1) * sizeof *words)
                return true;
        }
    }
    return false;
}

/* Whether these are PL_curstack, PL_curstackinfo and PL_mainstack. */
static bool are_stacks(struct memory *memory, const uint64_t words[3])
{
    uint64_t info = words[1], previous;

    if (!words[0] || memory_u64(memory, info + STACK_INFO_VALUES) != words[0])
        return false;
    for (int i = 0;
         i < MAX_STACK_INFOS && (previous = memory_u64(memory, info + STACK_INFO_PREVIOUS)); i++)
        info = previous;
    return memory_u64(memory, info + STACK_INFO_VALUES) == words[2];
}

static bool try_interpreter(struct perl *perl, uint64_t interpreter, const struct mapping *stack,
                            uint64_t sp)
{
    uint64_t words[INTERPRETER_WORDS];

    if (!memory_read(perl->memory, interpreter, words, sizeof words) ||
        !runs_on(perl->memory, interpreter, words, stack, sp))
        return false;
    for (size_t i = 0; i + 3 < INTERPRETER_WORDS; i++) {
        if (are_stacks(perl->memory, &words[i + 1])) {
            perl->operation = words[OPERATION_WORD];
            perl->statement = words[i];
            perl->stack_info = words[i + 2];
            return true;
        }
    }
    return false;
}

bool perl_find(struct perl *perl, const struct perl_symbols *symbols,
               const struct inspection *inspection, uint64_t sp)
{
    const struct maps *maps = &inspection->target->maps;
    const struct mapping *stack = maps_at(maps, sp);
    struct memory *memory = inspection->target->memory;

    *perl = (struct perl){ memory, symbols->version, .has_threads = !symbols->statement };
    if (!stack)
        return false;
    if (!perl->has_threads) {
        perl->operation = memory_u64(memory, symbols->operation);
        perl->statement = memory_u64(memory, symbols->statement);
        perl->stack_info = memory_u64(memory, symbols->stack_info);
        return is_on_stack(stack, sp, memory_u64(memory, symbols->handler));
    }
    if (try_interpreter(perl, memory_u64(memory, symbols->interpreter), stack, sp))
        return true;

    /* Only the first is exported, but nearly every function of Perl's is passed its own. */
    uint64_t end = MIN(stack->end, sp + STACK_WORDS * sizeof sp);
    for (uint64_t slot = roundup(sp, sizeof sp); slot < end; slot += sizeof sp) {
        uint64_t word = memory_u64(memory, slot);
        const struct mapping *heap = maps_at(maps, word);

        if (heap && heap != stack && heap->writable && !heap->inode &&
            try_interpreter(perl, word, stack, sp))
            return true;
    }
    return false;
}
