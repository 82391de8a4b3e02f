#include "judge/input.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/labels.h"
#include "base/text.h"
#include "model/noted.h"
#include "model/own_code.h"

#define MAX_LINES 4
#define MAX_SUSPECTS 64
#define MAX_ANCESTORS 64
#define WIDTH 96
#define WORD_WIDTH 56
#define SHOWN_OTHERS 2

/* A library starts its workers so, whatever they will work on. */
#define WORKER_COMMANDS                                                                            \
    "*python* -c *|*python* -m ipykernel*|*python* -m *.popen_loky_*|*python* -m "                 \
    "pyspark.*|ray::*|"                                                                            \
    "*RSOCK*|*[[]pytest-xdist*"

struct suspect {
    const struct process *process;
    const struct thread *thread;
};

struct search {
    const struct snapshot *snapshot;
    const struct finding *finding;
    const char *directory; /* the job's, or "" */
    VEC(struct suspect) suspects;
    struct labels lines; /* in the order of their worth; several may have one label */
};

static void add_line(struct search *search, char *line)
{
    if (line)
        labels_add(&search->lines, line);
    free(line);
}

static const char *shorten_path(const struct search *search, const char *path)
{
    size_t length = strlen(search->directory);

    return length > 1 && text_starts_with(path, search->directory) && path[length] == '/'
               ? path + length + 1
               : path;
}

/* Work. */

/* That of the thread or of the child, whichever is given; or else the only one that it has. */
static const char *find_work(const struct process *process, const struct thread *own,
                             const struct process *child)
{
    const char *only = NULL;
    size_t count = 0;

    VEC_EACH (thread, &process->threads) {
        VEC_EACH (work, &thread->assignments) {
            if (work->child ? child && work->child == (child->local_pid ?: child->pid)
                            : thread == own)
                return work->text;
            count += !work->child;
            only = work->child ? only : work->text;
        }
    }
    return count == 1 ? only : NULL;
}

static const struct frame *find_cell_in(const struct stack *stack)
{
    for (size_t i = stack ? stack->count : 0; i-- > 0;) {
        const struct frame *frame = &stack->frames[i];

        if (frame->kind == FRAME_MANAGED && text_matches(frame->file, CELL_PREFIX "[0-9]*") &&
            text_matches(frame->function, TOP_LEVELS))
            return frame;
    }
    return NULL;
}

/* The cell that is being run, which may have called a function of another. */
static char *describe_cell(const struct process *process)
{
    const struct frame *cell = NULL;

    VEC_EACH (thread, &process->threads)
        cell = cell ?: find_cell_in(thread->stack);
    VEC_EACH (task, &process->tasks)
        cell = cell ?: find_cell_in(task->stack);
    if (!cell)
        return NULL;

    const char *source = cell->is_private ? NULL : cell->source;
    return alloc_format("cell: %s, line %u%s%s", cell->file + strlen(CELL_PREFIX), cell->line,
                        source ? ": " : "", source ?: "");
}

static bool has_same_label(const char *a, const char *b)
{
    return strncmp(a, b, strcspn(a, ":") + 1) == 0;
}

/* Of nested makes, only the innermost target says anything. */
static void add_work(struct search *search, struct suspect suspect)
{
    const struct process *process = suspect.process, *child = NULL;
    AUTO_FREE char *inner = alloc_string(":");

    for (int i = 0; process && i < MAX_ANCESTORS; i++) {
        char *work = alloc_string_or_null(find_work(process, suspect.thread, child))
                         ?: describe_cell(process);

        if (work && !has_same_label(work, inner))
            labels_add(&search->lines, work);
        if (work)
            alloc_replace(&inner, work);
        child = process;
        process = snapshot_process(search->snapshot, child->ppid);
    }
}

/* Locals. */

static const struct frame *find_place(const struct stack *stack, const struct place *place)
{
    const struct frame *frame = stack_find_own(stack, 0);

    return frame && place_is_at(place, frame) ? frame : NULL;
}

static const struct stack *find_blamed_stack(const struct search *search, const struct place *place)
{
    struct process *process;
    const struct thread *thread = snapshot_thread(search->snapshot, place->tid, &process);

    for (size_t i = 0; thread && place->task && i < process->tasks.count; i++) {
        const struct task *task = &process->tasks.items[i];

        if (strcmp(task->name, place->task) == 0 && find_place(task->stack, place))
            return task->stack;
    }
    return thread ? thread->stack : NULL;
}

