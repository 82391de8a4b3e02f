/* This only finds where each report starts and ends. Parsing it is cJSON's job. */
#include "format/input.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/text.h"

#define MAX_SIZE ((size_t)INPUT_MAX_MIB << 20)
#define PIECE_SIZE 1024
#define REPORT_START "{\"format\":"
#define MORE ((enum input_result) - 1) /* no result yet */

/* One label's lines. Those of many nodes arrive shuffled together. */
struct sender {
    char *label;
    bool is_task;  /* srun's, which breaks long lines anywhere */
    byte_vec text; /* of its unfinished report */
    size_t first_line;
    int depth;
    bool quoted, escaped;
    bool skipping; /* after damage: passing over all up to a line that begins a report */
};

/* It leaves a NUL after them. */
static inline void append(byte_vec *vec, const char *bytes, size_t count)
{
    if (vec->count + count >= vec->capacity) {
        vec->capacity = MAX(2 * vec->capacity, vec->count + count + 1);
        vec->items = alloc_resize(vec->items, vec->capacity, 1);
    }
    *(char *)mempcpy(vec->items + vec->count, bytes, count) = '\0';
    vec->count += count;
}

static enum input_result fail(struct input *input, size_t line, char *fault)
{
    input->line = line;
    input->fault = fault;
    return INPUT_FAULT;
}

static void drop_report(struct input *input, struct sender *sender)
{
    input->pending -= sender->text.count;
    sender->depth = 0;
    sender->quoted = sender->escaped = false;
    VEC_FREE(&sender->text);
}

static enum input_result skip_report(struct input *input, struct sender *sender, char *fault)
{
    drop_report(input, sender);
    sender->skipping = true;
    return fail(input, sender->first_line, fault);
}

static enum input_result cut_short(struct input *input, struct sender *sender)
{
    return skip_report(input, sender,
                       alloc_format("the %s is cut short or damaged", input->document->name));
}

static enum input_result give_up(struct input *input, char *fault)
{
    VEC_EACH (sender, &input->senders)
        drop_report(input, *sender);
    input->ended = true;
    alloc_replace(&fault, alloc_format("%s; the rest is not read", fault));
    return fail(input, input->lines_read, fault);
}

static const char *rest_of_line(const struct input *input)
{
    return input->text.items + input->position;
}

static size_t label_length(const char *text)
{
    const char *at = text + strspn(text, " ");
    const char *name = at;

    while (isalnum((unsigned char)*at) || (at > name && *at && strchr("._-@", *at)))
        at++;
    return at > name && at[0] == ':' && (at[1] == ' ' || !at[1])
               ? (size_t)(at - text) + 1 + (at[1] == ' ')
               : 0;
}

/* Only senders in the middle of something are kept, so there are few to search. */
static struct sender *find_sender(struct input *input, const char *label, size_t length)
{
    struct sender *idle = NULL;

    VEC_EACH (known, &input->senders) {
        if (strlen((*known)->label) == length && memcmp((*known)->label, label, length) == 0)
            return *known;
        if ((*known)->depth == 0 && !(*known)->skipping)
            idle = *known;
    }

    struct sender *sender = idle ?: *VEC_PUSH(&input->senders, alloc_zeroed(1, sizeof *sender));
    alloc_replace(&sender->label, alloc_format("%.*s", (int)length, label));
    sender->is_task = length > 0 && strspn(sender->label, " 0123456789:") == length;
    return sender;
}

/* ASCII in UTF-16 has a NUL for every other byte, whereas padding has them in a row. */
static bool is_utf16(const char *text, size_t length)
{
    size_t at =
        length >= 2 && (unsigned char)text[0] >= 0xfe && (unsigned char)text[1] >= 0xfe ? 2 : 0;

    at += at < length && !text[at];
    return at + 1 < length && text[at] && !text[at + 1] &&
           (at + 2 == length || (at + 3 < length && text[at + 2] && !text[at + 3]));
}

/* A file's hole can be of any size, but /dev/zero has no end. */
static bool is_device(FILE *file)
{
    struct stat status;

    return fstat(fileno(file), &status) == 0 && S_ISCHR(status.st_mode);
}

/*
 * Reads up to a newline, which it leaves out, and returns how much that was. fgets() does not say,
 * and the text may have NULs. But the first newline in a piece that was full of them is either the
 * line's own, with fgets()'s NUL after it, or the one after that NUL.
 */
static size_t read_piece(FILE *file, char piece[PIECE_SIZE], bool *is_last)
{
    memset(piece, '\n', PIECE_SIZE);
    *is_last = true;
    if (!fgets_unlocked(piece, PIECE_SIZE - 2, file))
        return 0;

    const char *newline = rawmemchr(piece, '\n');
    *is_last = newline[1] == '\0';
    return (size_t)(newline - piece) - !*is_last;
}

