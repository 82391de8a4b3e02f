/* This only finds where each report starts and ends. Parsing it is cJSON's job. */
#include "format/input.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "format/decode.h"

#define MAX_SIZE ((size_t)INPUT_MAX_MIB << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define REPORT_START "{\"format\":"
#define CUT_SHORT "the report is cut short or damaged"
#define MORE ((enum input_result) - 1) /* no result yet */

/* One label's lines. Those of many nodes arrive shuffled together. */
struct speaker {
    char *label;
    bool is_task;   /* srun's, which breaks long lines anywhere */
    VEC(char) text; /* of its unfinished report */
    size_t first_line;
    int depth;
    bool quoted, escaped;
    bool adrift; /* after damage: passing over all up to a line that begins a report */
};

static enum input_result fail(struct input *input, size_t line, char *fault)
{
    input->line = line;
    input->fault = fault;
    return INPUT_FAULT;
}

static void drop_report(struct input *input, struct speaker *speaker)
{
    input->pending -= speaker->text.count;
    speaker->depth = 0;
    speaker->quoted = speaker->escaped = false;
    VEC_FREE(&speaker->text);
}

static enum input_result abandon(struct input *input, struct speaker *speaker, char *fault)
{
    drop_report(input, speaker);
    speaker->adrift = true;
    return fail(input, speaker->first_line, fault);
}

static enum input_result give_up(struct input *input, char *fault)
{
    VEC_EACH (speaker, &input->speakers)
        drop_report(input, *speaker);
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

/* Only speakers in the middle of something are kept, so there are few to search. */
static struct speaker *find_speaker(struct input *input, const char *label, size_t length)
{
    struct speaker *idle = NULL;

    VEC_EACH (known, &input->speakers) {
        if (strlen((*known)->label) == length && memcmp((*known)->label, label, length) == 0)
            return *known;
        if ((*known)->depth == 0 && !(*known)->adrift)
            idle = *known;
    }

    struct speaker *speaker = idle ?: *VEC_PUSH(&input->speakers, alloc_zeroed(1, sizeof *speaker));
    alloc_replace(&speaker->label, alloc_format("%.*s", (int)length, label));
    speaker->is_task = length > 0 && strspn(speaker->label, " 0123456789:") == length;
    return speaker;
}

/* Reads a line, and leaves `position` after its label. */
static enum input_result read_line(struct input *input)
{
    int byte;

    input->text.count = input->position = 0;
    input->lines_read++;
    while ((byte = getc_unlocked(input->file)) != EOF && byte != '\n') {
        if (input->text.count + input->pending >= MAX_SIZE)
            return give_up(input, alloc_format("the report is larger than the limit of %d MiB",
                                               INPUT_MAX_MIB));
        VEC_PUSH(&input->text, (char)byte);
    }
    if (byte == EOF && input->text.count == 0) {
        input->ended = true;
        return ferror(input->file) ? fail(input, input->lines_read,
                                          alloc_format("cannot read: %s", strerror(errno)))
                                   : MORE;
    }
    while (input->text.count > 0 && input->text.items[input->text.count - 1] == '\r')
        input->text.count--;
    VEC_PUSH(&input->text, '\0');
    input->text.count--;

    if (text_starts_with(input->text.items, BYTE_ORDER_MARK))
        input->position = strlen(BYTE_ORDER_MARK);

    size_t length = label_length(rest_of_line(input));
    input->speaker = find_speaker(input, rest_of_line(input), length);
    input->position += length;
    if (input->speakers.count > INPUT_MAX_SPEAKERS)
        return give_up(input,
                       alloc_format("more nodes than the limit of %d have unfinished reports",
                                    INPUT_MAX_SPEAKERS));
    return MORE;
}

/* What else people give us. NULL if it is some program's message. */
static const char *explain_stranger(const char *text, size_t length)
{
    if ((unsigned char)*text == 0x1f)
        return "not a report; if it is compressed, pipe it through zcat";
    if ((unsigned char)*text >= 0xfe || (length > 1 && !text[1]))
        return "not a report in UTF-8; if it is UTF-16, convert it with iconv -f UTF-16 -t UTF-8";
    if (*text == '[' && strchr("{ ", text[1]))
        return "not a report; if it is a JSON array of them, split it with jq -c '.[]'";
    if (strlen(text) < length || strstr(text, "\":") || strchr("}]\"", *text))
        return "not a report: expected the JSON that --report, --record or --format json writes";
    return NULL;
}

static enum input_result take_chatter(struct input *input)
{
    input->line = input->lines_read;
    input->fault = alloc_string(input->text.items);
    input->position = input->text.count;
    return INPUT_CHATTER;
}

/* Between reports: moves on to an opening brace, or past the line. */
static enum input_result seek_report(struct input *input, bool at_line_start)
{
    struct speaker *speaker = input->speaker;
    size_t start = input->position;

