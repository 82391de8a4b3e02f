#include "runtime/node/frames.h"

#include <ctype.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "runtime/reader.h"

#define FUNCTION_TYPES 32 /* constructors have types of their own, after that of functions */
#define MAX_SCOPE_WORDS 256
#define FILE_URL "file://"

/*
 * Among small integers, a scope has the names of its variables or one table of them, then its
 * function's name, then a name that was inferred from an assignment. Either may be empty or absent.
 */
static char *name_in_scope(const struct v8 *v8, uint64_t scope)
{
    int64_t start = (1 + (int64_t)v8->constants[V8_SCOPE_LOCALS]) * (int64_t)WORD;
    int32_t variables = v8_integer(v8_word(v8, scope, start));
    char *name = NULL;

    for (int i = 1; !name && i < MAX_SCOPE_WORDS; i++) {
        uint64_t value = v8_word(v8, scope, start + i * (int64_t)WORD);

        if (!v8_is_object(value))
            continue;
        if (variables > 0)
            variables = v8_is_string(v8, value) ? variables - 1 : 0;
        else if (v8_is_string(v8, value))
            name = v8_string(v8, value);
        else
            break;
    }
    return name;
}

/* An ES module is known by its URL. */
static void make_path(char *name)
{
    if (!text_starts_with(name, FILE_URL "/"))
        return;
    for (const char *at = name + strlen(FILE_URL); *at; at++) {
        if (*at == '%' && isxdigit((uint8_t)at[1]) && isxdigit((uint8_t)at[2])) {
            *name++ = (char)strtoul((char[]){ at[1], at[2], '\0' }, NULL, 16);
            at += 2;
        } else {
            *name++ = *at;
        }
    }
    *name = '\0';
}

char *v8_function_name(const struct v8 *v8, uint64_t function)
{
    uint64_t name = v8_field(v8, v8_field(v8, function, V8_FUNCTION_SHARED), V8_SHARED_NAME);

    return v8_is(v8, name, V8_TYPE_SCOPE) ? name_in_scope(v8, name) : v8_string(v8, name);
}

/* 0 if the value is no function, or has none. */
static uint64_t find_script(const struct v8 *v8, uint64_t function)
{
    uint64_t shared = v8_field(v8, function, V8_FUNCTION_SHARED);
    uint64_t script = v8_field(v8, shared, V8_SHARED_SCRIPT);
    unsigned kind = (unsigned)v8_type(v8, function) - (unsigned)v8->constants[V8_TYPE_FUNCTION];

    return kind < FUNCTION_TYPES && v8_is(v8, shared, V8_TYPE_SHARED) &&
                   v8_is(v8, script, V8_TYPE_SCRIPT)
               ? script
               : 0;
}

static struct frame name_frame(const struct v8 *v8, struct catalog *catalog, uint64_t function,
                               uint64_t script)
{
    AUTO_FREE char *name = v8_function_name(v8, function);
    AUTO_FREE char *file = v8_string(v8, v8_field(v8, script, V8_SCRIPT_NAME));

    if (file)
        make_path(file);
    return (struct frame){
        .kind = FRAME_MANAGED,
        .function = catalog_string(catalog, name ?: "<anonymous>"),
        .file = catalog_string(catalog, file),
        .in_runtime = !file || text_matches(file, "node:*|*/node_modules/*|/usr/share/nodejs/*"),
    };
}

struct frame v8_frames_describe(struct v8_frames *reader, const struct inspection *inspection,
                                uint64_t function)
{
    const struct v8 *v8 = &reader->v8;
    uint64_t script = find_script(v8, function);

    if (!script)
        return (struct frame){ 0 };

    struct frame frame = name_frame(v8, inspection->snapshot->catalog, function, script);
    if (frame.file)
        frame.line = v8_lines_find_start(&reader->lines, v8,
                                         v8_field(v8, function, V8_FUNCTION_SHARED), script);
    return frame;
}

/* Frames that are not a function's have a number for a context. */
static bool describe(struct v8_frames *reader, const struct inspection *inspection,
                     const struct step *step, struct frame *frame)
{
    const struct v8 *v8 = &reader->v8;
    uint64_t fp = step->registers.value[ARCH_FP];
    uint64_t function = v8_frame_slot(v8, fp, V8_FRAME_FUNCTION),
             script = find_script(v8, function);

    if (!script || !v8_is_object(v8_frame_slot(v8, fp, V8_FRAME_CONTEXT)))
        return false;
    *frame = name_frame(v8, inspection->snapshot->catalog, function, script);

    /* The interpreter is part of Node's file. Compiled code leaves the frame's position stale. */
    const struct mapping *code = maps_at(&inspection->target->maps, step->site->pc);
    if (frame->file && code && code->inode)
        frame->line = v8_lines_find(&reader->lines, v8, fp, script);
    return true;
}

/* V8's code has no unwind tables, and keeps a frame pointer. The frame must still be there. */
static bool may_be_script(const struct inspection *inspection, const struct step *step)
{
    uint64_t slot = step->registers.value[ARCH_FP] + WORD;

    return step->site->rule.kind == RULE_NONE && registers_have(&step->registers, ARCH_FP) &&
           arch_strip_address(memory_u64(inspection->target->memory, slot)) == step[1].site->pc;
}

void v8_frames_name(struct v8_frames *reader, const struct inspection *inspection,
                    struct thread *thread, const struct trace *trace)
{
    struct frame frames[STACK_MAX_FRAMES];
    bool is_named[STACK_MAX_FRAMES] = { false };

    memcpy(frames, thread->stack->frames, trace->count * sizeof *frames);
    for (size_t i = 0; i + 1 < trace->count; i++) {
        if (!may_be_script(inspection, &trace->steps[i]))
            continue;
        if (!reader->v8.memory)
            v8_load(&reader->v8, inspection);
        if (reader->v8.obstacle) {
            reader_give_up(inspection, "%s", reader->v8.obstacle);
            return;
        }
        is_named[i] = describe(reader, inspection, &trace->steps[i], &frames[i]);
    }

    bool is_sure = !trace->lacked_registers && reader_is_still(inspection->target, thread);
    for (size_t i = 0; i < trace->count; i++)
        frames[i].guessed |= is_named[i] && !is_sure;
    thread->stack = reader_splice(inspection, thread->stack, 0, trace->count, frames, trace->count);
}
