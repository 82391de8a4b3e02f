/* A report as JSON, in the format of hangdog-report(5), and the parts that a snapshot shares. */
#pragma once

#include <cJSON.h>

#include "format/numbering.h"
#include "model/report.h"

/* One line of valid UTF-8, with no newline. The caller owns it. */
char *encode_report(const struct report *report);

/* What a snapshot has beyond a report. `holders` takes the place of a report's ids. */
struct encode_additions {
    void (*process)(cJSON *json, const struct process *process);
    void (*thread)(cJSON *json, const struct thread *thread);
    void (*wait)(cJSON *json, const struct wait *wait);
    void (*holders)(cJSON *json, const holder_vec *holders, struct numbering *sets);
};

/* An object with the format, the `type` unless NULL, and where, when and of what the look was. */
cJSON *encode_begin(int format, const char *type, const struct snapshot *snapshot);

/* Adds the processes and the warnings, and frees `json`. The result is as encode_report()'s. */
char *encode_finish(cJSON *json, const struct snapshot *snapshot,
                    const struct encode_additions *additions);

/* `key` must be static. A string may have any bytes, and NULL is left out. */
void encode_string(cJSON *object, const char *key, const char *bytes);
cJSON *encode_array(cJSON *object, const char *key);
void encode_places(cJSON *object, const char *key, const place_vec *places); /* if there are any */
