#include "runtime/runtime.h"

#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "model/own_code.h"
#include "rules/notes.h"
#include "rules/questions.h"
#include "runtime/command.h"
#include "runtime/lost_child.h"
#include "runtime/unwritten.h"
#include "wait/decode.h"

#define RECENT_FUNCTIONS 251

struct open_runtime {
    const struct runtime *hooks;
    struct inspection inspection;
};

struct open_runtimes {
    VEC(struct open_runtime) list;

    /* By the name's address in the catalog, so that few names are matched more than once. */
    struct recent_function {
        const char *name;
        bool in_runtime;
    } recent[RECENT_FUNCTIONS];
    VEC(struct known_file {
        const char *path;
        bool is_in_package;
    })
    files;
};

static bool has_files(const struct inspection *inspection, const struct runtime *runtime)
{
    return (!runtime->programs && !runtime->libraries) ||
           runtime_program_is(inspection, runtime->programs) ||
           maps_find_code(&inspection->target->maps, runtime->libraries);
}

void runtime_open(struct inspection *inspection)
{
    struct process *process = inspection->process;
    const struct thread *live = process_thread(process, inspection->target->tid);
    bool is_32_bit = live && live->sample.is_32_bit;

    inspection->opened = alloc_zeroed(1, sizeof *inspection->opened);
    process->may_spin = false;
    process->never_spins = true;
    process->has_busy_waits = false;
    process->reserved_signals = 0;
    process->gives_calls = false;
    process->devices.is_open = false;
    process->communicators.count = 0;
    process->program = command_name(inspection);
    for (const struct runtime *const *row = runtime_table; *row; row++) {
        const struct runtime *runtime = *row;
        struct inspection own = *inspection;

        if ((is_32_bit && !runtime->allows_32_bit) || !has_files(inspection, runtime))
            continue;
        own.state = runtime->state_size ? alloc_zeroed(1, runtime->state_size) : NULL;
        if (runtime->open && !runtime->open(&own)) {
            free(own.state);
            continue;
        }
        VEC_PUSH(&inspection->opened->list, (struct open_runtime){ runtime, own });
        process->never_spins &= !runtime->spins;
        process->has_busy_waits |= runtime->has_busy_waits;
        process->reserved_signals |= runtime->reserved_signals;
        if (runtime->name)
            process->runtime = catalog_string(inspection->snapshot->catalog, runtime->name);
        if (runtime->name && runtime->frames)
            process->language = process->runtime;
        process->gives_calls |= runtime->calls != NULL;
    }
}

void runtime_close(struct inspection *inspection)
{
    VEC_EACH (runtime, &inspection->opened->list) {
        if (runtime->hooks->close)
            runtime->hooks->close(runtime->inspection.state);
        free(runtime->inspection.state);
    }
    VEC_FREE(&inspection->opened->list);
    VEC_FREE(&inspection->opened->files);
    free(TAKE(inspection->opened));
}

void runtime_read_wait(const struct inspection *inspection, struct thread *thread,
                       const struct trace *trace)
{
    VEC_EACH (runtime, &inspection->opened->list) {
        if (runtime->hooks->wait)
            runtime->hooks->wait(&runtime->inspection, thread, trace);
    }
}

enum pin runtime_pin(const struct inspection *inspection, const struct thread *thread)
{
    enum pin most = PIN_NOTHING;

    VEC_EACH (runtime, &inspection->opened->list) {
        enum pin pin =
            runtime->hooks->pin ? runtime->hooks->pin(&runtime->inspection, thread) : PIN_NOTHING;

        most = pin > most ? pin : most;
    }
    return most;
}

enum wait_kind runtime_name_wait(const struct inspection *inspection, struct thread *thread)
{
    VEC_EACH (runtime, &inspection->opened->list) {
        if (runtime->hooks->name_wait)
            runtime->hooks->name_wait(&runtime->inspection, thread);
    }
    return thread->wait.kind;
}

void runtime_read_assignments(const struct inspection *inspection)
{
    VEC_EACH (thread, &inspection->process->threads)
        thread->assignments.count = 0;
    VEC_EACH (runtime, &inspection->opened->list) {
        if (runtime->hooks->assignments)
            runtime->hooks->assignments(&runtime->inspection);
    }
}

int runtime_read_exit_status(const struct inspection *inspection, const struct thread *thread,
                             const struct trace *trace)
{
    int status = NOT_EXITING;

    VEC_EACH (runtime, &inspection->opened->list) {
        if (status == NOT_EXITING && runtime->hooks->exit_status)
            status = runtime->hooks->exit_status(&runtime->inspection, thread, trace);
    }
    return status;
}

bool runtime_has_failed(const struct inspection *inspection)
{
    VEC_EACH (runtime, &inspection->opened->list) {
        if (runtime->hooks->has_failed && runtime->hooks->has_failed(&runtime->inspection))
            return true;
    }
    return false;
}

