#include "nodes/clocks.h"

#include <fcntl.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "format/encode.h"
#include "format/members.h"
#include "os/private_dir.h"
#include "os/proc.h"

#define FILE_NAME "clocks.json"
#define USUAL_DELAY (20 * SECOND) /* up to this, it is the answer that is taken to be late */
#define MOST_JITTER MINUTE
#define FORGOTTEN_AFTER (7 * DAY)

static const struct member answer_members[] = {
    MEMBER("taken_at", struct answer, taken_at, MEMBER_AS_HEX, .most = MEMBER_SAFE_MOST),
    MEMBER("arrived_at", struct answer, arrived_at, MEMBER_AS_HEX, .most = MEMBER_SAFE_MOST),
    MEMBER("meant_at", struct answer, meant_at, MEMBER_AS_HEX, .most = MEMBER_SAFE_MOST),
    { 0 },
};

duration clocks_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return duration_from_timespec(now);
}

static struct clock *find_clock(struct clocks *clocks, const char *host)
{
    size_t index = labels_add(&clocks->hosts, host);

    return index < clocks->of.count ? &clocks->of.items[index]
                                    : VEC_PUSH(&clocks->of, (struct clock){ 0 });
}

static duration time_of(const struct snapshot *snapshot)
{
    return MIN(MAX(duration_from_timespec(snapshot->time), 0), MEMBER_SAFE_MOST);
}

void clocks_note(struct clocks *clocks, const struct snapshot *snapshot)
{
    struct answer *latest = &find_clock(clocks, snapshot->host)->latest;

    if (time_of(snapshot) > latest->taken_at)
        *latest = (struct answer){ time_of(snapshot), .arrived_at = clocks_now() };
}

/* What is to be added to the node's times. */
static duration find_offset(const struct answer *latest, const struct answer *earlier)
{
    duration lag = latest->arrived_at - latest->taken_at;
    duration known = earlier->meant_at - earlier->taken_at;
    duration advance = latest->taken_at - earlier->taken_at;
    duration jitter = llabs(latest->arrived_at - earlier->arrived_at - advance);

    if (lag >= 0 && lag <= USUAL_DELAY)
        return 0;
    if (earlier->taken_at && advance > 0 && jitter <= MIN(advance / 2, MOST_JITTER))
        return lag;
    return MIN(known, lag); /* nothing arrives before it is taken */
}

void clocks_compare(struct clocks *clocks)
{
    VEC_EACH (clock, &clocks->of) {
        struct answer *latest = &clock->latest;

        if (latest->taken_at == 0 || latest->taken_at == clock->earlier.taken_at)
            *latest = clock->earlier;
        else
            latest->meant_at = latest->taken_at + find_offset(latest, &clock->earlier);
    }
}

void clocks_correct(struct clocks *clocks, struct snapshot *snapshot)
{
    const struct answer *latest = &find_clock(clocks, snapshot->host)->latest;

    if (time_of(snapshot))
        snapshot->time =
            duration_to_timespec(time_of(snapshot) + latest->meant_at - latest->taken_at);
}

void clocks_load(struct clocks *clocks, const char *directory)
{
    AUTO_FREE char *text = proc_slurp(AT_FDCWD, NULL, "%s/" FILE_NAME, directory);
    AUTO_FREE char *fault = NULL;
    cJSON *json = cJSON_Parse(text);
    const struct field top = { .json = json, .fault = &fault };
    const struct field hosts = field_optional(&top, "hosts");

    FIELD_EACH (item, &hosts) {
        const char *host = field_string(field_required(&item, "host"));
        struct answer answer = { 0 };

        members_read(&item, answer_members, &answer);
        if (!fault)
            find_clock(clocks, host)->earlier = answer;
    }
    cJSON_Delete(json);
}

bool clocks_save(const struct clocks *clocks, const char *directory)
{
    cJSON *json = alloc_checked(cJSON_CreateObject());
    cJSON *hosts = encode_array(json, "hosts");
    duration now = clocks_now();

    for (size_t i = 0; i < clocks->of.count; i++) {
        const struct answer *answer = &clocks->of.items[i].latest;

        if (now - answer->arrived_at < FORGOTTEN_AFTER)
            encode_string(members_append(hosts, answer_members, answer), "host",
                          clocks->hosts.names.items[i]);
    }

    AUTO_FREE char *text = alloc_checked(cJSON_PrintUnformatted(json));
    AUTO_FREE char *path = alloc_format("%s/" FILE_NAME, directory);
    cJSON_Delete(json);
    return private_dir_write(path, text);
}

void clocks_clear(struct clocks *clocks)
{
    labels_clear(&clocks->hosts);
    VEC_FREE(&clocks->of);
}
