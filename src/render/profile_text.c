#include "render/profile_text.h"

#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/text.h"
#include "render/hotspots.h"
#include "render/line.h"
#include "render/overview.h"

/* With the headings, these fill one screen. */
#define ROWS 17
#define FEW_WARNINGS 3 /* each takes the room of two rows */
#define FEW_ROWS 3     /* that a later part keeps, however long the earlier are */
#define FEW_DOINGS 2   /* that a row keeps, however wide it is */

#define WIDEST_WHERE 32
#define WIDEST_CALL 24
#define LEAST_SHARE 200 /* one part in so many of the time */

static const char *const headings[SPOT_KINDS] = {
    [SPOT_OWN] = "Your lines",
    [SPOT_UNREAD] = "Stack not read",
    [SPOT_OUTSIDE] = "Outside your code",
    [SPOT_IDLE] = "Idle outside your code",
};

struct layout {
    const struct profile *profile;
    bool is_verbose;
    size_t count[SPOT_KINDS], shown[SPOT_KINDS];
    uint64_t left_out[SPOT_KINDS]; /* samples */
    size_t warnings;               /* that are shown */
    size_t where_width, call_width;
};

char *profile_text_extent(const struct profile *profile)
{
    size_t threads = profile->tracks.count;

    return alloc_format("%ju sample%s of %zu thread%s%s%s", (uintmax_t)profile->rounds,
                        profile->rounds == 1 ? "" : "s", threads, threads == 1 ? "" : "s",
                        profile->length ? " in " : "",
                        profile->length ? duration_format(profile->length).text : "");
}

static size_t measure(const char *bytes)
{
    AUTO_FREE char *clean = text_clean(bytes, TEXT_FOR_TERMINAL);

    return mbstowcs(NULL, clean, 0);
}

static size_t widen(size_t width, const char *bytes, size_t most)
{
    size_t needed = measure(bytes);

    return MAX(width, MIN(needed, most));
}

/* Pads it to the width. One that is longer loses its end, unless all is to be shown. */
static char *fit(const char *bytes, size_t width, bool is_whole)
{
    AUTO_FREE char *clean = text_clean(bytes, TEXT_FOR_TERMINAL);
    size_t length = mbstowcs(NULL, clean, 0), size = 0;

    if (length <= width || is_whole)
        return alloc_format("%s%*s", clean, (int)(width - MIN(length, width)), "");
    for (size_t kept = 0; kept < width - strlen("..."); kept++)
        size += (size_t)MAX(mblen(clean + size, MB_CUR_MAX), 1);
    return alloc_format("%.*s...", (int)size, clean);
}

static void share_out_rows(struct layout *layout, const struct hotspots *hotspots)
{
    size_t wanted[SPOT_KINDS] = { 0 }, room = ROWS - 2 * layout->warnings;

    VEC_EACH (spot, &hotspots->spots) {
        enum spot_kind kind = (*spot)->kind;

        layout->count[kind]++;
        wanted[kind] += (*spot)->doings.total * LEAST_SHARE >= layout->profile->rounds ||
                        (wanted[kind] == 0 && kind <= SPOT_UNREAD);
    }
    if (layout->is_verbose) {
        memcpy(layout->shown, layout->count, sizeof layout->shown);
        return;
    }
    room -= layout->shown[SPOT_UNREAD] = MIN(wanted[SPOT_UNREAD], FEW_ROWS);
    if (wanted[SPOT_OWN] > 0)
        wanted[SPOT_OUTSIDE] = MIN(wanted[SPOT_OUTSIDE], 2 * (size_t)FEW_ROWS);
    layout->shown[SPOT_OWN] = MIN(wanted[SPOT_OWN], room - MIN(wanted[SPOT_OUTSIDE], FEW_ROWS));
    layout->shown[SPOT_OUTSIDE] = MIN(wanted[SPOT_OUTSIDE], room - layout->shown[SPOT_OWN]);
}

static struct layout lay_out(const struct digest *digest, const struct hotspots *hotspots,
                             bool is_verbose)
{
    struct layout layout = { &digest->profile, is_verbose,
                             .warnings = MIN(digest->warnings.names.count,
                                             is_verbose ? SIZE_MAX : FEW_WARNINGS) };
    size_t seen[SPOT_KINDS] = { 0 };

    share_out_rows(&layout, hotspots);
    VEC_EACH (item, &hotspots->spots) {
        const struct spot *spot = *item;

        if (seen[spot->kind]++ >= layout.shown[spot->kind]) {
            layout.left_out[spot->kind] += spot->doings.total;
            continue;
        }
        layout.where_width = widen(layout.where_width, spot->where, WIDEST_WHERE);
        if (spot->kind != SPOT_UNREAD)
            layout.call_width = widen(layout.call_width, spot->call, WIDEST_CALL);
    }
    return layout;
}

