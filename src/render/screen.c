#include "render/screen.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/text.h"
#include "model/own_code.h"
#include "render/line.h"

#define MOST_PLACES 3
#define MOST_CALLERS 3
#define MOST_INPUTS 4

/* In lines. What these leave is for the context. */
#define SUMMARY_HEIGHT 4
#define REMARK_HEIGHT 3
#define ADVICE_HEIGHT 4

void screen_print_title(FILE *out, const char *lead, const struct finding *finding)
{
    const char *confidence = confidence_names.items[finding->confidence];
    enum tone tone = finding->confidence == CONFIDENCE_POSSIBLE ? TONE_DOUBT
                     : finding->confidence                      ? TONE_BAD
                                                                : TONE_STRONG;

    line_stress(out, tone, "%s%s%s%s%s, fingerprint %016" PRIx64, lead, finding_kind_name(finding),
                confidence ? " (" : "", confidence ?: "", confidence ? ")" : "",
                finding->fingerprint);
}

void screen_print_place(FILE *out, const struct finding *finding, const struct place *place,
                        bool is_for_others)
{
    AUTO_FREE char *where = place_describe(place);
    const char *quote = place_quote(place, is_for_others);

    if (place != finding->blame.items || quote)
        line_print(out, "  > %s%s%s", where, quote ? ":  " : "", quote ?: "");
}

/* Returns how many lines it took. */
static size_t print_clipped(FILE *out, size_t height, const char *lead, const char *prose)
{
    struct text text;
    size_t lines = 0;

    if (!prose)
        return 0;
    line_wrap(text_begin(&text), lead, "%s", prose);

    AUTO_FREE char *wrapped = text_end(&text);
    for (char *rest = wrapped; *rest && lines < height;) {
        const char *line = strsep(&rest, "\n");

        fprintf(out, "%s%s\n", line, ++lines == height && *rest ? " ..." : "");
    }
    return lines;
}

/* A helper that locks or waits for many callers says little by itself. */
static void print_callers(FILE *out, const struct snapshot *snapshot, const struct place *place)
{
    const struct stack *stack = snapshot_stack_at(snapshot, place);
    const struct frame *frame = stack_find_own(stack, 0);
    struct text text;
    size_t count = 0;

    if (!frame || !place_is_at(place, frame))
        return;
    text_begin(&text);
    for (const struct frame *callee = frame; count < MOST_CALLERS; callee = frame) {
        frame = stack_find_own(stack, (size_t)(callee - stack->frames) + 1);
        if (!frame)
            break;

        const struct place caller = { .function = (char *)frame->function,
                                      .file = (char *)frame->file,
                                      .line = frame->line };
        AUTO_FREE char *where = place_is_at(&caller, callee) ? NULL : place_describe(&caller);
        if (where)
            fprintf(text.out, "%s%s", count++ ? ", from " : "called from ",
                    frame->file ? where : frame->function);
    }

    AUTO_FREE char *callers = text_end(&text);
    print_clipped(out, 1, "    ", count ? callers : NULL);
}

void screen_print(FILE *out, const char *lead, const struct finding *finding,
                  const struct snapshot *snapshot)
{
    const char *doubt = finding_doubt(finding);
    size_t places = MIN(finding->blame.count, MOST_PLACES);
    size_t room = SCREEN_LINES - 1 - (places + 1) - (doubt ? REMARK_HEIGHT : 0) - ADVICE_HEIGHT;

    screen_print_title(out, lead, finding);
    room -= print_clipped(out, SUMMARY_HEIGHT, "  ", finding->summary);
    for (size_t i = 0; i < places; i++) {
        screen_print_place(out, finding, &finding->blame.items[i], snapshot->is_for_others);
        if (i == 0)
            print_callers(out, snapshot, finding->blame.items);
    }
    for (size_t i = 0; i < MIN(finding->inputs.count, MOST_INPUTS); i++)
        room -= print_clipped(out, 1, "  ", finding->inputs.items[i]);
    VEC_EACH (line, finding_context(finding)) {
        if (!text_starts_with(*line, DOUBT))
            room -= print_clipped(out, MIN(room, REMARK_HEIGHT), "  - ", *line);
    }
    print_clipped(out, REMARK_HEIGHT, "  - ", doubt);
    print_clipped(out, ADVICE_HEIGHT, "  Advice: ", finding->advice);
}
