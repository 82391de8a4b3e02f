/* Where a bash script is: its own call stack, from the variables that the program exports. */
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/secret.h"
#include "base/text.h"
#include "model/own_code.h"
#include "os/proc.h"
#include "runtime/locals.h"
#include "runtime/reader.h"

#define MAX_CALLS 64
#define MAX_BUCKETS 4096
#define MAX_CHAIN 256
#define MAX_STRING 65536
#define MAX_VALUE 1024
#define NUMBERED_ARGUMENTS 9

#define OWN_VARIABLES                                                                              \
    "BASH*|COMP_*|HIST*|HOST*|OPT[AEI]*|PS[0-4]|*TYPE|*UID|*PWD|PPID|IFS|PATH|SHELL|SHELLOPTS|"    \
    "SHLVL|TERM|LINES|COLUMNS|PIPESTATUS|FUNCNAME|_"

/* The offsets have not changed since bash 4. */
enum {
    CONTEXT_FLAGS = 12,
    CONTEXT_OUTER = 24,
    CONTEXT_TABLE = 32,
    TABLE_SIZE = 8,
    BUCKET_VARIABLE = 16,
    VARIABLE_VALUE = 8,
    VARIABLE_GETTER = 24,
    VARIABLE_FLAGS = 40,
    ARRAY_WORDS = 5,
    ELEMENT_VALUE = 8,
    ELEMENT_NEXT = 16,
    INPUT_NAME = 8,
    INPUT_POSITION = 16,
};

enum {
    CONTEXT_IS_FUNCTION = 0x4,
    VARIABLE_IS_ARRAY = 0x4,
    VARIABLE_IS_TABLE = 0x40,
    VARIABLE_IS_IMPORTED = 0x8000,
};

typedef VEC(uint64_t) address_vec;

/* Element N of each array is about call N, counted from the innermost. */
struct calls {
    string_vec functions, files;
    string_vec lines; /* where the call was made, so in the file of the next */
};

static void calls_clear(struct calls *calls)
{
    string_vec_clear(&calls->functions);
    string_vec_clear(&calls->files);
    string_vec_clear(&calls->lines);
}

static uint32_t global_int(const struct inspection *inspection, const char *name)
{
    return memory_u32(inspection->target->memory, reader_symbol(inspection, "bash", name));
}

static uint64_t global_pointer(const struct inspection *inspection, const char *name)
{
    return memory_u64(inspection->target->memory, reader_symbol(inspection, "bash", name));
}

/* The elements form a ring. Its head has the index -1, and is a field that moves with versions. */
static void read_array(struct memory *memory, uint64_t array, string_vec *values)
{
    uint64_t head = 0;

    for (uint64_t word = 0; word < ARRAY_WORDS && memory_u64(memory, head) != UINT64_MAX; word++)
        head = memory_item(memory, array, word);
    for (uint64_t element = memory_u64(memory, head + ELEMENT_NEXT);
         values->count < MAX_CALLS && memory_u64(memory, element) == values->count;
         element = memory_u64(memory, element + ELEMENT_NEXT)) {
        char *value = memory_string_at(memory, element + ELEMENT_VALUE, PATH_MAX);

        if (!value)
            return;
        VEC_PUSH(values, value);
    }
}

/* A variable starts with its name. The caller frees the vector. */
static address_vec list_variables(struct memory *memory, uint64_t context)
{
    uint64_t table = memory_u64(memory, context + CONTEXT_TABLE);
    uint64_t buckets = memory_u64(memory, table), size = memory_u32(memory, table + TABLE_SIZE);
    address_vec variables = { 0 };

    for (uint64_t i = 0; i < size && size <= MAX_BUCKETS; i++) {
        uint64_t bucket = memory_item(memory, buckets, i);

        for (int n = 0; bucket && n < MAX_CHAIN; n++, bucket = memory_u64(memory, bucket))
            VEC_PUSH(&variables, memory_u64(memory, bucket + BUCKET_VARIABLE));
    }
    return variables;
}

