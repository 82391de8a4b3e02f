#include "runtime/julia/jlframes.h"

#include <limits.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "runtime/julia/jlobject.h"

#define SCHEDULER "ijl_task_get_next"
#define TOP_LEVEL "top-level scope"
#define EXPANSION "macro expansion"
#define NEAR_LINES 32
#define MAX_ROOT_FRAMES 4096
#define MAX_MACROS 16
#define MAX_STATEMENTS 256

/* An interpreter's state and one more word precede a frame of roots, which has a flag. */
enum {
    ROOTS_OF_INTERPRETER = 2,
    ROOTS_NEXT = 8,
    STATE_SIZE = 72,
    STATE_CODE = 0,
    STATE_STATEMENT = 48,
    CODE_PLACES = 8,
};

/* Core.DebugInfo */
struct places {
    uint64_t file, outer_table, macros, table;
};

struct table_head {
    uint64_t size;
    int32_t first_line, lines, macros; /* the last two are the most that an entry has */
} __attribute__((packed));

struct place_entry {
    uint32_t line;
    uint32_t macro, statement; /* the entry that goes on in an expansion, counting from 1 */
};

struct builder {
    struct frame frames[STACK_MAX_FRAMES];
    struct stack stack;
};

static void add(struct builder *builder, struct frame frame, bool is_guessed)
{
    frame.guessed = is_guessed;
    builder->stack.truncated |= builder->stack.count == STACK_MAX_FRAMES;
    if (builder->stack.count < STACK_MAX_FRAMES)
        builder->frames[builder->stack.count++] = frame;
}

static unsigned bytes_for(int32_t most)
{
    return most < UINT8_MAX ? 1 : most < UINT16_MAX ? 2 : 4;
}

/* The table is a string: a header, the first line, and for each statement numbers of least size. */
static struct place_entry read_entry(struct memory *memory, uint64_t table, uint64_t statement)
{
    struct table_head head;
    struct place_entry entry = { 0 };

    if (!memory_read(memory, table, &head, sizeof head) || statement - 1 >= head.size)
        return entry;

    unsigned line = bytes_for(head.lines), macro = head.macros ? bytes_for(head.macros) : 0;
    uint64_t at = table + sizeof head + line + (statement - 1) * (line + 2 * macro);
    if (at >= table + WORD + head.size)
        return entry;
    memory_read(memory, at, &entry.line, line);
    memory_read(memory, at + line, &entry.macro, macro);
    memory_read(memory, at + line + macro, &entry.statement, macro);
    entry.line += entry.line ? (uint32_t)head.first_line - 1 : 0;
    return entry;
}

/* A script's statements are interpreted, unless that would be slow. */
static void add_interpreted(struct builder *builder, struct jlcode *jlcode, uint64_t state,
                            bool is_guessed)
{
    struct memory *memory = jlcode->code->target->memory;
    uint64_t next = memory_u64(memory, memory_u64(memory, state + STATE_CODE) + CODE_PLACES);
    uint64_t statement = memory_u64(memory, state + STATE_STATEMENT) + 1;
    struct frame frames[MAX_MACROS];
    struct places places;
    size_t count = 0;

    while (count < MAX_MACROS && jlobject_is(memory, next, "DebugInfo") &&
           memory_read(memory, next, &places, sizeof places) &&
           jlobject_is(memory, places.outer_table, "Nothing")) {
        struct place_entry entry = read_entry(memory, places.table, statement);
        AUTO_FREE char *file = jlobject_symbol(memory, places.file);

        /* A statement with no line of its own has that of the one before. */
        for (uint64_t back = 1; !entry.line && back < statement && back < MAX_STATEMENTS; back++)
            entry.line = read_entry(memory, places.table, statement - back).line;
        if (!entry.line || !file)
            break;
        frames[count] = jlcode_frame(jlcode->code->images.catalog, count ? EXPANSION : TOP_LEVEL,
                                     file, entry.line);
        frames[count].inlined = count > 0;
        count++;
        next = entry.macro ? memory_item(memory, places.macros, entry.macro) : 0;
        statement = entry.statement;
    }
    while (count > 0)
        add(builder, frames[--count], is_guessed);
}

