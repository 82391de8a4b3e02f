#include "model/profile.h"

#include "model/fields.h"
#include "model/rows.h"

const struct names activity_names =
    NAMES([ACTIVITY_UNREAD] = "unread", [ACTIVITY_RUNS] = "runs", [ACTIVITY_QUEUED] = "queued",
          [ACTIVITY_WAITS] = "waits", [ACTIVITY_STOPPED] = "stopped");

#define BOTH (FROM_WORKER | IN_REPORT)
#define WAIT_KIND(path) INTEGER(path, TYPE_ENUM, .names = &wait_kind_names, .unknown = WAIT_OTHER)

#define THREAD_ROWS                                                                                \
    { "pid", ID(thread.pid), BOTH | ALWAYS, REDACT_KEEP },                                         \
        { "tid", ID(thread.tid), BOTH | ALWAYS, REDACT_KEEP },                                     \
        { "process", INTERNED(thread.process), BOTH, REDACT_NAME },                                \
        { "name", INTERNED(thread.name), BOTH, REDACT_NAME },                                      \
    {                                                                                              \
        "service", FLAG(thread.is_service), BOTH, REDACT_KEEP                                      \
    }

#define POSTURE_ROWS                                                                               \
    { "activity", ENUM(posture.activity, activity_names), BOTH | ALWAYS, REDACT_KEEP },            \
        { "wait", WAIT_KIND(posture.wait), BOTH, REDACT_KEEP },                                    \
        { "call", INTERNED(posture.call), BOTH, REDACT_FUNCTION },                                 \
        { "stack", SHARED(posture.stack, stack), BOTH, REDACT_KEEP },                              \
    {                                                                                              \
        "no_stack", ENUM(posture.gap, stack_gap_names), BOTH, REDACT_KEEP                          \
    }

#define COUNT(path) NUMBER(path, 0, PROFILE_MAX_COUNT)

static void fill_names(struct sampled_thread *thread)
{
    thread->process = thread->process ?: "";
    thread->name = thread->name ?: "";
}

static const char *finish_sample(void *record, enum carrier carrier)
{
    struct sample *sample = record;

    (void)carrier;
    fill_names(&sample->thread);
    return sample->begin > sample->end ? "ends before it begins" : NULL;
}

#define RECORD struct sample
static const struct field_row sample_rows[] = {
    THREAD_ROWS,
    POSTURE_ROWS,
    { "begin_ns", LENGTH(begin), FROM_WORKER },
    { "end_ns", LENGTH(end), FROM_WORKER },
    { "count", NUMBER(count, 1, UINT32_MAX), FROM_WORKER },
};
const struct type sample_type = { TABLE(sample_rows), finish_sample };
#undef RECORD

#define RECORD struct tally
static const struct field_row tally_rows[] = {
    POSTURE_ROWS,
    { "count", COUNT(count), IN_REPORT | REQUIRED, REDACT_KEEP },
};
static const struct type tally_type = { TABLE(tally_rows) };
#undef RECORD

#define RECORD struct spell
static const struct field_row spell_rows[] = {
    { "begin_ns", LENGTH(begin), IN_REPORT | ALWAYS, REDACT_KEEP },
    { "end_ns", LENGTH(end), IN_REPORT | ALWAYS, REDACT_KEEP },
    { "activity", ENUM(activity, activity_names), IN_REPORT | ALWAYS, REDACT_KEEP },
    { "wait", WAIT_KIND(wait), IN_REPORT, REDACT_KEEP },
};
static const struct type spell_type = { TABLE(spell_rows) };
#undef RECORD

static const char *finish_track(void *record, enum carrier carrier)
{
    struct track *track = record;

    (void)carrier;
    fill_names(&track->thread);
    VEC_EACH (tally, &track->tallies)
        track->count += tally->count;
    return NULL;
}

#define RECORD struct track
static const struct field_row track_rows[] = {
    THREAD_ROWS,
    { "samples", VECTOR(tallies, tally), IN_REPORT | REQUIRED, REDACT_KEEP },
    { "timeline", VECTOR(spells, spell), IN_REPORT, REDACT_KEEP },
};
static const struct type track_type = { TABLE(track_rows), finish_track };
#undef RECORD