static void read_calls(const struct inspection *inspection, struct calls *calls)
{
    struct memory *memory = inspection->target->memory;
    AUTO_VEC address_vec variables =
        list_variables(memory, global_pointer(inspection, "global_variables"));

    VEC_EACH (variable, &variables) {
        AUTO_FREE char *name = memory_string_at(memory, *variable, sizeof "BASH_SOURCE");
        string_vec *values = text_matches(name, "FUNCNAME")      ? &calls->functions
                             : text_matches(name, "BASH_SOURCE") ? &calls->files
                             : text_matches(name, "BASH_LINENO") ? &calls->lines
                                                                 : NULL;
        if (values)
            read_array(memory, memory_u64(memory, *variable + VARIABLE_VALUE), values);
    }
}

static void add_string(struct memory *memory, string_vec *locals, const char *name,
                       uint64_t pointer)
{
    AUTO_FREE char *value = memory_string_at(memory, pointer, MAX_VALUE);
    AUTO_FREE char *quoted = locals_quote(value);

    locals_add(locals, name, quoted);
}

/* Those that the script has set: not the environment's, nor bash's own. */
static void add_variables(struct memory *memory, string_vec *locals, uint64_t context)
{
    AUTO_VEC address_vec variables = list_variables(memory, context);

    VEC_EACH (variable, &variables) {
        AUTO_FREE char *name = memory_string_at(memory, *variable, NAME_MAX);
        uint32_t flags = memory_u32(memory, *variable + VARIABLE_FLAGS);

        if (flags & VARIABLE_IS_IMPORTED || memory_u64(memory, *variable + VARIABLE_GETTER) ||
            text_matches(name, OWN_VARIABLES))
            continue;
        if (flags & (VARIABLE_IS_ARRAY | VARIABLE_IS_TABLE))
            locals_add(locals, name, "<array>");
        else
            add_string(memory, locals, name, *variable + VARIABLE_VALUE);
    }
}

/* Only the innermost call's arguments are at hand. The outermost frame gets the globals. */
static void add_locals(const struct inspection *inspection, struct frame *frames, size_t count)
{
    struct memory *memory = inspection->target->memory;
    uint64_t context = global_pointer(inspection, "shell_variables");
    uint64_t arguments = reader_symbol(inspection, "bash", "dollar_vars");
    AUTO(string_vec_clear) string_vec locals = { 0 };
    AUTO(string_vec_clear) string_vec words = { 0 };
    AUTO(string_vec_clear) string_vec masked = { 0 };

    for (char *word;
         words.count < NUMBERED_ARGUMENTS &&
         (word = memory_string_at(memory, arguments + (words.count + 1) * WORD, MAX_VALUE));)
        VEC_PUSH(&words, word);
    VEC_EACH (word, &words)
        VEC_PUSH(&masked, alloc_string(*word));
    secret_mask_arguments(&masked);
    VEC_EACH (word, &masked) {
        AUTO_FREE char *name = alloc_format("$%td", word - masked.items + 1);
        AUTO_FREE char *quoted = locals_quote(*word);

        locals_add(&locals, name, quoted);
    }
    for (size_t i = 0; i < count; i++) {
        /* NAME=VALUE before a command makes a context too. */
        for (int n = 0; context && n < MAX_CALLS &&
                        !(memory_u32(memory, context + CONTEXT_FLAGS) & CONTEXT_IS_FUNCTION);
             n++)
            context = memory_u64(memory, context + CONTEXT_OUTER);
        if (context && memory_string_is(memory, memory_u64(memory, context), frames[i].function)) {
            add_variables(memory, &locals, context);
            context = memory_u64(memory, context + CONTEXT_OUTER);
        }
        if (i + 1 == count)
            add_variables(memory, &locals, global_pointer(inspection, "global_variables"));
        secret_mask_copies(&locals, &words);

        const char *kept = locals_keep(&locals, inspection->target, inspection->snapshot->catalog);
        frames[i].locals = frame_is_own(&frames[i]) ? kept : NULL;
    }
}

/* Bash counts the lines of a string that it runs as if they were the script's next ones. */
static bool is_past_first_line_of_string(const struct inspection *inspection)
{
    struct memory *memory = inspection->target->memory;
    uint64_t input = reader_symbol(inspection, "bash", "bash_input");
    uint64_t position = memory_u64(memory, input + INPUT_POSITION);
    AUTO_FREE char *name = memory_string_at(memory, input + INPUT_NAME, PATH_MAX);
    char byte;

    if (!text_matches(name, "eval|* substitution|trap|* trap"))
        return false;

    /* The string starts its block of memory, after a size whose last byte is zero. */
    for (uint64_t back = 2; back < MAX_STRING; back++) {
        if (!memory_read(memory, position - back, &byte, 1) || byte == '\n')
            return true;
        if (byte == '\0')
            return false;
    }
    return true;
}

