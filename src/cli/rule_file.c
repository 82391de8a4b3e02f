#include "cli/rule_file.h"

#include <ctype.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "cli/value.h"
#include "model/signals.h"
#include "model/snapshot.h"

#define BLANKS " \t"

static const struct names switch_names = NAMES("yes", "no");
static const struct names main_names = NAMES("yes", "no", "joined");
static const struct names check_names = NAMES("children", "parent", "callback");

/* The keys whose values are not patterns. */
static const struct names *const choices[RULE_KEYS] = {
    [KEY_PROXY] = &proxy_kind_names,  [KEY_MAIN] = &main_names,
    [KEY_WAIT] = &wait_kind_names,    [KEY_TIMED] = &switch_names,
    [KEY_CHECKS] = &check_names,      [KEY_DISREGARD] = &disregard_names,
    [KEY_WAITS_FOR] = &awaited_names, [KEY_WAY_OUT] = &opening_names,
    [KEY_ALONE] = &switch_names,
};

static bool takes_one(enum rule_key key)
{
    return choices[key] == &switch_names || key == KEY_CHECKS || key == KEY_VERSIONS ||
           key >= KEY_WAITS_FOR;
}

/* It makes the word lower case. */
static int find_in_any_case(const struct names *names, char *word)
{
    for (char *at = word; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return names_find(names, word);
}

/* Each function here that returns a string returns NULL or a fault, which the caller owns. */

static char *read_versions(struct rule *rule, const char *text)
{
    const char *last = strstr(text, " to ");

    last = last ? last + strlen(" to ") : text;
    rule->first = release_parse(text);
    rule->last = release_parse(last);
    if (text[strspn(text, "0123456789. to")] || !isdigit((unsigned char)*text) ||
        !isdigit((unsigned char)*last) || release_compare(rule->first, rule->last) > 0)
        return alloc_string("expected a range such as 1.2 to 1.6");
    return NULL;
}

static char *read_word(struct rule *rule, enum rule_key key, char *word)
{
    int number = 0;

    if (choices[key])
        number = find_in_any_case(choices[key], word);
    if (number < 0) {
        AUTO_FREE char *list = value_list_names(choices[key], ~0U);
        return alloc_format("expected %s", list);
    }
    if (key == KEY_DISREGARD)
        rule->note.disregards |= 1U << number;
    if (key == KEY_WAITS_FOR)
        rule->note.awaits = (enum awaited)number;
    if (key == KEY_WAY_OUT)
        rule->note.opens = (enum opening)number;
    if (key == KEY_VERSIONS)
        return read_versions(rule, word);
    if (key == KEY_IF && (!text_matches(word, "?*=?*") || strpbrk(word, BLANKS)))
        return alloc_string("expected VARIABLE=VALUE, with no blanks");
    if (key == KEY_INPUT && !text_matches(word, "[!{]*: *{?*}*"))
        return alloc_string("expected LABEL: {VARIABLE}");
    if (key != KEY_SIGNALS)
        return NULL;

    char *fault = value_read(VALUE_SIGNAL, word, 0, &number);
    rule->note.signals |= fault ? 0 : SIGNAL_BIT(number);
    return fault;
}

static char *add_word(struct rule *rule, enum rule_key key, char *word)
{
    char **value = &rule->keys[key];

    word = text_trim(word);
    if (!*word)
        return NULL;
    if (*value && takes_one(key))
        return alloc_format("%s takes one value", rule_key_names.items[key]);

    AUTO_FREE char *fault = read_word(rule, key, word);
    if (fault)
        return alloc_format("%s '%s': %s", rule_key_names.items[key], word, fault);
    alloc_replace(value, alloc_format("%s%s%s", *value ?: "", *value ? "|" : "", word));
    return NULL;
}

/* C++ names and sockets' have blanks, so only commas part patterns. A sentence is taken whole. */
static char *add_entry(struct rule *rule, const struct config_entry *entry)
{
    AUTO(string_vec_clear) string_vec words = { 0 };
    int key = find_in_any_case(&rule_key_names, entry->name);
    char *fault = NULL;

    if (key < 0)
        return alloc_format("there is no key '%s'", entry->name);
    if (key >= KEY_WHY) {
        VEC_PUSH(&words, alloc_string(entry->value));
    } else {
        AUTO_FREE char *value = alloc_string(entry->value);

        *(strstr(value, " #") ?: strchr(value, '\0')) = '\0';
        if (!config_file_split(value, choices[key] || key == KEY_SIGNALS ? ",|" BLANKS : ",|",
                               &words))
            return alloc_string("a quote is not closed");
    }
    VEC_EACH (word, &words)
        fault = fault ?: add_word(rule, (enum rule_key)key, *word);
    return fault || rule->keys[key] ? fault : alloc_format("%s has no value", entry->name);
}

/* Keys before the first section hold for each one that does not give them itself. */
static void take_defaults(struct rule *rule, const struct rule *defaults)
{
    for (enum rule_key key = 0; key < RULE_KEYS; key++) {
        AUTO_FREE char *words = rule->keys[key] ? NULL : alloc_string_or_null(defaults->keys[key]);

        for (char *rest = words, *word; (word = strsep(&rest, key >= KEY_WHY ? "" : "|"));)
            free(add_word(rule, key, word));
    }
}

/* A rule that fitted every thread would get any job that sleeps ended, unless it only spares. */
static bool has_condition(const struct rule *rule)
{
    static const enum rule_key keys[] = { KEY_RUNTIME,  KEY_PROGRAM, KEY_LIBRARY,    KEY_PROXY,
                                          KEY_THREAD,   KEY_FILE,    KEY_STARTED_IN, KEY_ONLY_IN,
                                          KEY_FUNCTION, KEY_MODULE };

    ARRAY_EACH (key, keys) {
        if (rule->keys[*key])
            return true;
    }
    return !rule->note.disregards && !rule->note.signals && rule->note.opens != OPENS_TIMEOUT &&
           (!rule->note.awaits || rule->note.awaits == AWAITS_NOTHING);
}

static const char *find_fault(const struct rule *rule)
{
    char *const *keys = rule->keys;

    bool makes_note =
        keys[KEY_DISREGARD] || keys[KEY_SIGNALS] || keys[KEY_WAITS_FOR] || keys[KEY_WAY_OUT];

    if (!makes_note && !keys[KEY_INPUT])
        return "this rule says nothing; give it disregard, signals, waits-for or way-out";
    if (keys[KEY_INPUT] && (makes_note || keys[KEY_IF] || keys[KEY_UNLESS] || keys[KEY_WITH]))
        return "a rule with input says nothing else, and has no if, unless or with";
    if (!has_condition(rule))
        return "this rule fits any thread; give it a function, file, thread, program or library";
    if (!keys[KEY_VERSION] != !keys[KEY_VERSIONS])
        return "version and versions go together";
    if (!keys[KEY_FUNCTION] && !keys[KEY_FILE] &&
        (keys[KEY_CALLEE] || keys[KEY_THROUGH] || keys[KEY_UNDER]))
        return "callee, through and under need a function or a file";
    return keys[KEY_WHY] && !keys[KEY_WAY_OUT] ? "why needs a way-out" : NULL;
}

char *rule_file_name(const char *path)
{
    const char *name = text_basename(path);

    return alloc_format("%.*s",
                        (int)((strstr(name, RULE_FILE_SUFFIX) ?: strchr(name, '\0')) - name), name);
}

/* Returns the entry after the section's last. */
static const struct config_entry *read_section(struct config_file *file,
                                               const struct config_entry *entry, struct rule *rule)
{
    for (; entry < file->entries.items + file->entries.count && entry->name; entry++) {
        AUTO_FREE char *fault = add_entry(rule, entry);

        if (fault)
            config_file_fault(file, entry->line, "%s", fault);
    }
    return entry;
}

void rule_file_read(struct config_file *file, rule_vec *rules)
{
    AUTO_FREE char *name = rule_file_name(file->path);
    AUTO(rule_clear) struct rule defaults = { 0 };
    size_t before = rules->count;

    if (file->entries.count == 0)
        return;
    for (const struct config_entry *entry = read_section(file, file->entries.items, &defaults);
         entry < file->entries.items + file->entries.count;) {
        const struct config_entry *heading = entry;
        struct rule *rule = alloc_zeroed(1, sizeof *rule);
        size_t faults = file->faults.count;

        VEC_PUSH(rules, rule);
        rule->name = alloc_format("%s: %s", name, heading->section);
        entry = read_section(file, heading + 1, rule);
        take_defaults(rule, &defaults);
        if (file->faults.count == faults && find_fault(rule))
            config_file_fault(file, heading->line, "%s", find_fault(rule));
    }
    if (rules->count == before)
        config_file_fault(file, file->entries.items->line, "a rule starts with a [NAME]");
    while (file->faults.count > 0 && rules->count > before)
        rule_free(rules->items[--rules->count]);
}