    while (!speaker->adrift && *rest_of_line(input) &&
           strchr(" \t\r" BYTE_ORDER_MARK, *rest_of_line(input)))
        input->position++;
    if (*rest_of_line(input) == '{' && (!speaker->adrift || at_line_start)) {
        speaker->adrift = false;
        speaker->first_line = input->lines_read;
        return MORE;
    }

    size_t length = input->text.count - input->position;
    const char *fault = explain_stranger(rest_of_line(input), length);
    input->position = input->text.count;
    if (length == 0 || speaker->adrift)
        return MORE;
    if (!fault && (at_line_start || start == 0))
        return take_chatter(input);
    speaker->first_line = input->lines_read;
    return abandon(input, speaker,
                   alloc_string(fault ?: "not a report: there is more on its line"));
}

static enum input_result finish_report(struct input *input, struct report *report)
{
    struct speaker *speaker = input->speaker;

    input->line = speaker->first_line;
    report_init(report);
    input->fault = decode_report(speaker->text.items, speaker->text.count, report, &input->line);
    drop_report(input, speaker);
    if (!input->fault)
        return INPUT_REPORT;
    report_clear(report);
    return INPUT_FAULT;
}

static void keep(struct input *input, char byte)
{
    VEC_PUSH(&input->speaker->text, byte);
    input->pending++;
}

/* Takes the line up to the brace that closes the report. */
static enum input_result gather_report(struct input *input, struct report *report)
{
    struct speaker *speaker = input->speaker;

    while (input->position < input->text.count) {
        char byte = input->text.items[input->position++];

        keep(input, byte);
        if (byte == '\0')
            return abandon(input, speaker, alloc_string(CUT_SHORT));
        if (speaker->quoted) {
            speaker->quoted = speaker->escaped || byte != '"';
            speaker->escaped = !speaker->escaped && byte == '\\';
        } else if (byte == '"') {
            speaker->quoted = true;
        } else if ((byte == '}' || byte == ']') && --speaker->depth == 0) {
            return finish_report(input, report);
        } else if ((byte == '{' || byte == '[') && ++speaker->depth > INPUT_MAX_DEPTH) {
            return abandon(input, speaker,
                           alloc_format("nested deeper than the limit of %d", INPUT_MAX_DEPTH));
        }
    }
    if (speaker->is_task)
        return MORE;
    keep(input, '\n');
    return speaker->quoted ? abandon(input, speaker, alloc_string(CUT_SHORT)) : MORE;
}

/* A line that arrives while its speaker's report is unfinished need not belong to it. */
static enum input_result check_continuation(struct input *input)
{
    const char *text = rest_of_line(input), *word = text + strspn(text, " \t");

    if (text_starts_with(text, REPORT_START) ||
        (strcmp(text, "{") == 0 && input->speaker->text.count > 1 && !input->speaker->is_task &&
         !strchr(",[", input->speaker->text.items[input->speaker->text.count - 2])))
        return abandon(input, input->speaker, alloc_string(CUT_SHORT));
    if (!input->speaker->is_task && isalpha((unsigned char)*word) &&
        !text_matches(word, "true*|false*|null*"))
        return take_chatter(input);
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
    if (input->speaker->depth > 0 && (result = check_continuation(input)) != MORE) {
        input->restarting = result == INPUT_FAULT;
        return result;
    }
    if (input->speaker->depth == 0) {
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
    VEC_EACH (speaker, &input->speakers) {
        if ((*speaker)->depth > 0)
            return abandon(input, *speaker, alloc_string(CUT_SHORT));
    }
    return INPUT_END;
}

void input_clear(struct input *input)
{
    VEC_EACH (speaker, &input->speakers) {
        free((*speaker)->label);
        VEC_FREE(&(*speaker)->text);
        free(*speaker);
    }
    VEC_FREE(&input->speakers);
    VEC_FREE(&input->text);
    free(input->fault);
    *input = (struct input){ 0 };
}