/* `inner` has the native frames inside the innermost command. */
static unsigned read_line(const struct inspection *inspection, const struct stack *inner)
{
    unsigned line = global_int(inspection, "line_number");
    unsigned last_command = global_int(inspection, "line_number_for_err_trap");

    /* Once it has started a command, bash puts the enclosing one's line back, and then waits. */
    if (stack_find_function(inner, "wait_for") && !stack_find_function(inner, "command_substitute"))
        return last_command;

    /* A compound command, which has no name, sets no line before it opens its files. */
    if (stack_find_function(inner, "do_redirections") &&
        (line != last_command || !global_pointer(inspection, "this_command_name")))
        return 0;
    return line;
}

/* The script may have changed directory since it named the file. */
static const char *find_file(const struct inspection *inspection, const char *name, bool is_script)
{
    struct catalog *catalog = inspection->snapshot->catalog;

    if (name[0] == '/' || inspection->code->library->closed)
        return catalog_string(catalog, name);

    pid_t tid = inspection->target->tid;
    int fd = is_script ? (int)global_int(inspection, "default_buffered_input") : -1;
    AUTO_FREE char *script = proc_link(AT_FDCWD, "/proc/%d/fd/%d", tid, fd);
    if (script && strcmp(text_basename(script), text_basename(name)) == 0)
        return catalog_string(catalog, script);

    AUTO_FREE char *directory = proc_link(AT_FDCWD, "/proc/%d/cwd", tid);
    AUTO_FREE char *path =
        alloc_format("%s/%s", directory ?: "", name + (text_starts_with(name, "./") ? 2 : 0));
    return catalog_string(catalog, directory && access(path, F_OK) == 0 ? path : name);
}

/* A function from `bash -c`, standard input or the environment has a word in place of a file. */
static bool is_file(const struct inspection *inspection, const char *name, const char *script)
{
    AUTO_FREE char *shell = memory_string(inspection->target->memory,
                                          global_pointer(inspection, "dollar_vars"), PATH_MAX);

    return name[0] && !text_matches(name, "environment|main") &&
           (script || (shell && strcmp(name, shell) != 0));
}

static void add_frames(const struct inspection *inspection, struct thread *thread,
                       const struct trace *trace)
{
    const struct stack *stack = thread->stack;
    const struct frame *command = stack_find_function(stack, "execute_command_internal");
    AUTO(calls_clear) struct calls calls = { 0 };
    struct frame frames[MAX_CALLS];

    (void)trace;
    if (!command)
        return;
    read_calls(inspection, &calls);

    size_t count = calls.functions.count, place = (size_t)(command - stack->frames);
    if (calls.files.count != count || calls.lines.count != count)
        return;

    AUTO_FREE char *script = memory_string(
        inspection->target->memory, global_pointer(inspection, "shell_script_filename"), PATH_MAX);
    bool has_lines = !is_past_first_line_of_string(inspection);
    bool in_trap = global_int(inspection, "running_trap"); /* its text counts as line 1 */
    unsigned line = read_line(inspection, &(struct stack){ stack->frames, .count = place });

    for (size_t i = 0; i < count; i++) {
        const char *file = calls.files.items[i];

        frames[i] = (struct frame){
            .kind = FRAME_MANAGED,
            .function = catalog_string(inspection->snapshot->catalog, calls.functions.items[i]),
        };
        if (is_file(inspection, file, script)) {
            frames[i].file = find_file(inspection, file, script && strcmp(file, script) == 0);
            frames[i].line = has_lines && !(in_trap && line == 1) ? line : 0;
        }
        line = (unsigned)strtoul(calls.lines.items[i], NULL, 10);
    }
    if (inspection->wants_locals)
        add_locals(inspection, frames, count);
    thread->stack = reader_splice(inspection, stack, place, place, frames, count);
}

static enum pin pin(const struct inspection *inspection, const struct thread *thread)
{
    AUTO(calls_clear) struct calls calls = { 0 };

    (void)thread;
    read_line(inspection, NULL);
    read_calls(inspection, &calls);
    return PIN_FRAMES;
}

const struct runtime bash_runtime = {
    .programs = "bash",
    .frames = add_frames,
    .pin = pin,
};
