/* Any bytes as `show` reads them, through every rendering. */
#include <stdint.h>

#include "base/alloc.h"
#include "base/text.h"
#include "format/input.h"
#include "render/overview.h"
#include "render/profile_text.h"
#include "render/redact.h"
#include "render/render.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FCLOSE FILE *file = fmemopen((void *)data, size, "r");
    AUTO_FCLOSE FILE *out = fopen("/dev/null", "we");
    AUTO(input_clear) struct input input = { file, .document = &report_document };
    AUTO(labels_clear) struct labels hosts = { 0 };
    AUTO(digest_clear) struct digest digest;
    struct report report;

    text_init();
    digest_init(&digest);
    for (enum input_result result; file && (result = input_next(&input, &report)) != INPUT_END;) {
        if (result != INPUT_REPORT)
            continue;
        render_view(out, &report, FORMAT_TEXT, text_view_in_full);
        digest_add(&digest, &report);
        redact_report(&report, &hosts);
        render_report(out, &report, FORMAT_JSON);
        report_clear(&report);
    }
    digest_conclude(&digest);
    overview_print(out, &digest, true);
    profile_text_print(out, &digest, false);
    profile_text_print(out, &digest, true);
    render_digest(out, &digest, FORMAT_SPEEDSCOPE);
    render_digest(out, &digest, FORMAT_HTML);
    render_digest(out, &digest, FORMAT_MARKDOWN);
    render_digest(out, &digest, FORMAT_FOLDED);
    return 0;
}
