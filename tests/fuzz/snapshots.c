/* Any bytes as `judge` reads them: look by look, and then with each job's nodes joined. */
#include <stdint.h>

#include "base/alloc.h"
#include "base/text.h"
#include "format/input.h"
#include "format/snapshot.h"
#include "nodes/gather.h"
#include "render/render.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_snapshots(const uint8_t *data, size_t size, struct gathering *gathering)
{
    AUTO_FCLOSE FILE *file = fmemopen((void *)data, size, "r");
    AUTO(input_clear)
    struct input input = { file, .document = &snapshot_document, .catalog = catalog_new() };
    struct report report;

    for (enum input_result result; file && (result = input_next(&input, &report)) != INPUT_END;) {
        if (result == INPUT_REPORT) {
            gather_add(&report, gathering);
            report_clear(&report);
        }
    }
    catalog_free(input.catalog);
}

static void judge_bytes(const uint8_t *data, size_t size, bool keeps_apart)
{
    const rule_vec rules = { 0 };
    AUTO(gather_clear) struct gathering gathering = { .keeps_apart = keeps_apart, .rules = &rules };
    AUTO_FCLOSE FILE *out = fopen("/dev/null", "we");

    read_snapshots(data, size, &gathering);
    clocks_compare(&gathering.clocks);
    VEC_EACH (job, &gathering.jobs) {
        gather_join(&gathering, job, INT64_MIN);
        gather_judge(job, SECOND, 0);
        render_report(out, &job->whole, FORMAT_TEXT);
        render_report(out, &job->whole, keeps_apart ? FORMAT_SNAPSHOT : FORMAT_JSON);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    text_init();
    judge_bytes(data, size, true);
    judge_bytes(data, size, false);
    return 0;
}
