/*
 * Frames know the class, but lose a call to decorators, tail calls and stripping. The line's text
 * knows what was written, but not which of its calls this is. So each checks the other.
 */
#include "model/call.h"

#include <ctype.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

/* What a runtime or a decorator puts between the user and the function that they named. */
#define GO_BETWEENS "(*|runtime.*|*<locals>*|wrapper|inner|decorate*|*.__call__"

/* Such a line may wait outside any of its calls. */
#define BLOCK_WORDS "with|async|await|for|foreach|while|lock|synchronized|using"

/* Inside the C library these have other names, or none. */
static const char *const futex_calls[WAIT_OTHER + 1] = {
    [WAIT_MUTEX] = "pthread_mutex_lock", [WAIT_COND] = "pthread_cond_wait",
    [WAIT_SEMAPHORE] = "sem_wait",       [WAIT_JOIN] = "pthread_join",
    [WAIT_ONCE] = "pthread_once",        [WAIT_BARRIER] = "pthread_barrier_wait",
};

struct span {
    const char *start;
    int length;
};

static bool is_in_word(char character)
{
    return isalnum((unsigned char)character) || (character && strchr("_!?", character));
}

static struct span word_at(const char *text)
{
    struct span word = { text, 0 };

    while (is_in_word(text[word.length]))
        word.length++;
    return word;
}

/* The end of a function's full name. */
struct short_name {
    struct span scope, name;
};

/* Of `void std::future<int>::get()`, `os/exec.(*Cmd).Wait` or `Thread::Queue#pop`. */
static struct short_name shorten(const char *function)
{
    struct short_name found = { 0 };
    int depth = 0;

    for (const char *at = function; *at && (depth > 0 || *at != '(' || at[1] == '*');) {
        struct span word = word_at(at);

        depth += (*at == '<' || *at == '[') - (*at == '>' || *at == ']');
        if (*at == ' ' && depth == 0)
            found = (struct short_name){ 0 };
        if (word.length > 0 && depth == 0 && !isdigit((unsigned char)*at))
            found = (struct short_name){ found.name, word };
        at += word.length ?: 1;
    }
    return found;
}

/* The next name before a bracket, outside any string. Its length is 0 if there is none. */
static struct span next_written(const char *line)
{
    char quote = '\0';

    for (const char *at = line ?: ""; *at;) {
        struct span word = word_at(at);
        const char *after = at + word.length;

        if (!quote && word.length > 0 && *after == '(')
            return word;
        if (*at == '"' || *at == '\'')
            quote = (char)(!quote ? *at : quote == *at ? '\0' : quote);
        at += word.length ?: 1;
    }
    return (struct span){ "", 0 };
}

#define WRITTEN_EACH(word, line)                                                                   \
    for (struct span word = next_written(line); (word).length > 0;                                 \
         (word) = next_written((word).start + (word).length))

static bool has_receiver(const char *line, struct span word)
{
    return word.start > line + 1 && word.start[-1] == '.' && is_in_word(word.start[-2]);
}

/* With the one name before it, as in `ray.get`. */
static char *copy_written(const char *line, struct span word)
{
    const char *start = word.start;

    if (has_receiver(line, word)) {
        for (start--; start > line && is_in_word(start[-1]);)
            start--;
    }
    return alloc_format("%.*s", (int)(word.start - start) + word.length, start);
}

static struct span find_written(const char *line, struct span name)
{
    WRITTEN_EACH(word, line)
    {
        if (word.length == name.length && memcmp(word.start, name.start, (size_t)name.length) == 0)
            return word;
    }
    return (struct span){ 0 };
}

static char *name_frame(const struct frame *frame, const char *line)
{
    struct short_name found = shorten(frame->function);
    struct span written = find_written(line, found.name);
    const char *name = found.name.start;
    bool is_scoped = found.scope.length > 0, has_class = is_scoped && *found.scope.start != '_';

    if (!has_class && written.length > 0 && (!is_scoped || has_receiver(line, written)))
        return copy_written(line, written);
    if (!name || (!has_class && *name == '_'))
        return NULL;
    if (!is_scoped)
        return alloc_format("%.*s", found.name.length, name);
    return alloc_format("%.*s%s%.*s", found.scope.length, found.scope.start,
                        name[-1] == ':' && name[-2] == ':' ? "::" : ".", found.name.length, name);
}

/* The outermost of the runtime's frames that the line names, or else that is no go-between. */
static const struct frame *find_managed(const struct stack *stack, const struct frame *own)
{
    const struct frame *found = NULL;

    for (const struct frame *frame = own; frame-- > stack->frames;) {
        if (frame->kind != FRAME_MANAGED || !frame->function ||
            text_matches(frame->function, GO_BETWEENS))
            continue;
        if (find_written(own->source, shorten(frame->function).name).length > 0)
            return frame;
        found = found ?: frame;
    }
    return found;
}

/* As `sem_wait` is in __new_sem_wait_slow64, and `MPI_File_read` in ompi_file_read_f. */
static struct span find_written_inside(const struct stack *stack, const struct frame *own)
{
    for (const struct frame *frame = own; frame-- > stack->frames;) {
        WRITTEN_EACH(word, frame->in_runtime || !frame->function ? NULL : own->source)
        {
            AUTO_FREE char *name = alloc_format("%.*s", word.length, word.start);

            if (word.length > 3 && strcasestr(frame->function, name))
                return word;
        }
    }
    return (struct span){ 0 };
}

static struct span find_only_written(const char *line)
{
    struct span first = word_at(line ?: ""), only = next_written(line);
    AUTO_FREE char *keyword = alloc_format("%.*s", first.length, first.start);
    bool is_block = text_matches(keyword, BLOCK_WORDS) && first.start[first.length] != '.';

    return is_block || next_written(only.start + only.length).length > 0 ? (struct span){ 0 }
                                                                         : only;
}

static bool is_public(const struct frame *frame)
{
    return frame->function && !frame->guessed && *frame->function != '_';
}

char *call_name(const struct stack *stack, const struct frame *own, const struct wait *wait)
{
    if (!own)
        return NULL;

    const struct frame *managed = find_managed(stack, own);
    if (managed)
        return name_frame(managed, own->source);

    const struct frame *native = own > stack->frames && own->kind != FRAME_MANAGED ? own - 1 : NULL;
    if (native && is_public(native) && strstr(native->function, "::"))
        return name_frame(native, own->source);

    bool is_blocked = wait && wait->kind != WAIT_NONE && !wait->is_managed;
    struct span written = find_written_inside(stack, own);
    if (written.length == 0 && is_blocked && !(native && is_public(native)))
        written = find_only_written(own->source);
    if (written.length > 0)
        return copy_written(own->source, written);
    if (!native)
        return NULL;
    if (!frame_is_system(native) || !is_blocked)
        return is_public(native) ? name_frame(native, NULL) : NULL;
    if (text_matches(wait->call, "futex*"))
        return alloc_string_or_null(futex_calls[wait->kind]
                                        ?: is_public(native) ? native->function
                                                             : NULL);
    return alloc_string_or_null(is_public(native) ? native->function : wait->call);
}