const char *runtime_find_unwritten(const struct inspection *inspection)
{
    struct unwritten unwritten = { .inspection = inspection };

    VEC_EACH (runtime, &inspection->opened->list) {
        if (runtime->hooks->buffers)
            runtime->hooks->buffers(&runtime->inspection, &unwritten);
        else if (runtime->hooks->name && runtime->hooks->frames)
            unwritten_note_unread(&unwritten, "its runtime's buffers");
    }
    return unwritten_conclude(&unwritten);
}

const char *runtime_name_step(const struct inspection *inspection, const struct trace *trace,
                              size_t step)
{
    return code_frame(inspection->code, trace->steps[step].site).function;
}

size_t runtime_find_step(const struct inspection *inspection, const struct trace *trace,
                         const char *functions)
{
    size_t step = 0;

    while (step < trace->count &&
           !text_matches(runtime_name_step(inspection, trace, step), functions))
        step++;
    return step;
}

uint64_t runtime_mark_interpreter(const struct inspection *inspection, const struct thread *thread)
{
    uint64_t mark = 0;

    VEC_EACH (runtime, &inspection->opened->list) {
        if (!mark && runtime->hooks->mark)
            mark = runtime->hooks->mark(&runtime->inspection, thread);
    }
    return mark;
}

static const struct stack *mark_owned(const struct open_runtime *runtime, const struct stack *stack)
{
    struct frame frames[STACK_MAX_FRAMES];

    for (size_t i = 0; i < stack->count; i++) {
        frames[i] = stack->frames[i];
        frames[i].in_runtime |=
            frames[i].module && runtime->hooks->owns(&runtime->inspection, frames[i].module);
    }
    return catalog_stack(
        runtime->inspection.snapshot->catalog,
        &(struct stack){ frames, stack->count, stack->complete, stack->truncated });
}

void runtime_add_frames(const struct inspection *inspection, struct thread *thread,
                        const struct trace *trace)
{
    /* Each needs a frame for every step, which no longer holds once one has added frames. */
    VEC_EACH (runtime, &inspection->opened->list) {
        if (!runtime->hooks->frames || thread->stack->count != trace->count)
            continue;
        runtime->hooks->frames(&runtime->inspection, thread, trace);
        if (runtime->hooks->owns)
            thread->stack = mark_owned(runtime, thread->stack);
    }
}

/* Every row is asked, because any program can link a part of a runtime, such as libuv. */
static bool is_runtime_function(struct open_runtimes *opened, const char *name)
{
    struct recent_function *recent = &opened->recent[(uintptr_t)name % RECENT_FUNCTIONS];

    if (recent->name != name) {
        *recent = (struct recent_function){ name, false };
        for (const struct runtime *const *row = runtime_table; *row && !recent->in_runtime; row++)
            recent->in_runtime = text_matches(name, (*row)->functions);
    }
    return recent->in_runtime;
}

/* conda, Spack and EasyBuild each leave a folder of their own beside bin/ and lib/. */
static bool has_marker(const struct inspection *inspection, const char *path)
{
    static const char *const markers[] = { "conda-meta", ".spack", "easybuild" };

    for (const char *end = strchr(path, '/'); end; end = strchr(end + 1, '/')) {
        if (!text_matches(end, "/bin/*|/lib/*|/lib64/*|/libexec/*|/share/*"))
            continue;
        ARRAY_EACH (marker, markers) {
            AUTO_FREE char *folder = alloc_format("/proc/%d/root%.*s/%s", inspection->target->tid,
                                                  (int)(end - path), path, *marker);

            if (access(folder, F_OK) == 0)
                return true;
        }
    }
    return false;
}

/* `path` belongs to the catalog. */
static bool is_in_package(const struct inspection *inspection, const char *path)
{
    if (!path || *path != '/' || inspection->code->library->closed)
        return false;
    VEC_EACH (known, &inspection->opened->files) {
        if (known->path == path)
            return known->is_in_package;
    }
    return VEC_PUSH(&inspection->opened->files,
                    (struct known_file){ path, has_marker(inspection, path) })
        ->is_in_package;
}

static bool is_runtime_module(const struct inspection *inspection, const struct frame *frame)
{
    const char *name = frame_module_name(frame);

    if (!inspection->is_shown || !name || frame_is_system(frame) || frame->kind == FRAME_MANAGED)
        return false;
    VEC_EACH (runtime, &inspection->opened->list) {
        if (text_matches(name, runtime->hooks->programs) ||
            text_matches(name, runtime->hooks->libraries))
            return true;
    }
    return is_in_package(inspection, frame->module->path);
}

static bool is_installed(const struct inspection *inspection, const struct frame *frame)
{
    return inspection->is_shown && frame->kind == FRAME_MANAGED && frame_is_own(frame) &&
           is_in_package(inspection, frame->module ? frame->module->path : frame->file);
}

