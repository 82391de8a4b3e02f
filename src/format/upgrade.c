#include "format/upgrade.h"

#include <stdint.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "base/vec.h"
#include "model/note.h"

/* Each old key, and its new one. A dot in that leads into an object. */
static const char *const snapshot_keys[][2] = {
    { "call_status", "call.status" },
    { "moved_at_ns", "stay.since_ns" },
    { "longest_timeout_ns", "turns.timeout_ns" },
    { "has_timed_out", "turns.has_timed_out" },
    { "tasks_place", "tasks_stay.place" },
    { "tasks_moved_at_ns", "tasks_stay.since_ns" },
};
static const char *const state_keys[][2] = {
    { "wished", "own_patience_ns" },
    { "told_blind", "printed_unknown" },
    { "memos", "findings" },
    { "pulse", "shared_memory_hash" },
    { "sample.nudged", "was_stopped" },
    { "sample.last_wait.args[0]", "last_wait.arg0" },
    { "history.stirred_at", "progressed_at_ns" },
    { "history.spin_mark", "earlier_spin_mark" },
    { "history.tasks.place", "tasks_stay.place" },
    { "history.tasks.since", "tasks_stay.since_ns" },
    { "history.tasks.other", "tasks_stay.other" },
    { "history.tasks.other_since", "tasks_stay.other_since_ns" },
};

/* The state's other keys were paths in C, and had no unit. */
#define STATE_TIMES                                                                                \
    "*_at|*since|*cpu|*queued|*period|*load|*window_start|*stayed_for|*timeout|*began_after|"      \
    "patience|now|outage"
#define STATE_FLAGS "told_blind|suspended|spared|hooked|killed|may_spin|*nudged|*was_runnable"

/* It had enums by number. These are their names in the order that they had then. */
static const struct {
    const char *keys, *names[5];
} numbered[] = {
    { "verdict", { "unknown", "working", "waiting", "suspect", "hung" } },
    { "announced|printed", { NULL, "possible", "likely", "certain" } },
    { "role", { "application", "bystander", "service", "delegate", "finalizer" } },
};

static cJSON *get(const cJSON *object, const char *key)
{
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

static void put(cJSON *object, const char *path, cJSON *value)
{
    const char *dot = strchr(path, '.');

    if (dot) {
        AUTO_FREE char *outer = alloc_format("%.*s", (int)(dot - path), path);
        object = get(object, outer) ?: alloc_checked(cJSON_AddObjectToObject(object, outer));
    }
    cJSON_AddItemToObject(object, dot ? dot + 1 : path, alloc_checked(value));
}

static cJSON *take(cJSON *object, const char *key)
{
    return cJSON_DetachItemFromObjectCaseSensitive(object, key);
}

#define JSON_EACH(item, object, key)                                                               \
    for (cJSON *item = cJSON_GetArrayItem(get(object, key), 0); item; (item) = (item)->next)

/* One that is a set had the set's number as its id. */
static void upgrade_holders(cJSON *wait)
{
    JSON_EACH (holder, wait, "holders") {
        if (strcmp(cJSON_GetStringValue(get(holder, "kind")) ?: "", "set") == 0)
            put(holder, "set", take(holder, "id") ?: cJSON_CreateNumber(0));
    }
}

/* What are now notes were flags, and the waits had been corrected already. */
static void upgrade_opinions(cJSON *party)
{
    static const struct {
        const char *key, *value, *note;
    } opinions[] = {
        { "duty", "client", "\"awaits\":\"result\"" },
        { "duty", "helper", "\"disregards\":[\"blame\"]" },
        { "duty", "launcher", "\"disregards\":[\"blame\",\"bytes\"],\"awaits\":\"children\"" },
        { "unknown_version", .note = "\"why\":\"" NOTE_UNKNOWN_VERSION "\"" },
        { "relays", .note = "\"disregards\":[\"streams\"]" },
        { "only_waits", .note = "\"disregards\":[\"kills\"]" },
    };
    cJSON *notes = cJSON_IsObject(party) ? cJSON_AddArrayToObject(party, "notes") : NULL;

    ARRAY_EACH (opinion, opinions) {
        const cJSON *value = get(party, opinion->key);

        if (cJSON_IsTrue(value) || text_matches(cJSON_GetStringValue(value), opinion->value)) {
            AUTO_FREE char *note = alloc_format("{\"rule\":\"hangdog 0.2\",%s}", opinion->note);
            cJSON_AddItemToArray(notes, cJSON_Parse(note));
        }
    }
}

/* A process, a thread or a task. */
static void upgrade_party(cJSON *party)
{
    ARRAY_EACH (keys, snapshot_keys) {
        cJSON *value = take(party, (*keys)[0]);

        if (value)
            put(party, (*keys)[1], value);
    }
    upgrade_holders(get(party, "wait"));
    upgrade_opinions(party);
}

void upgrade_snapshot(cJSON *json)
{
    JSON_EACH (process, json, "processes") {
        upgrade_party(process);
        JSON_EACH (thread, process, "threads")
            upgrade_party(thread);
        JSON_EACH (task, process, "tasks")
            upgrade_party(task);
    }
}

static char *upgrade_key(const char *key)
{
    ARRAY_EACH (keys, state_keys) {
        if (strcmp((*keys)[0], key) == 0)
            return alloc_string((*keys)[1]);
    }
    return alloc_format("%s%s",
                        text_matches(key, "sample.*|history.*") ? strchr(key, '.') + 1 : key,
                        text_matches(key, STATE_TIMES) ? "_ns" : "");
}

/* Other numbers stay in hexadecimal, which the state may still have. */
// NOLINTNEXTLINE(misc-no-recursion): cJSON limits the depth
static cJSON *upgrade_value(const cJSON *value)
{
    size_t number = cJSON_IsString(value) ? strtoul(value->valuestring, NULL, 16) : SIZE_MAX;

    if (number <= true && text_matches(value->string, STATE_FLAGS))
        return cJSON_CreateBool(number != 0);
    ARRAY_EACH (list, numbered) {
        if (number < ARRAY_COUNT(list->names) && text_matches(value->string, list->keys))
            return number ? cJSON_CreateString(list->names[number] ?: "?") : cJSON_CreateNull();
    }
    if (!value->child)
        return cJSON_Duplicate(value, false);

    cJSON *upgraded = cJSON_IsArray(value) ? cJSON_CreateArray() : cJSON_CreateObject();
    for (const cJSON *member = value->child; member; member = member->next) {
        AUTO_FREE char *key = upgrade_key(member->string ?: "");
        put(alloc_checked(upgraded), key, upgrade_value(member));
    }
    return upgraded;
}

/* It was one object, with the three parts side by side. */
void upgrade_state(cJSON *json)
{
    cJSON *heading = take(json, "heading");
    cJSON *flat = alloc_checked(upgrade_value(json));

    JSON_EACH (process, flat, "processes") {
        JSON_EACH (thread, process, "threads")
            upgrade_opinions(thread);
    }
    put(json, "heading", heading ?: cJSON_CreateNull());
    put(json, "sweep", cJSON_CreateObjectReference(flat->child));
    put(json, "actions", cJSON_CreateObjectReference(flat->child));
    put(json, "look", flat);
}
