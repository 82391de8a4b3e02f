/* This only finds where each report ends, within the limits. Parsing it is cJSON's job. */
#include "report/input.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "base/alloc.h"
#include "report/decode.h"

#define MAX_SIZE ((size_t)INPUT_MAX_MIB << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NEXT_REPORT "\n{\"format\":"
#define CUT_SHORT "the report is cut short or damaged"

/* What else people give us, by its first byte. */
static const char *explain_stranger(int byte)
{
    switch (byte) {
    case '[':
        return "not a report; if it is a JSON array of them, split it with jq -c '.[]'";
    case 0x1f:
        return "not a report; if it is compressed, pipe it through zcat";
    case 0xfe:
    case 0xff:
        return "not a report in UTF-8; if it is UTF-16, convert it with iconv -f UTF-16 -t UTF-8";
    default:
        return "not a report: expected the JSON that --report, --record or --format json writes";
    }
}

static int read_byte(struct input *input)
{
    int byte = getc_unlocked(input->file);

    input->lines_read += byte == '\n';
    input->ended = byte == EOF;
    return byte;
}

static char *explain_end(const struct input *input, const char *otherwise)
{
    if (ferror(input->file))
        return alloc_format("cannot read: %s", strerror(errno));
    return otherwise ? alloc_string(otherwise) : NULL;
}

static char *give_up(struct input *input, const char *what)
{
    input->ended = true;
    return alloc_format("%s the limit of %d MiB; the rest is not read", what, INPUT_MAX_MIB);
}

static bool is_padding(int byte)
{
    return isspace(byte) || (byte != 0 && strchr(BYTE_ORDER_MARK, byte));
}

/* Reads up to and including a report's opening brace, or to the end. Returns a fault or NULL. */
static char *find_start(struct input *input)
{
    bool at_line_start = false;

    for (size_t passed = 0; passed < MAX_SIZE; passed++) {
        int byte = read_byte(input);

        input->line = input->lines_read + 1;
        if (byte == EOF)
            return explain_end(input, NULL);
        if (byte == '{' && (at_line_start || !input->adrift)) {
            input->adrift = false;
            VEC_PUSH(&input->text, '{');
            return NULL;
        }
        if (!input->adrift && !is_padding(byte)) {
            input->adrift = true;
            return alloc_string(explain_stranger(byte));
        }
        at_line_start = byte == '\n';
    }
    return give_up(input, "no report begins within");
}

/* If the text ends with the start of another report, keeps only that. */
static bool restart_at_next_report(struct input *input)
{
    size_t size = strlen(NEXT_REPORT);

    if (input->text.count < size ||
        memcmp(input->text.items + input->text.count - size, NEXT_REPORT, size) != 0)
        return false;
    input->text.count = size - 1;
    memcpy(input->text.items, &NEXT_REPORT[1], input->text.count);
    return true;
}

/* Drops the report being read. `byte` is put back, as it may be the newline before the next. */
static char *abandon(struct input *input, int byte, char *fault)
{
    ungetc(byte, input->file);
    input->lines_read -= byte == '\n';
    input->text.count = 0;
    input->adrift = true;
    return fault;
}

/* Reads up to and including the brace that closes the text. Returns a fault or NULL. */
static char *find_end(struct input *input)
{
    bool quoted = false, escaped = false;

    for (int depth = 1; depth > 0;) {
        int byte = read_byte(input);

        if (byte == EOF)
            return explain_end(input, CUT_SHORT);
        if (byte == '\0' || (quoted && byte == '\n'))
            return abandon(input, byte, alloc_string(CUT_SHORT));
        if (input->text.count == MAX_SIZE)
            return give_up(input, "the report is larger than");
        VEC_PUSH(&input->text, (char)byte);

        if (quoted) {
            quoted = escaped || byte != '"';
            escaped = !escaped && byte == '\\';
        } else if (byte == '"') {
            quoted = true;
        } else if (byte == '}' || byte == ']') {
            depth--;
        } else if ((byte == '{' || byte == '[') && ++depth > INPUT_MAX_DEPTH) {
            return abandon(input, byte,
                           alloc_format("nested deeper than the limit of %d", INPUT_MAX_DEPTH));
        } else if (byte == ':' && restart_at_next_report(input)) {
            return alloc_string(CUT_SHORT);
        }
    }
    return NULL;
}

enum input_result input_next(struct input *input, struct report *report)
{
    alloc_replace(&input->fault, NULL);
    if (!input->ended && input->text.count == 0)
        input->fault = find_start(input);
    if (input->fault)
        return INPUT_FAULT;
    if (input->ended)
        return INPUT_END;

    input->line = input->lines_read + 1;
    input->fault = find_end(input);
    if (input->fault)
        return INPUT_FAULT;

    report_init(report);
    input->fault = decode_report(input->text.items, input->text.count, report, &input->line);
    input->text.count = 0;
    if (!input->fault)
        return INPUT_REPORT;
    report_clear(report);
    return INPUT_FAULT;
}

void input_clear(struct input *input)
{
    free(input->fault);
    VEC_FREE(&input->text);
    *input = (struct input){ 0 };
}
