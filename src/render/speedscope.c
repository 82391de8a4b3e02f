#include "render/speedscope.h"

#include "base/alloc.h"
#include "render/describe.h"
#include "render/doing.h"
#include "render/frame_list.h"
#include "render/line.h"

/* The viewer knows its format by this name. It asks nothing of that address. */
#define SCHEMA "https://www.speedscope.app/file-format-schema.json"

#define NO_STACK DOINGS

/* The first frames are the states, so that each can be a stack's leaf. */
static void list_states(struct frame_list *list)
{
    for (enum doing doing = DOING_RUNS; doing < DOINGS; doing++)
        frame_list_add_mark(list, doing_phrase(doing));
    frame_list_add_mark(list, "no stack");
}

static void print_stack(FILE *out, struct frame_list *list, const struct posture *posture)
{
    const struct stack *stack = posture->stack;
    enum doing doing = doing_of(posture->activity, posture->wait);
    bool has_frames = stack && stack->count > 0;

    for (size_t i = has_frames ? stack->count : 0; i-- > 0;)
        fprintf(out, "%zu%s", frame_list_add(list, &stack->frames[i]), i ? "," : "");
    if (!has_frames)
        fprintf(out, "%d", NO_STACK);
    if (doing != DOING_RUNS)
        fprintf(out, ",%u", doing);
}

static void print_track(FILE *out, struct frame_list *list, const struct track *track,
                        duration interval)
{
    AUTO_FREE char *name = describe_track(track);
    double weight = interval ? duration_seconds(interval) : 1;

    line_json(out, "{\"type\":\"sampled\",\"name\":", name, ",\"samples\":[");
    VEC_EACH (tally, &track->tallies) {
        fputs(tally == track->tallies.items ? "[" : ",[", out);
        print_stack(out, list, &tally->posture);
        fputc(']', out);
    }
    fputs("],\"weights\":[", out);
    VEC_EACH (tally, &track->tallies)
        fprintf(out, "%s%.12g", tally == track->tallies.items ? "" : ",",
                weight * (double)tally->count);
    fprintf(out, "],\"unit\":\"%s\",\"startValue\":0,\"endValue\":%.12g}",
            interval ? "seconds" : "none", weight * (double)track->count);
}

static size_t find_busiest(const struct profile *profile)
{
    size_t busiest = 0;
    uint64_t most = 0;

    VEC_EACH (track, &profile->tracks) {
        struct doings doings = { 0 };

        VEC_EACH (tally, &track->tallies)
            doings_add(&doings, tally);
        if (doings.counts[DOING_RUNS] > most) {
            most = doings.counts[DOING_RUNS];
            busiest = (size_t)(track - profile->tracks.items);
        }
    }
    return busiest;
}

void speedscope_print(FILE *out, const struct digest *digest)
{
    const struct profile *profile = &digest->profile;
    AUTO(frame_list_clear) struct frame_list list = { 0 };
    AUTO_FREE char *command = describe_command(&digest->command);

    list_states(&list);
    line_json(out,
              "{\"$schema\":\"" SCHEMA "\",\"exporter\":\"hangdog@" PACKAGE_VERSION "\",\"name\":",
              *command ? command : "hangdog", ",");
    fprintf(out, "\"activeProfileIndex\":%zu,\"profiles\":[", find_busiest(profile));
    VEC_EACH (track, &profile->tracks) {
        fputs(track == profile->tracks.items ? "" : ",", out);
        print_track(out, &list, track, profile->interval);
    }
    fputs("],\"shared\":{\"frames\":[", out);
    VEC_EACH (frame, &list.frames) {
        line_json(out, frame == list.frames.items ? "{\"name\":" : ",{\"name\":", frame->name, "");
        if (frame->file)
            line_json(out, ",\"file\":", frame->file, "");
        if (frame->line)
            fprintf(out, ",\"line\":%u", frame->line);
        fputc('}', out);
    }
    fputs("]}}\n", out);
}