static enum input_result read_raw(struct input *input)
{
    char piece[PIECE_SIZE];
    size_t nuls = 0;

    input->raw.count = input->raw_used = 0;
    input->lines_read++;
    for (bool is_last = false; !is_last;) {
        size_t size = read_piece(input->file, piece, &is_last);

        for (const char *at = piece, *end = piece + size; at < end;) {
            size_t length = strnlen(at, (size_t)(end - at));

            nuls = length ? 0 : nuls + 1;
            if (input->raw.count + input->pending + (length ?: 1) > MAX_SIZE ||
                (nuls == MAX_SIZE && is_device(input->file)))
                return give_up(input, alloc_format("the %s is larger than the limit of %d MiB",
                                                   input->document->name, INPUT_MAX_MIB));
            if (nuls <= 2)
                append(&input->raw, at, length ?: 1);
            at += length ?: 1;
        }
    }
    if (input->raw.count == 0 && (feof(input->file) || ferror(input->file))) {
        input->ended = true;
        if (ferror(input->file))
            return fail(input, input->lines_read, alloc_format("cannot read: %s", strerror(errno)));
    }
    input->is_utf16 = is_utf16(input->raw.items, input->raw.count);
    return MORE;
}

/* Reads a line, with the NUL that ends it if one does, and leaves `position` after its label. */
static enum input_result read_line(struct input *input)
{
    enum input_result result = input->raw_used == input->raw.count ? read_raw(input) : MORE;

    if (result != MORE || input->ended)
        return result;

    const char *rest = (input->raw.items ?: "") + input->raw_used;
    size_t left = input->raw.count - input->raw_used;
    size_t size = input->is_utf16 ? left : MIN(strnlen(rest, left) + 1, left);

    input->raw_used += size;
    while (size > 0 && rest[size - 1] == '\r')
        size--;
    input->text.count = input->position = 0;
    append(&input->text, rest, size);

    if (text_starts_with(input->text.items, BYTE_ORDER_MARK))
        input->position = strlen(BYTE_ORDER_MARK);

    size_t length = label_length(rest_of_line(input));
    input->sender = find_sender(input, rest_of_line(input), length);
    input->position += length;
    if (input->senders.count > INPUT_MAX_SENDERS)
        return give_up(input, alloc_format("more nodes than the limit of %d have unfinished %ss",
                                           INPUT_MAX_SENDERS, input->document->name));
    return MORE;
}

/* Why the line is not what was expected, which the caller owns. NULL for a program's message. */
static char *explain_other(const struct input *input, const char *text, size_t length)
{
    const struct document *document = input->document;
    const char *name = document->name;

    if ((unsigned char)*text == 0x1f)
        return alloc_format("not a %s; if it is compressed, pipe it through zcat", name);
    if ((unsigned char)*text >= 0xfe || input->is_utf16)
        return alloc_format(
            "not a %s in UTF-8; if it is UTF-16, convert it with iconv -f UTF-16 -t UTF-8", name);
    if (*text == '[' && strchr("{ ", text[1]))
        return alloc_format("not a %s; if it is a JSON array of them, split it with jq -c '.[]'",
                            name);
    if (strlen(text) < length || strstr(text, "\":") || strchr("}]\"", *text))
        return alloc_format("not a %s: expected the JSON that %s writes", name, document->writers);
    return NULL;
}

static enum input_result take_message(struct input *input)
{
    input->line = input->lines_read;
    input->fault = alloc_string(input->text.items);
    input->position = input->text.count;
    return INPUT_MESSAGE;
}

/* Between reports: moves on to an opening brace, or past the line. */
static enum input_result seek_report(struct input *input, bool at_line_start)
{
    struct sender *sender = input->sender;
    size_t start = input->position;

    while (!sender->skipping && *rest_of_line(input) &&
           strchr(" \t\r" BYTE_ORDER_MARK, *rest_of_line(input)))
        input->position++;

    const char *text = rest_of_line(input);
    size_t length = input->text.count - input->position;
    if (*text == '{' && (!sender->skipping || at_line_start) && !input->is_utf16) {
        sender->skipping = false;
        sender->first_line = input->lines_read;
        return MORE;
    }

    AUTO_FREE char *fault = explain_other(input, text, length);
    input->position = input->text.count;
    if ((length <= 1 && !*text) || sender->skipping)
        return MORE;
    if (!fault && (at_line_start || start == 0))
        return take_message(input);
    sender->first_line = input->lines_read;
    return skip_report(
        input, sender,
        TAKE(fault) ?: alloc_format("not a %s: there is more on its line", input->document->name));
}

