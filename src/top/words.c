#include "top/words.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "base/text.h"
#include "model/own_code.h"
#include "render/describe.h"
#include "render/line.h"
#include "render/listing.h"
#include "render/text.h"

#define MOST_PLACES 2
#define MOST_INPUTS 2

__attribute__((format(printf, 3, 4))) static void note(struct card *card, enum card_note_kind kind,
                                                       const char *format, ...)
{
    AUTO_FREE char *text = ALLOC_FORMAT_OWN(format);

    if (card->note_count == CARD_NOTES)
        return;
    card->notes[card->note_count].kind = kind;
    BOARD_PUT(card->notes[card->note_count].text, text);
    card->note_count++;
}

static void note_finding(struct card *card, const struct finding *finding,
                         const struct snapshot *snapshot)
{
    note(card, CARD_FINDING, "%s (%s): %s", finding_kind_name(finding),
         confidence_names.items[finding->confidence] ?: "", finding->summary ?: "");
    for (size_t i = 0; i < MIN(finding->blame.count, MOST_PLACES); i++) {
        AUTO_FREE char *where = place_describe(&finding->blame.items[i]);
        const char *quote = place_quote(&finding->blame.items[i], snapshot->is_for_others);

        if (quote)
            note(card, CARD_PLACE, "> %s:  %s", where, quote);
    }
    for (size_t i = 0; i < MIN(finding->inputs.count, MOST_INPUTS); i++) {
        /* The job's own line has that of its only process. */
        if (snapshot->processes.count > 1 ||
            !text_starts_with(finding->inputs.items[i], "command:"))
            note(card, CARD_FACT, "%s", finding->inputs.items[i]);
    }
}

void words_take_notes(struct card *card, const struct report *report,
                      const struct snapshot *sampling)
{
    const struct snapshot *snapshot = &report->snapshot;
    const string_vec *warnings =
        snapshot->warnings.count ? &snapshot->warnings : &sampling->warnings;
    AUTO(string_vec_clear) string_vec devices = describe_devices(snapshot);

    card->note_count = 0;
    if (report->judgement.findings.count > 0)
        note_finding(card, report->judgement.findings.items, snapshot);
    VEC_EACH (line, &devices)
        note(card, CARD_FACT, "%s", *line);
    if (warnings->count > 0)
        note(card, CARD_WARNING, "warning: %s", *warnings->items);
}

char *words_of_report(const struct report *report)
{
    struct text text;

    text_view_report(text_begin(&text), report);
    return text_end(&text);
}

static void print_own_frames(FILE *out, const char *heading, const struct stack *stack)
{
    for (const struct frame *frame = stack_find_own(stack, 0); frame;
         frame = stack_find_own(stack, (size_t)(frame - stack->frames) + 1)) {
        AUTO(place_clear) struct place place = place_of_frame(frame, 0, NULL);
        AUTO_FREE char *where = place_describe(&place);
        AUTO_FREE char *locals = alloc_string_or_null(frame->locals);

        if (heading)
            fprintf(out, "\n%s\n", TAKE(heading));
        line_print(out, "    %s%s%s", where, frame->source ? ":  " : "", frame->source ?: "");
        for (char *rest = locals; rest;)
            line_print(out, "        %s", strsep(&rest, "\n"));
    }
}

char *words_of_stack(const struct example *example, const struct snapshot *fresh)
{
    const struct sampled_thread *thread = &example->thread;
    const struct posture *posture = &example->posture;
    const struct thread *now = fresh ? snapshot_thread(fresh, thread->tid, NULL) : NULL;
    struct text text;
    FILE *out = text_begin(&text);

    line_print(out, "Thread \"%s\" %d of %s (%d) %s", thread->name, thread->tid, thread->process,
               thread->pid, doing_phrase(doing_of(posture->activity, posture->wait)));
    print_own_frames(out, "Your code:", posture->stack);
    if (now)
        print_own_frames(out, "Where it is now, with its variables:", now->stack);
    if (posture->stack) {
        fputs("\nAll frames:\n", out);
        listing_stack(out, posture->stack);
    } else {
        line_print(out, "No stack: %s", describe_gap(posture->gap) ?: "it could not be read");
    }
    return text_end(&text);
}
