#include "runtime/cpython/callbacks.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "base/text.h"
#include "model/own_code.h"
#include "runtime/cpython/pycode.h"
#include "runtime/cpython/pystruct.h"
#include "runtime/cpython/pytask.h"

#define MAX_REFERENCES 128       /* of each kind, from one object */
#define FUNCTION_HEAD (8 * WORD) /* its code is within so many bytes */
#define HANDLER_HOPS 2 /* self.handlers[0]; further off, an object of the user's is mere data */

/* Half of the search is kept for what can be called, so that no amount of data crowds that out. */
static void add_all(struct callback_search *search, pyobject_vec objects)
{
    const struct pylayout *layout = pythreads_layout(search->inspection);

    for (size_t i = 0; i < objects.count && i < MAX_REFERENCES; i++) {
        if (search->objects.count < search->limit / 2 ||
            pyobject_is(layout, objects.items[i], "function|method|functools.partial|coroutine"))
            callback_add(search, objects.items[i]);
    }
    VEC_FREE(&objects);
}

/* The names of the variables precede the file's: in one tuple or, until 3.10, in three. */
static void add_frames(struct callback_search *search, const uint64_t *frames, size_t count)
{
    const struct pylayout *layout = pythreads_layout(search->inspection);

    for (const uint64_t *frame = frames; frame < frames + count; frame++) {
        uint64_t code = pylayout_follow(layout, *frame, PY_FRAME_CODE) & ~REFERENCE_TAGS;
        uint64_t names = layout->offsets[PY_CODE_FILE] - 2 * WORD, variables = 0;

        if (pystruct_member(layout, code, OBJECT_TYPE) != layout->code_type)
            continue;
        for (int i = 0; i < (layout->minor >= 11 ? 1 : 3); i++, names -= WORD)
            variables += pystruct_member(layout, pystruct_word(layout, code, names), OBJECT_SIZE);
        callback_add(search, code);
        for (size_t i = 0; i < MIN(variables, MAX_REFERENCES); i++)
            callback_add(search, pycode_local(layout, *frame, i));
    }
}

static void start(struct callback_search *search, const struct thread *thread)
{
    const struct pylayout *layout = pythreads_layout(search->inspection);
    const struct process *process = search->inspection->process;
    uint64_t state = pythreads_state(search->inspection, thread);
    struct pyframes frames;

    pythreads_list_frames(layout, state, PYTHREADS_MAX_FRAMES, &frames);
    if (!stack_find_program(thread->stack))
        add_frames(search, frames.items, frames.count);

    uint64_t loop =
        pycode_local(layout, pythreads_find_frame(layout, &frames, "_run_once", "*"), 0);
    if (!loop)
        return;
    add_all(search, pyobject_items(layout, pyobject_attribute(layout, loop, "_scheduled")));

    /* A task of the user's that no timer will wake may be what is stuck. */
    AUTO_VEC pyobject_vec tasks = pytask_list(layout, loop, state);
    VEC_EACH (address, &tasks) {
        const struct task *task = process_task(process, *address);
        struct pytask object = pytask_read(layout, *address);

        pytask_list_frames(layout, &object, &frames);
        if (task && (task_is_timed(process, task) || !stack_find_program(task->stack)))
            add_frames(search, frames.items, frames.count);
    }
}

/* Code with no file is what a library has generated, unless the user's program is such text. */
static const char *name_if_own(const struct inspection *inspection, uint64_t code)
{
    const struct pylayout *layout = pythreads_layout(inspection);
    const struct frame frame = {
        .kind = FRAME_MANAGED,
        .function = pyobject_string(layout, pylayout_follow(layout, code, PY_CODE_NAME)),
        .file = pyobject_string(layout, pylayout_follow(layout, code, PY_CODE_FILE)),
    };
    const struct frame *program = stack_find_program(inspection->process->threads.items->stack);
    bool is_generated = text_matches(frame.file, "<*") && !(program && program->file == frame.file);

    return frame.file && frame_is_own(&frame) && !is_generated ? frame.function : NULL;
}

/* A library may call its handler's methods by name. Those of the user's are in its own class. */
static const char *name_own_method(const struct inspection *inspection, uint64_t type)
{
    const struct pylayout *layout = pythreads_layout(inspection);
    AUTO_VEC pyobject_vec members =
        pyobject_contents(layout, pystruct_member(layout, type, TYPE_DICT));
    const char *name = NULL;

    for (size_t i = 0; i < members.count && i < MAX_REFERENCES && !name; i++) {
        for (uint64_t at = OBJECT_WRAPPED;
             at < FUNCTION_HEAD && !name && pyobject_is(layout, members.items[i], "function");
             at += WORD) {
            uint64_t code = pystruct_member(layout, members.items[i], at);

            if (pystruct_member(layout, code, OBJECT_TYPE) == layout->code_type)
                name = name_if_own(inspection, code);
        }
        name = text_matches(name, "__init__") ? NULL : name;
    }
    return name;
}

/* An array of objects has an address there. A count that threads share may be negative. */
static bool has_count(const struct pylayout *layout, uint64_t object)
{
    uint16_t high = (uint16_t)(pystruct_member(layout, object, 0) >> 32);

    return high == 0 || (layout->is_free_threaded && high == UINT16_MAX);
}

/* Any word of an object may be a reference: that covers slots, cells, methods and types in C. */
static const char *visit(struct callback_search *search, uint64_t object)
{
    const struct pylayout *layout = pythreads_layout(search->inspection);
    uint64_t type = pystruct_member(layout, object, OBJECT_TYPE);
    uint64_t size = MIN(pystruct_member(layout, type, TYPE_BASIC_SIZE), MAX_REFERENCES * WORD);

    if (type == layout->code_type)
        return name_if_own(search->inspection, object);

    if (!has_count(layout, object) || !pystruct_has_flag(layout, object, TYPE_HAS_REFERENCES) ||
        !pyobject_is(layout, type, "type") || pyobject_is(layout, object, "type|module|frame"))
        return NULL;

    const char *method =
        search->hop <= HANDLER_HOPS ? name_own_method(search->inspection, type) : NULL;
    if (method)
        return method;

    uint64_t frame = pytask_frame(layout, object);
    if (frame) {
        add_frames(search, &frame, 1);
        callback_add(search, pycode_awaited(layout, frame));
        return NULL;
    }

    bool has_globals = pyobject_is(layout, object, "function|*generator|coroutine|*cython_func*");
    for (uint64_t at = pystruct_at(layout, 0, OBJECT_WRAPPED); at < size; at += WORD) {
        uint64_t word = pystruct_word(layout, object, at);

        /* Every Thread keeps sys.excepthook in this closure, for when it dies. */
        if (pystruct_member(layout, word, OBJECT_TYPE) == layout->code_type &&
            pyobject_equals(layout, pyobject_attribute(layout, word, "co_name"),
                            "invoke_excepthook"))
            return NULL;
        if (!has_globals || !pystruct_has_flag(layout, word, TYPE_IS_DICT))
            callback_add(search, word);
    }
    if (pyobject_is(layout, object, "collections.deque"))
        callback_add_words(search,
                           pystruct_member(layout, object, DEQUE_BLOCK) +
                               WORD * (1 + pystruct_member(layout, object, DEQUE_INDEX)),
                           MIN(pystruct_member(layout, object, OBJECT_SIZE), MAX_REFERENCES));
    add_all(search, pyobject_items(layout, object));
    add_all(search, pyobject_contents(layout, object));
    return NULL;
}

const struct callback_reader python_callbacks = { 8, start, visit };
