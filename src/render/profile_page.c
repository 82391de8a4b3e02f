/* The graphs are drawn by flame.js, which says what its data are. */
#include "render/profile_page.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/labels.h"
#include "base/numbering.h"
#include "model/place.h"
#include "render/describe.h"
#include "render/frame_list.h"
#include "render/hotspots.h"
#include "render/line.h"

#define FEW_ROWS 8
#define FEW_DOINGS 3
#define MOST_ROWS 200

static const char script[] =
#include "src/render/flame.js.inc"
    ;

static const char controls[] =
    "<section id=\"profile\" hidden><h2>Flame graph <small>callers above, and as wide as their "
    "time</small></h2>\n<div id=\"legend\" role=\"group\" aria-label=\"States to show\"></div>\n"
    "<div class=\"controls\"><input id=\"find\" type=\"search\" placeholder=\"Find a frame\" "
    "aria-label=\"Find a frame\">\n"
    "<label><input id=\"all-frames\" type=\"checkbox\">All frames</label>\n"
    "<label><input id=\"idle\" type=\"checkbox\">Idle threads</label>\n"
    "<button id=\"reset\">Reset</button></div>\n"
    "<div id=\"flame\" role=\"group\" aria-label=\"Flame graph\" aria-describedby=\"keys\"></div>\n"
    "<p id=\"detail\" aria-live=\"polite\"></p>\n"
    "<p id=\"keys\" class=\"soft\">Arrow keys move. Enter or a click zooms in, and Escape "
    "out.</p>\n"
    "<h2>Timeline <small>choose a thread to see its flame graph alone</small></h2>\n"
    "<div id=\"timeline\"></div><div id=\"axis\" class=\"soft\"></div>\n"
    "<button id=\"more\"></button></section>\n";

static void print_row(FILE *out, const struct spot *spot, uint64_t rounds)
{
    AUTO_FREE char *doings = hotspots_describe(spot, rounds, FEW_DOINGS);

    line_markup(out, "<tr><td>", doing_percent(spot->doings.total, rounds).text, "</td>");
    line_markup(out, spot->kind == SPOT_OWN ? "<td class=\"frames\">" : "<td class=\"soft\">",
                spot->where, "</td>");
    line_markup(out, "<td class=\"frames\">", spot->call, "</td>");
    line_markup(out, "<td>", doings, "</td></tr>\n");
}

static int compare_shares(const void *left, const void *right)
{
    const struct spot *a = *(struct spot *const *)left, *b = *(struct spot *const *)right;

    return COMPARE(a->kind == SPOT_IDLE, b->kind == SPOT_IDLE)
               ?: COMPARE(b->doings.total, a->doings.total);
}

static void print_lines(FILE *out, struct hotspots *hotspots, uint64_t rounds)
{
    size_t rows = 0;

    VEC_SORT(&hotspots->spots, compare_shares);
    fputs("<section id=\"lines\"><table><tr><th>Time</th><th>Your line, or the program</th>"
          "<th>Call</th><th>State</th></tr>\n",
          out);
    VEC_EACH (spot, &hotspots->spots) {
        if (rows == MOST_ROWS || (*spot)->kind == SPOT_IDLE)
            break;
        if (rows++ == FEW_ROWS)
            fputs("</table><details><summary>More</summary><table>\n", out);
        print_row(out, *spot, rounds);
    }
    fprintf(out, "</table>%s</section>\n", rows > FEW_ROWS ? "</details>" : "");
}

struct lists {
    struct frame_list frames;
    struct numbering stacks;
    struct labels calls;
    size_t tallies; /* so far */
};

static void print_track(FILE *out, struct lists *lists, const struct hotspots *hotspots,
                        const struct track *track)
{
    AUTO_FREE char *name = describe_track(track);

    line_json(out, "{\"name\":", name, "");
    line_json(out, ",\"process\":", track->thread.process, ",\"tallies\":[");
    VEC_EACH (tally, &track->tallies) {
        const struct posture *posture = &tally->posture;
        const struct spot *spot = hotspots->of_tallies.items[lists->tallies++];

        fprintf(out, "%s[%zu,%zu,%u,%" PRIu64 ",%u]", tally == track->tallies.items ? "" : ",",
                numbering_get(&lists->stacks, posture->stack),
                labels_add(&lists->calls, spot->call), doing_of(posture->activity, posture->wait),
                tally->count, spot->kind);
    }
    fputs("],\"spells\":[", out);
    VEC_EACH (spell, &track->spells)
        fprintf(out, "%s[%" PRId64 ",%" PRId64 ",%u]", spell == track->spells.items ? "" : ",",
                spell->begin / MICROSECOND, spell->end / MICROSECOND,
                doing_of(spell->activity, spell->wait));
    fputs("]}", out);
}

static void print_stacks(FILE *out, struct lists *lists)
{
    VEC_EACH (seen, &lists->stacks.seen) {
        const struct stack *stack = *seen;

        fputs(seen == lists->stacks.seen.items ? "[" : ",[", out);
        for (size_t i = stack ? stack->count : 0; i-- > 0;)
            fprintf(out, "%zu%s", frame_list_add(&lists->frames, &stack->frames[i]), i ? "," : "");
        fputc(']', out);
    }
}

static void print_frames(FILE *out, const struct frame_list *list)
{
    VEC_EACH (frame, &list->frames) {
        const struct place place = { .function = frame->name,
                                     .line = frame->line,
                                     .file = frame->line ? (char *)frame->file : NULL };
        AUTO_FREE char *label = place_describe(&place);

        line_json(out, frame == list->frames.items ? "[" : ",[", label,
                  frame->is_own ? ",1]" : ",0]");
    }
}

static void print_data(FILE *out, const struct profile *profile, const struct hotspots *hotspots)
{
    struct lists lists = { 0 };

    fprintf(out,
            "<script id=\"data\" type=\"application/json\">{\"rounds\":%" PRIu64
            ",\"length\":%" PRId64 ",\"states\":[",
            profile->rounds, profile->length / MICROSECOND);
    for (enum doing doing = DOING_RUNS; doing < DOINGS; doing++)
        fprintf(out, "%s[\"%s\",\"%s\"]", doing ? "," : "", doing_phrase(doing),
                doing_family(doing));
    fputs("],\n\"threads\":[", out);
    VEC_EACH (track, &profile->tracks) {
        fputs(track == profile->tracks.items ? "" : ",\n", out);
        print_track(out, &lists, hotspots, track);
    }
    fputs("],\n\"stacks\":[", out);
    print_stacks(out, &lists);
    fputs("],\n\"frames\":[", out);
    print_frames(out, &lists.frames);
    fputs("],\n\"calls\":[", out);
    VEC_EACH (call, &lists.calls.names)
        line_json(out, call == lists.calls.names.items ? "" : ",", *call, "");
    fputs("]}</script>\n", out);
    frame_list_clear(&lists.frames);
    numbering_clear(&lists.stacks);
    labels_clear(&lists.calls);
}

void profile_page_print(FILE *out, const struct profile *profile)
{
    AUTO(hotspots_clear) struct hotspots hotspots = hotspots_find(profile);

    print_lines(out, &hotspots, profile->rounds);
    fputs(controls, out);
    print_data(out, profile, &hotspots);
    fprintf(out, "<script>\n%s</script>\n", script);
}
