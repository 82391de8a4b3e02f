/* Structs from JSON, by their tables. Fields that only a later release knows are passed over. */
#pragma once

#include "format/field.h"
#include "model/report.h"
#include "model/type.h"

/* A kind of JSON object that hangdog writes of a report. */
struct document {
    const char *name;
    enum carrier carrier;
    int format;                   /* the one that is written, and the latest that can be read */
    const char *writers;          /* the options that write it */
    const char *reader;           /* the command that takes it */
    void (*upgrade)(cJSON *json); /* from an earlier format */

    /* For what no single row can tell. */
    void (*check)(const struct field *processes, const struct snapshot *snapshot);
};
extern const struct document report_document;

/*
 * Fills `report`, which must be empty, from one JSON object. Returns NULL, or what is wrong, which
 * the caller owns. Either way the caller clears the report. A syntax error moves `line` on by
 * the lines that come before it.
 */
char *decode(const struct document *document, const char *text, size_t size, struct report *report,
             size_t *line);

/* Fills those rows of any struct that the carrier has. */
void decode_object(const struct field *json, const struct type *type, void *record,
                   enum carrier carrier, struct catalog *catalog);
