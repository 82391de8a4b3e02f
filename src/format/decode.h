/* Reports and snapshots from JSON. Fields that only a later release knows are passed over. */
#pragma once

#include "format/field.h"
#include "model/report.h"

/* A kind of JSON object that hangdog writes. */
struct document {
    const char *name;
    int format;          /* the latest that can be read */
    const char *writers; /* the options that write it */
    const char *reader;  /* the command that takes it */
    void (*read)(const struct field *json, struct report *report);
    bool keeps_bytes; /* \xNN in its strings stands for that byte */
};
extern const struct document report_document;

/*
 * Fills `report`, which must be empty, from one JSON object. Returns NULL, or what is wrong, which
 * the caller owns. Either way the caller clears the report. A syntax error moves `line` on by
 * the lines that come before it.
 */
char *decode(const struct document *document, const char *text, size_t size, struct report *report,
             size_t *line);

/* The counterparts of those in encode.h. */
struct decode_additions {
    void (*process)(const struct field *json, struct process *process);
    void (*thread)(const struct field *json, struct thread *thread);
    void (*wait)(const struct field *json, struct wait *wait);
    void (*holders)(const struct field *json, holder_vec *holders, const holder_set_vec *sets);
};

void decode_snapshot(const struct field *json, struct snapshot *snapshot,
                     const struct decode_additions *additions);
void decode_places(struct field array, place_vec *places);

/* Adds the set that has this index. */
void decode_add_set(holder_vec *holders, struct field index, const holder_set_vec *sets);
