/* Any bytes as `judge` reads them: each snapshot is judged alone, and then all together. */
#include <stdint.h>

#include "base/alloc.h"
#include "base/text.h"
#include "format/input.h"
#include "format/snapshot.h"
#include "judge/history.h"
#include "judge/judge.h"
#include "render/ranks.h"
#include "render/render.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct policy policy = { .patience = SECOND };
    AUTO_FCLOSE FILE *file = fmemopen((void *)data, size, "r");
    AUTO_FCLOSE FILE *out = fopen("/dev/null", "we");
    AUTO(input_clear) struct input input = { file, .document = &snapshot_document };
    VEC(struct report) parts = { 0 };
    struct report report;

    text_init();
    for (enum input_result result; file && (result = input_next(&input, &report)) != INPUT_END;) {
        if (result != INPUT_REPORT)
            continue;
        history_set_states(&report.snapshot, policy.patience);
        report.judgement = judge(&report.snapshot, NULL, policy.patience);
        render_report(out, &report, FORMAT_TEXT);
        render_report(out, &report, FORMAT_SNAPSHOT);
        VEC_PUSH(&parts, report);
    }
    if (parts.count > 1) {
        AUTO(report_clear)
        struct report whole = ranks_judge_together(parts.items, parts.count, &policy);
        render_report(out, &whole, FORMAT_JSON);
    }
    VEC_EACH (part, &parts)
        report_clear(part);
    VEC_FREE(&parts);
    return 0;
}
