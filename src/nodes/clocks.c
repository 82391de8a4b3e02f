#include "nodes/clocks.h"

#include <fcntl.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "format/encode.h"
#include "model/fields.h"
#include "model/rows.h"
#include "os/private_dir.h"
#include "os/proc.h"

#define FILE_NAME "clocks.json"
#define USUAL_DELAY (20 * SECOND) /* up to this, it is the answer that is taken to be late */
#define MOST_JITTER MINUTE
#define FORGOTTEN_AFTER (7 * DAY)

/* What the file has. */
struct known_host {
    char *name;
    struct answer answer;
};
struct known_hosts {
    VEC(struct known_host) hosts;
};

#define RECORD struct known_host
static const struct field_row host_rows[] = {
    { "host", STRING(name), IN_STATE | REQUIRED },
    { "taken_at", AMOUNT(answer.taken_at), IN_STATE },
    { "arrived_at", AMOUNT(answer.arrived_at), IN_STATE },
    { "meant_at", AMOUNT(answer.meant_at), IN_STATE },
};
static const struct type known_host_type = { TABLE(host_rows) };
#undef RECORD

#define RECORD struct known_hosts
static const struct field_row file_rows[] = { { "hosts", VECTOR(hosts, known_host), IN_STATE } };
static const struct type file_type = { TABLE(file_rows) };
#undef RECORD

static struct clock *find_clock(struct clocks *clocks, const char *host)
{
    size_t index = labels_add(&clocks->hosts, host);

    return index < clocks->of.count ? &clocks->of.items[index]
                                    : VEC_PUSH(&clocks->of, (struct clock){ 0 });
}

static duration time_of(const struct snapshot *snapshot)
{
    return MIN(MAX(duration_from_timespec(snapshot->time), 0), SAFE_MOST);
}

void clocks_note(struct clocks *clocks, const struct snapshot *snapshot)
{
    struct answer *latest = &find_clock(clocks, snapshot->host)->latest;

    if (time_of(snapshot) > latest->taken_at)
        *latest = (struct answer){ time_of(snapshot), .arrived_at = duration_since_epoch() };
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
    struct known_hosts known = { 0 };

    decode_object(&(struct field){ json, .fault = &fault }, &file_type, &known, IN_STATE, NULL);
    VEC_EACH (host, &known.hosts) {
        if (!fault)
            find_clock(clocks, host->name)->earlier = host->answer;
    }
    type_clear(&file_type, &known);
    cJSON_Delete(json);
}

bool clocks_save(const struct clocks *clocks, const char *directory)
{
    struct known_hosts known = { 0 };
    duration now = duration_since_epoch();

    for (size_t i = 0; i < clocks->of.count; i++) {
        const struct answer *answer = &clocks->of.items[i].latest;

        if (now - answer->arrived_at < FORGOTTEN_AFTER)
            VEC_PUSH(&known.hosts, (struct known_host){ clocks->hosts.names.items[i], *answer });
    }

    AUTO_FREE char *text = encode_state(&file_type, &known);
    AUTO_FREE char *path = alloc_format("%s/" FILE_NAME, directory);
    VEC_FREE(&known.hosts);
    return private_dir_write(path, text);
}

void clocks_clear(struct clocks *clocks)
{
    labels_clear(&clocks->hosts);
    VEC_FREE(&clocks->of);
}