/*
 * Where a whole statement is a macro's, as with @sync, @threads or @time, Julia takes a line of the
 * macro's file for the script's. It knows where the statement that it began last starts, so that is
 * shown in place of a line that is far from there, or is just before the macro's own.
 */
static void mend_statement(struct builder *builder, struct code *code)
{
    struct memory *memory = code->target->memory;
    const struct frame *found = stack_find_method(&builder->stack, TOP_LEVEL);
    const struct mapping *library = maps_find_code(&code->target->maps, JULIA_LIBRARIES);

    if (!found || found == builder->frames || !text_matches(found[-1].function, EXPANSION) ||
        !found[-1].in_runtime || !found->file)
        return;

    uint32_t start = memory_u32(memory, code_find_export(code, library, "jl_lineno"));
    AUTO_FREE char *file =
        memory_string_at(memory, code_find_export(code, library, "jl_filename"), PATH_MAX);
    if (file && strcmp(file, found->file) == 0 &&
        (found->line - start > NEAR_LINES || found[-1].line - found->line <= NEAR_LINES))
        builder->frames[found - builder->frames].line = start;
}

const struct stack *jlframes_of_trace(struct jlcode *jlcode, const struct trace *trace,
                                      uint64_t roots)
{
    struct memory *memory = jlcode->code->target->memory;
    struct builder builder;
    int steps = 0;

    builder.stack = (struct stack){ builder.frames, .truncated = trace->truncated };
    for (const struct step *step = trace->steps; step < trace->steps + trace->count; step++) {
        const struct stack *calls = jlcode_describe(jlcode, step->site);
        uint64_t end =
            step + 1 < trace->steps + trace->count ? step[1].registers.value[ARCH_SP] : 0;

        for (; roots && roots < end && steps++ < MAX_ROOT_FRAMES;
             roots = memory_u64(memory, roots + ROOTS_NEXT)) {
            if (memory_u64(memory, roots) & ROOTS_OF_INTERPRETER &&
                roots >= step->registers.value[ARCH_SP])
                add_interpreted(&builder, jlcode, roots - STATE_SIZE, step->guessed);
        }
        for (size_t i = 0; calls && i < calls->count; i++)
            add(&builder, calls->frames[i], step->guessed);
        if (calls)
            continue;

        struct frame native = code_frame(jlcode->code, step->site);
        add(&builder, native, step->guessed);

        /* It is jumped to, on a stack of its own. */
        builder.stack.complete = text_matches(native.function, "start_task");
        if (builder.stack.complete)
            break;
    }
    mend_statement(&builder, jlcode->code);
    builder.stack.complete =
        (builder.stack.complete || trace->complete) && !builder.stack.truncated;
    return catalog_stack(jlcode->code->images.catalog, &builder.stack);
}

const struct stack *jlframes_of_thread(struct catalog *catalog, const struct stack *stack)
{
    const struct frame *scheduler = stack_find_function(stack, SCHEDULER);

    return scheduler
               ? catalog_stack(catalog, &(struct stack){ stack->frames,
                                                         (size_t)(scheduler - stack->frames) + 1,
                                                         .complete = true })
               : stack;
}

const struct stack *jlframes_of_task(struct catalog *catalog, const struct stack *stack)
{
    const struct frame *first = stack_find_kind(stack, FRAME_MANAGED);
    struct frame frames[STACK_MAX_FRAMES];
    struct stack kept = { frames, 0, stack->complete, stack->truncated };

    for (const struct frame *frame = first; first && frame < stack->frames + stack->count;
         frame++) {
        if (frame->kind == FRAME_MANAGED ||
            !(frame_is_system(frame) || text_matches(frame_module_name(frame), "libjulia*|julia")))
            frames[kept.count++] = *frame;
    }
    return first ? catalog_stack(catalog, &kept) : NULL;
}