#define RECORD struct profile
static const struct field_row profile_rows[] = {
    { "rounds", COUNT(rounds), IN_REPORT | DECIDES, REDACT_KEEP },
    { "interval_ns", LENGTH(interval), IN_REPORT | ALWAYS, REDACT_KEEP },
    { "length_ns", LENGTH(length), IN_REPORT | ALWAYS, REDACT_KEEP },
    { "threads", VECTOR(tracks, track), IN_REPORT | ALWAYS, REDACT_KEEP },
};
const struct type profile_type = { TABLE(profile_rows) };
#undef RECORD

static int compare_tracks(const void *left, const void *right)
{
    const struct sampled_thread *a = left, *b = right;

    return COMPARE(a->pid, b->pid) ?: COMPARE(a->tid, b->tid) ?: strcmp(a->process, b->process);
}

static int compare_tallies(const void *left, const void *right)
{
    const struct posture *a = left, *b = right;

    return COMPARE((uintptr_t)a->stack, (uintptr_t)b->stack) ?: COMPARE(a->activity, b->activity) ?: COMPARE(a->wait, b->wait) ?: COMPARE(a->gap, b->gap) ?: COMPARE((uintptr_t)a->call, (uintptr_t)b->call);
}

static struct track *find_track(struct profile *profile, struct sampled_thread thread)
{
    if (profile->tracks.count >= PROFILE_MAX_TRACKS &&
        !VEC_FIND(&profile->tracks, &thread, compare_tracks))
        thread = (struct sampled_thread){ .process = thread.process, .name = thread.process };

    struct track *track =
        VEC_FIND_OR_INSERT(&profile->tracks, (struct track){ .thread = thread }, compare_tracks);
    track->thread = thread;
    return track;
}

static duration round_up(duration time, duration grain)
{
    return grain ? roundup(time, grain) : time;
}

/*
 * Keeps of a spell the multiples of the grain that lie in it. Those are a sample of the sample, and
 * so have the true shares, which keeping the longest spells would not.
 */
static void add_spell(struct profile *profile, struct track *track, struct spell spell)
{
    struct spell *last = track->spells.count ? &track->spells.items[track->spells.count - 1] : NULL;

    spell.begin = MAX(round_up(spell.begin, profile->grain), last ? last->end : 0);
    spell.end = round_up(spell.end, profile->grain);
    if (spell.begin >= spell.end)
        return;
    if (last && last->end == spell.begin && last->activity == spell.activity &&
        last->wait == spell.wait) {
        last->end = spell.end;
    } else {
        VEC_PUSH(&track->spells, spell);
        profile->spells++;
    }
}

static void thin_spells(struct profile *profile)
{
    profile->grain = 2 * MAX(profile->grain ?: profile->interval, 1);
    profile->spells = 0;
    VEC_EACH (track, &profile->tracks) {
        __typeof__(track->spells) fine = track->spells;

        track->spells = (__typeof__(track->spells)){ 0 };
        VEC_EACH (spell, &fine)
            add_spell(profile, track, *spell);
        VEC_FREE(&fine);
    }
}

static void extend_timeline(struct profile *profile, struct track *track, struct spell spell)
{
    if (track->thread.tid)
        add_spell(profile, track, spell);
    while (profile->spells > PROFILE_MAX_SPELLS)
        thin_spells(profile);
}

void profile_add_spell(struct profile *profile, struct sampled_thread thread, struct spell spell)
{
    extend_timeline(profile, find_track(profile, thread), spell);
}

void profile_add(struct profile *profile, const struct sample *sample)
{
    const struct posture *posture = &sample->posture;
    struct track *track = find_track(profile, sample->thread);

    VEC_FIND_OR_INSERT(&track->tallies, (struct tally){ .posture = *posture }, compare_tallies)
        ->count += sample->count;
    track->count += sample->count;
    extend_timeline(profile, track,
                    (struct spell){ sample->begin, sample->end, posture->activity, posture->wait });
}

uint64_t profile_count_missed(const struct profile *profile)
{
    uint64_t due = profile->interval ? (uint64_t)(profile->length / profile->interval) : 0;

    return due - MIN(due, profile->rounds);
}

void profile_clear(struct profile *profile)
{
    type_clear(&profile_type, profile);
}
