#include "render/doing.h"

#include "base/text.h"

/* One part in so many of the whole. */
#define NEGLIGIBLE 200
#define NOTABLE 10

/* NULL: as a finding words that wait. */
static const struct words {
    const char *family, *phrase, *name;
} words[DOINGS] = {
    [DOING_RUNS] = { "runs", "runs", "runs" },
    [DOING_QUEUED] = { "queued", "waits for a CPU", "queued" },
    [DOING_STOPPED] = { "other", "is stopped", "stopped" },
    [DOING_UNREAD] = { "other", "could not be read", "unread" },
    [WAIT_FUTEX] = { .phrase = "waits for another thread" },
    [WAIT_CHILD] = { .family = "peer" },
    [WAIT_MPI] = { .family = "peer" },
    [WAIT_COLLECTIVE] = { .family = "peer" },
    [WAIT_DEVICE] = { .family = "peer" },
    [WAIT_PIPE_READ] = { "io", .phrase = "waits to read a pipe" },
    [WAIT_PIPE_WRITE] = { "io", .phrase = "waits to write to a pipe" },
    [WAIT_FILE_LOCK] = { .family = "io" },
    [WAIT_SOCKET] = { .family = "io" },
    [WAIT_POLL] = { "io", .phrase = "waits for input or output" },
    [WAIT_TTY] = { .family = "io" },
    [WAIT_FILESYSTEM] = { "io", .phrase = "waits for a file system" },
    [WAIT_SLEEP] = { .family = "sleep" },
    [WAIT_SIGNAL] = { .family = "sleep" },
    [WAIT_OTHER] = { .family = "other" },
};

enum doing doing_of(enum activity activity, enum wait_kind wait)
{
    static const enum doing plain[] = {
        [ACTIVITY_UNREAD] = DOING_UNREAD,   [ACTIVITY_RUNS] = DOING_RUNS,
        [ACTIVITY_QUEUED] = DOING_QUEUED,   [ACTIVITY_WAITS] = (enum doing)WAIT_OTHER,
        [ACTIVITY_STOPPED] = DOING_STOPPED,
    };

    return wait != WAIT_NONE && activity != ACTIVITY_STOPPED ? (enum doing)wait : plain[activity];
}

const char *doing_name(enum doing doing)
{
    return words[doing].name ?: wait_kind_names.items[doing];
}

const char *doing_phrase(enum doing doing)
{
    return words[doing].phrase ?: wait_phrase((enum wait_kind)doing);
}

const char *doing_family(enum doing doing)
{
    return words[doing].family ?: "thread";
}

void doings_add(struct doings *doings, const struct tally *tally)
{
    doings->counts[doing_of(tally->posture.activity, tally->posture.wait)] += tally->count;
    doings->total += tally->count;
}

char *doings_describe(const struct doings *doings, uint64_t whole, size_t most)
{
    struct doings left = *doings;
    struct text text;

    text_begin(&text);
    for (size_t i = 0; i < most && left.total > (i ? doings->total / NEGLIGIBLE : 0); i++) {
        enum doing best = DOING_RUNS;

        for (enum doing doing = DOING_RUNS; doing < DOINGS; doing++)
            best = left.counts[doing] > left.counts[best] ? doing : best;
        left.total -= left.counts[best];
        fprintf(text.out, "%s%s", i ? ", " : "", doing_phrase(best));
        if (i > 0 || left.total > doings->total / NEGLIGIBLE)
            fprintf(text.out, " %s", doing_percent(left.counts[best], whole).text);
        left.counts[best] = 0;
    }
    if (left.total > doings->total / NOTABLE)
        fputs(", ...", text.out);
    return text_end(&text);
}

struct percent_text doing_percent(uint64_t count, uint64_t whole)
{
    double percent = 100.0 * (double)count / (double)(whole ?: 1);
    struct percent_text result = { "<0.1%" };

    if (percent >= 0.05 || count == 0)
        snprintf(result.text, sizeof result.text, "%.*f%%", percent < 0.95, percent);
    return result;
}