const struct stack *runtime_mark_frames(const struct inspection *inspection,
                                        const struct stack *stack)
{
    struct frame frames[STACK_MAX_FRAMES];

    if (!stack)
        return NULL;
    for (size_t i = 0; i < stack->count; i++) {
        frames[i] = stack->frames[i];
        frames[i].in_runtime |= is_runtime_function(inspection->opened, frames[i].function) &&
                                !frame_is_application(&frames[i]);
        frames[i].in_runtime = frames[i].in_runtime || is_runtime_module(inspection, &frames[i]);
        frames[i].is_installed = is_installed(inspection, &frames[i]);
    }
    return catalog_stack(
        inspection->snapshot->catalog,
        &(struct stack){ frames, stack->count, stack->complete, stack->truncated });
}

static void read_tasks(const struct inspection *inspection)
{
    struct process *process = inspection->process;

    task_vec_clear(&process->tasks);
    VEC_FREE(&process->timers);
    process->has_unread_tasks = false;
    VEC_EACH (runtime, &inspection->opened->list) {
        if (runtime->hooks->tasks && !runtime->hooks->tasks(&runtime->inspection))
            process->has_unread_tasks = true;
    }
    VEC_SORT(&process->timers, timer_compare);
    VEC_EACH (task, &process->tasks)
        task->stack = runtime_mark_frames(inspection, task->stack);
}

static void read_libraries(const struct inspection *inspection)
{
    const char *asked = "";

    VEC_EACH (rule, inspection->rules) {
        const char *patterns = (*rule)->keys[KEY_LIBRARY];

        if (!patterns || strcmp(patterns, asked) == 0)
            continue;
        asked = patterns;

        const struct mapping *found = maps_find_code(&inspection->target->maps, patterns);
        if (found)
            VEC_PUSH(&inspection->process->libraries,
                     catalog_string(inspection->snapshot->catalog, text_basename(found->path)));
    }
}

struct variables {
    const struct inspection *inspection;
    const struct open_runtime *runtime; /* that has any, or NULL */
    const char **peers;                 /* the same for every thread; NULL until it is read */
};

static bool has_argument(const struct inspection *inspection, const char *pattern)
{
    AUTO(command_line_clear) struct command_line line = command_line_read(inspection);

    VEC_EACH (word, &line.words) {
        if (text_matches(*word, pattern))
            return true;
    }
    return false;
}

static char *read_variable(const void *context, const struct thread *thread, const char *name)
{
    const struct variables *variables = context;
    const struct inspection *inspection = variables->inspection;
    const struct open_runtime *runtime = variables->runtime;

    if (text_starts_with(name, "argument:"))
        return alloc_format("%d", has_argument(inspection, name + strlen("argument:")));
    if (strcmp(name, "listeners") == 0)
        return alloc_format("%u",
                            socket_count_listeners(inspection->files, inspection->target->tid));
    if (strcmp(name, "peers") == 0) {
        if (!*variables->peers)
            *variables->peers =
                socket_has_outside_peer(inspection->files, inspection->target->tid) ? "1" : "0";
        return alloc_string(*variables->peers);
    }
    return runtime ? runtime->hooks->variable(&runtime->inspection, thread, name) : NULL;
}

/* What rules go by, beyond waits and stacks. */
static void read_for_rules(const struct inspection *inspection)
{
    struct process *process = inspection->process;
    const struct open_runtime *reader = NULL;
    const char *peers = NULL;

    read_libraries(inspection);
    VEC_EACH (runtime, &inspection->opened->list)
        reader = runtime->hooks->variable && !(reader && reader->hooks->calls) ? runtime : reader;
    VEC_EACH (thread, &process->threads)
        thread->calls = reader && reader->hooks->calls
                            ? reader->hooks->calls(&reader->inspection, thread)
                            : NULL;
    questions_ask(inspection->rules, process, inspection->snapshot->catalog,
                  (struct variable_reader){ read_variable,
                                            &(struct variables){ inspection, reader, &peers } });
    if (reader && reader->hooks->origins) {
        notes_make(inspection->rules, inspection->snapshot, process);
        reader->hooks->origins(&reader->inspection);
    }
}

void runtime_name_threads(const struct inspection *inspection)
{
    /* A thread that has no stack just now keeps the role that its last one gave it. */
    VEC_EACH (thread, &inspection->process->threads) {
        if (thread->stack)
            thread->role = ROLE_APPLICATION;
    }
    VEC_EACH (runtime, &inspection->opened->list) {
        if (runtime->hooks->classify)
            runtime->hooks->classify(&runtime->inspection);
    }
}

void runtime_classify(const struct inspection *inspection)
{
    read_tasks(inspection);
    inspection->process->phase = PHASE_RUNNING;
    inspection->process->exiting_thread = 0;
    inspection->process->is_awaited = job_awaits(inspection->job, inspection->process->pid);
    inspection->process->limit = (struct limit){ 0 };
    lost_child_find(inspection);
    runtime_name_threads(inspection);
    read_for_rules(inspection);
}