static void print_spot(FILE *out, const struct layout *layout, const struct spot *spot)
{
    uint64_t rounds = layout->profile->rounds;
    AUTO_FREE char *where = fit(spot->where, layout->where_width, layout->is_verbose);
    AUTO_FREE char *call =
        fit(spot->call, layout->call_width, layout->is_verbose || spot->kind == SPOT_UNREAD);
    AUTO_FREE char *lead =
        alloc_format("%6s  %s  %s  ", doing_percent(spot->doings.total, rounds).text, where, call);
    AUTO_FREE char *doings = NULL;
    size_t most = DOINGS;

    do
        alloc_replace(&doings, hotspots_describe(spot, rounds, most));
    while (!layout->is_verbose && --most >= FEW_DOINGS &&
           measure(lead) + strlen(doings) > LINE_WIDTH);
    line_print(out, "%s%s", lead, doings);
}

static void print_left_out(FILE *out, const struct layout *layout)
{
    static const char *const words[SPOT_KINDS] = {
        [SPOT_OWN] = "on other lines of yours",
        [SPOT_UNREAD] = "unread",
        [SPOT_OUTSIDE] = "outside your code",
        [SPOT_IDLE] = "in idle threads",
    };
    const char *separator = "Left out: ";

    for (enum spot_kind kind = SPOT_OWN; kind < SPOT_KINDS; kind++) {
        if (layout->left_out[kind] == 0)
            continue;
        fprintf(out, "%s%s %s", separator,
                doing_percent(layout->left_out[kind], layout->profile->rounds).text, words[kind]);
        separator = ", ";
    }
    if (*separator == ',')
        fputs(".\n", out);
    fputs("--verbose shows every line, thread and stack, and --format html a flame graph.\n", out);
}

static struct doings add_up(const struct track *track)
{
    struct doings doings = { 0 };

    VEC_EACH (tally, &track->tallies)
        doings_add(&doings, tally);
    return doings;
}

static bool are_alike(const struct track *a, const struct track *b)
{
    const struct doings first = add_up(a), second = add_up(b);

    return a->thread.name == b->thread.name && memcmp(&first, &second, sizeof first) == 0;
}

static void print_threads(FILE *out, const struct profile *profile)
{
    const struct track *tracks = profile->tracks.items;

    line_stress(out, TONE_STRONG, "Threads:");
    for (size_t first = 0, end = 0; first < profile->tracks.count; first = end) {
        AUTO(labels_clear) struct labels tids = { 0 };
        const struct doings doings = add_up(&tracks[first]);

        for (; end < profile->tracks.count && are_alike(&tracks[first], &tracks[end]); end++) {
            AUTO_FREE char *tid = alloc_format("%d", tracks[end].thread.tid);
            labels_add(&tids, tracks[end].thread.tid ? tid : "(many)");
        }

        AUTO_FREE char *who = labels_fold(&tids, LABELS_AS_JOBS);
        AUTO_FREE char *words = doings_describe(&doings, profile->rounds, DOINGS);
        line_print(out, "%6s  \"%s\" %s: %s", doing_percent(doings.total, profile->rounds).text,
                   tracks[first].thread.name, who, words);
    }
}

void profile_text_print(FILE *out, const struct digest *digest, bool is_verbose)
{
    const struct profile *profile = &digest->profile;
    AUTO(hotspots_clear) struct hotspots hotspots = hotspots_find(profile);
    AUTO_FREE char *extent = profile_text_extent(profile);
    const struct layout layout = lay_out(digest, &hotspots, is_verbose);
    size_t seen[SPOT_KINDS] = { 0 };

    line_stress(out, TONE_STRONG, "Share of time, from %s%s", extent,
                profile->tracks.count > 1 ? " (100% is one thread all the time)" : "");
    VEC_EACH (item, &hotspots.spots) {
        enum spot_kind kind = (*item)->kind;

        if (seen[kind]++ >= layout.shown[kind])
            continue;
        if (seen[kind] == 1)
            line_stress(out, TONE_STRONG, "%s:", headings[kind]);
        print_spot(out, &layout, *item);
    }
    if (is_verbose) {
        print_threads(out, profile);
        overview_print_stacks(out, digest);
    } else {
        print_left_out(out, &layout);
    }
    for (size_t i = 0; i < layout.warnings; i++)
        line_wrap(out, "warning: ", "%s", digest->warnings.names.items[i]);
    if (layout.warnings < digest->warnings.names.count)
        fputs("--verbose shows more warnings.\n", out);
}
