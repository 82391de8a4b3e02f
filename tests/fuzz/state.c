/* Any bytes as what an earlier sweep remembered of a job. */
#include <err.h>
#include <stdint.h>
#include <unistd.h>

#include "base/text.h"
#include "sweep/due.h"

#define PATH "dossier.json"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct job job = { .extent = JOB_PROCESS };
    struct sweep_state state = { 0 };
    FILE *file = fopen(PATH, "we");

    if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0 ||
        !job_set_root(&job, getpid()))
        err(EXIT_FAILURE, PATH);
    text_init();

    struct watch *watch =
        watch_new(&job, &(struct watch_settings){ .interval = DURATION_MAX, .patience = SECOND });
    if (state_load(PATH, &state, watch)) {
        due_for_examination(&state, watch, SECOND);
        watch_look(watch, LOOK_COUNTERS);
        due_for_examination(&state, watch, SECOND);
    }
    state_clear(&state);
    watch_free(watch);
    return 0;
}
