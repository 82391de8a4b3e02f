#include "format/state.h"

#include "base/alloc.h"
#include "format/encode.h"
#include "format/upgrade.h"
#include "model/fields.h"
#include "model/rows.h"

#define RECORD struct sweep_state
static const struct field_row sweep_rows[] = {
    { "rules_mark", BITS(rules_mark), IN_STATE },
    { "examined_at_ns", AMOUNT(examined.at), IN_STATE },
    { "patience_ns", AMOUNT(examined.patience), IN_STATE },
    { "own_patience_ns", AMOUNT(own_patience), IN_STATE },
    { "verdict", ENUM(examined.verdict, verdict_names), IN_STATE },
};
static const struct type sweep_type = { TABLE(sweep_rows) };
#undef RECORD

/* The job and its findings are kept as a report with no processes. */
static char *encode_heading(struct report report)
{
    report.snapshot.processes.count = report.snapshot.warnings.count = 0;
    return encode_report(&report);
}

char *state_encode(const struct sweep_state *state, const struct actions *actions,
                   const struct report *report)
{
    AUTO_FREE char *sweep = encode_state(&sweep_type, state);
    AUTO_FREE char *done = encode_state(&actions_type, actions);
    AUTO_FREE char *heading = encode_heading(*report);
    AUTO_FREE char *look = encode_state(&report_type, report);

    return alloc_format("{\"format\":%d,\"sweep\":%s,\"actions\":%s,\"heading\":%s,\"look\":%s}",
                        STATE_FORMAT, sweep, done, heading, look);
}

char *state_decode(const char *text, struct sweep_state *state, struct actions *actions,
                   struct report *report)
{
    char *fault = NULL;
    cJSON *json = cJSON_Parse(text);
    const struct field top = { .json = json, .fault = &fault };

    if (!cJSON_IsObject(json))
        fault = alloc_string("it is not a JSON object");
    else if (field_integer(field_required(&top, "format"), 1, STATE_FORMAT) == 1)
        upgrade_state(json);

    const struct field sweep = field_required(&top, "sweep");
    const struct field done = field_required(&top, "actions");
    const struct field heading = field_required(&top, "heading");
    const struct field look = field_required(&top, "look");

    decode_object(&sweep, &sweep_type, state, IN_STATE, NULL);
    decode_object(&done, &actions_type, actions, IN_STATE, NULL);
    decode_object(&heading, &report_type, report, IN_REPORT, report->snapshot.catalog);
    decode_object(&look, &report_type, report, IN_STATE, report->snapshot.catalog);
    cJSON_Delete(json);
    return fault;
}