static enum input_result finish_report(struct input *input, struct report *report)
{
    struct sender *sender = input->sender;

    input->line = sender->first_line;
    *report = (struct report){
        .snapshot.catalog = input->catalog ? catalog_share(input->catalog) : catalog_new(),
    };
    input->fault =
        decode(input->document, sender->text.items, sender->text.count, report, &input->line);
    drop_report(input, sender);
    if (!input->fault)
        return INPUT_REPORT;
    report_clear(report);
    return INPUT_FAULT;
}

static void keep(struct input *input, const char *bytes, size_t count)
{
    append(&input->sender->text, bytes, count);
    input->pending += count;
}

/* How much of the text goes by until the report closes, nests too deep or meets a NUL. */
static size_t scan(struct sender *sender, const char *text, size_t size)
{
    static const bool matters[UCHAR_MAX + 1] = {
        [0] = true,   ['"'] = true, ['\\'] = true, ['{'] = true,
        ['}'] = true, ['['] = true, [']'] = true,
    };

    for (size_t i = 0; i < size; i++) {
        while (!sender->escaped && !matters[(unsigned char)text[i]])
            i++; /* at most to the NUL after it */
        if (i == size)
            break;

        char byte = text[i];
        if (byte == '\0')
            return i + 1;
        if (sender->quoted) {
            sender->quoted = sender->escaped || byte != '"';
            sender->escaped = !sender->escaped && byte == '\\';
        } else if (byte == '"') {
            sender->quoted = true;
        } else if (((byte == '}' || byte == ']') && --sender->depth == 0) ||
                   ((byte == '{' || byte == '[') && ++sender->depth > INPUT_MAX_DEPTH)) {
            return i + 1;
        }
    }
    return size;
}

/* Takes the line up to the brace that closes the report. */
static enum input_result gather_report(struct input *input, struct report *report)
{
    struct sender *sender = input->sender;
    const char *text = rest_of_line(input);
    size_t size = scan(sender, text, input->text.count - input->position);

    keep(input, text, size);
    input->position += size;
    if (size > 0 && text[size - 1] == '\0')
        return cut_short(input, sender);
    if (sender->depth == 0)
        return finish_report(input, report);
    if (sender->depth > INPUT_MAX_DEPTH)
        return skip_report(input, sender,
                           alloc_format("nested deeper than the limit of %d", INPUT_MAX_DEPTH));
    if (sender->is_task)
        return MORE;
    keep(input, "\n", 1);
    return sender->quoted ? cut_short(input, sender) : MORE;
}

/* A line that arrives while its sender's report is unfinished need not belong to it. */
static enum input_result check_continuation(struct input *input)
{
    const char *text = rest_of_line(input), *word = text + strspn(text, " \t");

    if (text_starts_with(text, REPORT_START) ||
        (strcmp(text, "{") == 0 && input->sender->text.count > 1 && !input->sender->is_task &&
         !strchr(",[", input->sender->text.items[input->sender->text.count - 2])))
        return cut_short(input, input->sender);
    if (!input->sender->is_task && isalpha((unsigned char)*word) &&
        !text_matches(word, "true*|false*|null*"))
        return take_message(input);
    return MORE;
}

static enum input_result advance(struct input *input, struct report *report)
{
    bool at_line_start = input->position >= input->text.count || input->restarting;
    enum input_result result = MORE;

    if (at_line_start && !input->restarting)
        result = read_line(input);
    input->restarting = false;
    if (result != MORE || input->ended)
        return result;
    if (input->sender->depth > 0 && (result = check_continuation(input)) != MORE) {
        input->restarting = result == INPUT_FAULT;
        return result;
    }
    if (input->sender->depth == 0) {
        result = seek_report(input, at_line_start);
        if (input->position == input->text.count)
            return result;
    }
    return gather_report(input, report);
}

enum input_result input_next(struct input *input, struct report *report)
{
    enum input_result result = MORE;

    alloc_replace(&input->fault, NULL);
    while (result == MORE && !input->ended)
        result = advance(input, report);
    if (result != MORE)
        return result;
    VEC_EACH (sender, &input->senders) {
        if ((*sender)->depth > 0)
            return cut_short(input, *sender);
    }
    return INPUT_END;
}

void input_clear(struct input *input)
{
    VEC_EACH (sender, &input->senders) {
        free((*sender)->label);
        VEC_FREE(&(*sender)->text);
        free(*sender);
    }
    VEC_FREE(&input->senders);
    VEC_FREE(&input->raw);
    VEC_FREE(&input->text);
    free(input->fault);
    *input = (struct input){ 0 };
}
