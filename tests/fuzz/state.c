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
    struct dossier dossier = { 0 };
    FILE *file = fopen(PATH, "we");

    if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0 ||
        !job_set_root(&job, getpid()))
        err(EXIT_FAILURE, PATH);
    text_init();

    struct watch *watch =
        watch_new(&job, &(struct watch_settings){ .interval = DURATION_MAX, .patience = SECOND });
    if (dossier_load(PATH, &dossier, watch)) {
        due_for_examination(&dossier, watch, SECOND);
        watch_look(watch, LOOK_COUNTERS);
        due_for_examination(&dossier, watch, SECOND);
    }
    dossier_clear(&dossier);
    watch_free(watch);
    return 0;
}
