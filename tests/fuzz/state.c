/* Any bytes as what an earlier sweep remembered of a job. */
#include <err.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "format/state.h"
#include "judge/next_look.h"
#include "watch/look.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct watch_settings settings = { .policy.patience = SECOND, .interval = DURATION_MAX };
    AUTO_FREE char *text = strndup((const char *)data, size);
    AUTO(report_clear) struct report earlier;
    struct job job = { .extent = JOB_PROCESS };
    struct sweep_state state = { 0 };

    text_init();
    report_init(&earlier);
    if (!text || !job_set_root(&job, getpid()))
        err(EXIT_FAILURE, "cannot begin");

    struct watched *watched = watched_new(job, &settings, NULL);
    AUTO_FREE char *fault = state_decode(text, &state, &watched->responder.done, &earlier);
    if (!fault) {
        watched_resume(watched, &earlier);
        next_look_needs_waits(&state.examined, &watched->report, SECOND);
        look(watched, DEPTH_COUNTERS);
        watched_judge(watched);
        next_look_needs_waits(&state.examined, &watched->report, SECOND);
        free(state_encode(&state, &watched->responder.done, &watched->report));
    }
    watched_free(watched);
    return 0;
}