static bool is_in_word(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

static bool has_word(const char *text, const char *word)
{
    for (const char *at = text; *word && (at = strstr(at, word)); at++) {
        if ((at == text || !is_in_word(at[-1])) && !is_in_word(at[strlen(word)]))
            return true;
    }
    return false;
}

/* Each name once, while there is room. An object's <type> says nothing of the input. */
static void add_values(char **line, struct labels *names, const char *locals, const char *source)
{
    AUTO_FREE char *copy = alloc_string_or_null(locals);

    for (char *rest = copy, *value; (value = strsep(&rest, "\n"));) {
        const char *name = strsep(&value, "=");

        if (!value || *value == '<' || labels_have(names, name) ||
            (source && !has_word(source, name)))
            continue;

        AUTO_FREE char *cut = text_shorten(value, WORD_WIDTH);
        AUTO_FREE char *longer =
            alloc_format("%s%s %s=%s", *line ?: "locals", *line ? "," : ":", name, cut);
        labels_add(names, name);
        if (strlen(longer) <= WIDTH)
            alloc_replace(line, TAKE(longer));
    }
}

/* From the innermost frame outwards. In each, those that its line uses come first. */
static char *describe_locals(const struct stack *stack)
{
    AUTO(labels_clear) struct labels names = { 0 };
    char *line = NULL;

    for (const struct frame *frame = stack_find_own(stack, 0); frame;
         frame = stack_find_own(stack, (size_t)(frame - stack->frames) + 1)) {
        if (frame->source)
            add_values(&line, &names, frame->locals, frame->source);
        add_values(&line, &names, frame->locals, NULL);
    }
    return line;
}

static void add_locals(struct search *search)
{
    char *line = NULL;

    VEC_EACH (place, &search->finding->blame)
        line = line ?: describe_locals(find_blamed_stack(search, place));
    add_line(search, line);
}

/* Commands. */

static bool is_script(const struct process *process, const char *word)
{
    VEC_EACH (thread, &process->threads) {
        for (size_t i = 0; thread->stack && i < thread->stack->count; i++) {
            const struct frame *frame = &thread->stack->frames[i];

            if (frame->kind == FRAME_MANAGED && frame->file &&
                strcmp(text_basename(frame->file), text_basename(word)) == 0)
                return true;
        }
    }
    return false;
}

/* NULL unless it has more than switches and the name of its script, which its frames give. */
static char *describe_command(const struct search *search, const struct process *process)
{
    const string_vec *argv = &process->input.argv;
    AUTO(string_vec_clear) string_vec words = { 0 };
    bool is_telling = false;

    VEC_EACH (word, argv) {
        bool is_code = word == argv->items || is_script(process, *word);
        AUTO_FREE char *cut = text_shorten(
            is_code && **word == '/' ? text_basename(*word) : shorten_path(search, *word),
            word > argv->items && text_matches(word[-1], "-c") ? WIDTH : WORD_WIDTH);

        is_telling |= !is_code && (**word != '-' || strchr(*word, '='));
        VEC_PUSH(&words, word > argv->items && strpbrk(cut, " \t\n") ? text_quote(cut) : TAKE(cut));
    }

    AUTO_FREE char *command = string_vec_join(&words, " ");
    return is_telling && !text_matches(command, WORKER_COMMANDS)
               ? alloc_format("command: %s", command)
               : NULL;
}

/* Whatever has started a piece of work has only the arguments of the whole. */
static void add_command(struct search *search, struct suspect suspect)
{
    const struct process *process = suspect.process, *child = NULL;

    for (int i = 0; process && i < MAX_ANCESTORS; i++) {
        if (find_work(process, suspect.thread, child))
            return;

        char *command = describe_command(search, process);
        if (command) {
            add_line(search, command);
            return;
        }
        child = process;
        process = snapshot_process(search->snapshot, child->ppid);
    }
}

static void add_directory(struct search *search, struct suspect suspect)
{
    const char *directory = suspect.process->input.directory;

    if (directory && *search->directory && strcmp(directory, search->directory) != 0 &&
        strcmp(directory, "/") != 0)
        add_line(search, alloc_format("directory: %s", shorten_path(search, directory)));
}

/* Files. */

static char *describe_size(uint64_t bytes)
{
    const char *prefix = "kMGTPE";
    double amount = (double)bytes / 1000;

    if (bytes < 1000)
        return alloc_format("%" PRIu64 " byte%s", bytes, bytes == 1 ? "" : "s");
    for (; amount >= 999.5; prefix++)
        amount /= 1000;
    return alloc_format("%.*f %cB", amount < 9.95, amount, *prefix);
}

static char *describe_file(const struct search *search, const struct data_file *file)
{
    AUTO_FREE char *path = text_shorten(shorten_path(search, file->path ?: ""), WORD_WIDTH);
    AUTO_FREE char *size = describe_size(file->size);
    AUTO_FREE char *position = describe_size(file->position);
    const char *label = file->access == ACCESS_READ ? "reading" : "using";

    if (file->access == ACCESS_WRITE)
        return alloc_format("writing: %s, %s so far", path, file->size ? size : "nothing");

    /* One that is mapped, or read with pread, stays at its start. */
    if (file->position == 0 || file->position >= file->size)
        return alloc_format("%s: %s (%s%s)", label, path, size, file->position ? ", all read" : "");
    return alloc_format("%s: %s, at %s of %s (%d%%)", label, path, position, size,
                        (int)(100 * (double)file->position / (double)file->size));
}

/* Returns whether it has any. */
static bool add_files(struct search *search, const struct process *process, bool are_written)
{
    bool has_any = false;

    VEC_EACH (file, &process->input.files) {
        if ((file->access == ACCESS_WRITE) == are_written) {
            add_line(search, describe_file(search, file));
            has_any = true;
        }
    }
    return has_any;
}

/* The one that waits to write more into a pipe of this process's, as zcat would; or NULL. */
static const struct process *find_feeder(const struct snapshot *snapshot,
                                         const struct process *reader)
{
    THREAD_EACH (process, thread, snapshot) {
        VEC_EACH (holder, &thread->wait.holders) {
            if (thread->wait.kind == WAIT_PIPE_WRITE && holder->id == reader->pid &&
                process != reader)
                return process;
        }
    }
    return NULL;
}

static void add_read_files(struct search *search, struct suspect suspect)
{
    const struct process *feeder = suspect.process;

    for (int i = 0; feeder && i < MAX_LINES * 2; i++) {
        if (add_files(search, feeder, false))
            return;
        feeder = find_feeder(search->snapshot, feeder);
    }
}

static void add_written_files(struct search *search, struct suspect suspect)
{
    add_files(search, suspect.process, true);
}

/* Folding. */

/* The words of `line` between those that it starts and ends with as `first` does. */
static char *find_difference(const char *first, const char *line)
{
    size_t start = 0, end = strlen(line), first_end = strlen(first);

    for (size_t i = 0; line[i] && line[i] == first[i]; i++)
        start = line[i] == ' ' ? i + 1 : start;
    for (size_t i = end, k = first_end; i > start && k > start && line[--i] == first[--k];)
        end = line[i] == ' ' ? i : end;
    end -= end > start && line[end - 1] == ',';
    return alloc_format("%.*s", (int)(end - start), line + start);
}

/* The line, with what sets the others of its label apart. */
static char *fold(const string_vec *lines, const char *first)
{
    char *folded = text_shorten(first, WIDTH);
    size_t shown = 0, hidden = 0;

    VEC_EACH (line, lines) {
        if (*line == first || !has_same_label(first, *line))
            continue;

        AUTO_FREE char *difference = find_difference(first, *line);
        if (shown < SHOWN_OTHERS && *difference && strlen(folded) + strlen(difference) < WIDTH)
            alloc_replace(&folded,
                          alloc_format("%s; %s%s", folded, shown++ ? "" : "also ", difference));
        else
            hidden++;
    }
    if (hidden)
        alloc_replace(&folded, alloc_format("%s; and %zu more", folded, hidden));
    return folded;
}

/* The threads of one process have the same input, unless they have assignments. */
static void add_suspect(struct search *search, pid_t tid)
{
    struct process *process;
    const struct thread *thread = snapshot_thread(search->snapshot, tid, &process);

    if (!thread || search->suspects.count == MAX_SUSPECTS)
        return;
    VEC_EACH (known, &search->suspects) {
        if (known->process == process && !known->thread->assignments.count &&
            !thread->assignments.count)
            return;
    }
    VEC_PUSH(&search->suspects, { process, thread });
}

/* A culprit at the user's own line comes first. An event has only such lines. */
static void list_suspects(struct search *search)
{
    const struct finding *finding = search->finding;

    for (size_t i = 0; finding->blame.count && i < finding->culprits; i++) {
        if (finding->threads.items[i] == finding->blame.items->tid)
            add_suspect(search, finding->threads.items[i]);
    }
    for (size_t i = 0; i < finding->culprits; i++)
        add_suspect(search, finding->threads.items[i]);
    if (search->suspects.count == 0 && finding->blame.count)
        add_suspect(search, finding->blame.items->tid);
}

static void name_inputs(struct finding *finding, const struct snapshot *snapshot)
{
    static void (*const after_locals[])(struct search *,
                                        struct suspect) = { add_command, add_read_files,
                                                            add_directory, add_written_files };
    const struct process *root = snapshot_process(snapshot, snapshot->scope.root);
    struct search search = { snapshot, finding,
                             .directory =
                                 root && root->input.directory ? root->input.directory : "" };

    list_suspects(&search);
    VEC_EACH (suspect, &search.suspects)
        add_work(&search, *suspect);
    add_locals(&search);
    ARRAY_EACH (add, after_locals) {
        VEC_EACH (suspect, &search.suspects)
            (*add)(&search, *suspect);
    }

    string_vec_clear(&finding->inputs);
    VEC_EACH (line, &search.lines.names) {
        bool is_new = finding->inputs.count < MAX_LINES;

        VEC_EACH (known, &finding->inputs)
            is_new &= !has_same_label(*line, *known);
        if (is_new)
            VEC_PUSH(&finding->inputs, fold(&search.lines.names, *line));
    }
    labels_clear(&search.lines);
    VEC_FREE(&search.suspects);
}

void input_name(struct judgement *judgement, const struct snapshot *snapshot)
{
    if (snapshot->depth == DEPTH_NONE)
        return;
    VEC_EACH (finding, &judgement->findings)
        name_inputs(finding, snapshot);
}
