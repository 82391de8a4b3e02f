#include "cli/policy_file.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "act/template.h"
#include "base/alloc.h"
#include "base/diag.h"
#include "base/hash.h"
#include "base/text.h"
#include "cli/patterns.h"
#include "cli/value.h"

#define DEFAULT_SECTION "default"
#define KIND_KEY "kind"
#define DEFAULT_MAX_REQUEUES 1
#define FIELD(member) offsetof(struct policy, member)

static const struct key {
    const char *name;
    enum value_type type;
    size_t field;
    enum option_id option; /* that wins over it */
} keys[] = {
    { "patience", VALUE_PERIOD, FIELD(patience), OPTION_PATIENCE },
    { "horizon", VALUE_PERIOD, FIELD(horizon), OPTION_HORIZON },
    { "warn", VALUE_LEVEL, .field = FIELD(warn) },
    { "end", VALUE_LEVEL, FIELD(kill), OPTION_KILL },
    { "grace", VALUE_DURATION, .field = FIELD(grace) },
    { "action", VALUE_ENDING, FIELD(ending), OPTION_SIGNAL },
    { "finish", VALUE_SWITCH, FIELD(finish), OPTION_FINISH },
    { "max-requeues", VALUE_COUNT, .field = FIELD(max_requeues) },
    { "max-ends", VALUE_COUNT, .field = FIELD(max_ends) },
    { "dry-run", VALUE_SWITCH, FIELD(dry_run), OPTION_DRY_RUN },
    { "opt-out", VALUE_SWITCH, FIELD(heeds_overrides), OPTION_NO_OPT_OUT },
    { "mail", VALUE_SWITCH, .field = FIELD(mail) },
    { "mail-domain", VALUE_DOMAIN, .field = FIELD(mail_domain) },
    { "template", VALUE_PATH, .field = FIELD(template) },
    { "ledger", VALUE_PATH, .field = FIELD(ledger) },
};

static const struct names label_names =
    NAMES([LABEL_USER] = "user", [LABEL_QUEUE] = "queue", [LABEL_ACCOUNT] = "account",
          [LABEL_NAME] = "name", [LABEL_INTERACTIVE] = "interactive");

struct reader {
    struct config_file *file;
    const struct options *options;
    struct site_policy *site;
};

static void normalize(char *name)
{
    for (; *name; name++)
        *name = (char)(*name == '_' ? '-' : tolower((unsigned char)*name));
}

static const char *keep_string(const struct reader *reader, const char *text)
{
    return *VEC_PUSH(&reader->site->strings, alloc_string(text));
}

/* --kill stands for the default's `end`. It takes no section's protection away. */
static bool spares_more(const struct policy *written, const struct policy *policy)
{
    return strcmp(policy->section, DEFAULT_SECTION) != 0 && written->kill != policy->kill &&
           (!written->kill || written->kill > policy->kill);
}

/* These return NULL, or what is wrong, which the caller owns. */

/* Puts the file's text in place of its path. */
static char *load_template(const struct reader *reader, const char **template)
{
    AUTO(config_file_clear) struct config_file file;
    AUTO_FREE char *text = config_file_read_text(&file, *template, TRUST_FILE);
    AUTO_FREE char *fault = text ? template_check(text) : NULL;

    if (fault)
        config_file_fault(&file, 0, "%s", fault);
    if (file.faults.count)
        return alloc_format("template %s", *file.faults.items);
    *template = keep_string(reader, text);
    return NULL;
}

static char *take_setting(const struct reader *reader, const struct key *key,
                          const string_vec *words, struct policy *policy)
{
    AUTO_FREE char *value = string_vec_join(words, " ");
    struct policy written = *policy;

    if (key->type == VALUE_PATH && *value != '/')
        return alloc_format("%s '%s': expected a path that starts with /", key->name, value);

    AUTO_FREE char *fault =
        value_read(key->type, keep_string(reader, value), 0, (char *)&written + key->field);
    if (fault)
        return alloc_format("%s '%s': %s", key->name, value, fault);
    if (key->field == FIELD(template) && (fault = load_template(reader, &written.template)))
        return TAKE(fault);
    if (!reader->options->given[key->option] || spares_more(&written, policy))
        *policy = written;
    return NULL;
}

static char *take_kinds(const string_vec *words, struct policy *policy)
{
    AUTO(string_vec_clear) string_vec patterns = { 0 };
    char *fault = patterns_add(&patterns, false, words);

    policy->other_kinds = policy->other_kinds ?: ~0U;
    for (size_t i = 0; !fault && i < patterns.count; i++) {
        AUTO(string_vec_clear) string_vec known = { 0 };
        unsigned kinds = 0;

        for (enum finding_kind kind = 0; kind < FINDING_CRASH; kind++) {
            AUTO_FREE char *pattern = alloc_string(patterns.items[i]);
            AUTO_FREE char *name = alloc_string(finding_kind_names.items[kind]);

            VEC_PUSH(&known, alloc_string(name));
            normalize(pattern);
            normalize(name);
            kinds |= fnmatch(pattern, name, 0) == 0 ? KIND_BIT(kind) : 0;
        }
        policy->other_kinds &= ~kinds;

        AUTO_FREE char *list = string_vec_join(&known, ", ");
        fault = kinds ? NULL : alloc_format("kind '%s': expected %s", patterns.items[i], list);
    }
    return fault;
}

static char *take_interactive(const string_vec *words, string_vec *patterns)
{
    bool is_wanted = false;
    AUTO_FREE char *value = string_vec_join(words, " ");
    AUTO_FREE char *fault = value_read(VALUE_SWITCH, value, 0, &is_wanted);

    VEC_PUSH(patterns, alloc_string(is_wanted ? "yes" : "no"));
    return fault ? alloc_format("interactive '%s': %s", value, fault) : NULL;
}

/* Whether the key says what its section is for. */
static bool selects(const char *key)
{
    return names_find(&label_names, key) >= 0 || strcmp(key, KIND_KEY) == 0;
}

static char *take_entry(const struct reader *reader, const struct config_entry *entry,
                        struct site_section *section)
{
    AUTO(string_vec_clear) string_vec words = { 0 };
    int label = names_find(&label_names, entry->name);

    if (!config_file_split(entry->value, selects(entry->name) ? " \t,;" : " \t", &words))
        return alloc_string("a quote is not closed");
    if (words.count == 0)
        return alloc_format("%s has no value", entry->name);
    if (selects(entry->name) && strcmp(section->policy.section, DEFAULT_SECTION) == 0)
        return alloc_format("[default] is for all jobs; put %s in another section", entry->name);
    if (label == LABEL_INTERACTIVE)
        return take_interactive(&words, &section->patterns[label]);
    if (label >= 0)
        return patterns_add(&section->patterns[label], label == LABEL_NAME, &words);
    if (selects(entry->name))
        return take_kinds(&words, &section->policy);
    ARRAY_EACH (key, keys) {
        if (strcmp(key->name, entry->name) == 0)
            return take_setting(reader, key, &words, &section->policy);
    }
    return alloc_format("there is no setting '%s'", entry->name);
}

static bool has_patterns(const struct site_section *section)
{
    ARRAY_EACH (patterns, section->patterns) {
        if (patterns->count)
            return true;
    }
    return section->policy.other_kinds;
}

/* The same setting earlier in its section, or the same heading. Lists of patterns add up. */
static const struct config_entry *find_repeat(const struct config_entry *first,
                                              const struct config_entry *entry)
{
    for (const struct config_entry *other = first; other < entry; other++) {
        if (entry->name ? other->name && strcmp(other->name, entry->name) == 0
                        : !other->name && strcasecmp(other->section, entry->section) == 0)
            return entry->name && selects(entry->name) ? NULL : other;
    }
    return NULL;
}

static bool is_default(const struct config_entry *heading)
{
    return strcasecmp(heading->section, DEFAULT_SECTION) == 0;
}

static struct site_section read_section(const struct reader *reader,
                                        const struct config_entry *heading, const char *name)
{
    struct config_file *file = reader->file;
    struct site_section section = { .policy = reader->site->otherwise };
    const struct config_entry *end = file->entries.items + file->entries.count;
    const struct config_entry *repeat = find_repeat(file->entries.items, heading);

    if (repeat)
        config_file_fault(file, heading->line, "[%s] is on line %u already", name, repeat->line);
    section.policy.section = keep_string(reader, name);
    bool names_finish = false;
    for (const struct config_entry *entry = heading + 1; entry < end && entry->name; entry++) {
        AUTO_FREE char *fault = take_entry(reader, entry, &section);

        names_finish |= strcmp(entry->name, "finish") == 0;
        if (strcmp(entry->name, "end") == 0)
            section.policy.spares = !section.policy.kill && !is_default(heading);
        if (fault)
            config_file_fault(file, entry->line, "%s", fault);
        else if ((repeat = find_repeat(heading, entry)))
            config_file_fault(file, entry->line, "%s is set on line %u already", entry->name,
                              repeat->line);
    }
    section.policy.finish &= names_finish || !section.policy.spares;
    return section;
}

static void read_sections(const struct reader *reader)
{
    struct config_file *file = reader->file;
    struct site_policy *site = reader->site;

    VEC_EACH (entry, &file->entries) {
        alloc_replace(&entry->section, alloc_string(text_trim(entry->section)));
        if (entry->name)
            normalize(entry->name);
    }
    if (file->entries.count && file->entries.items->name)
        config_file_fault(file, file->entries.items->line, "expected [default] before any setting");
    VEC_EACH (entry, &file->entries) {
        if (!entry->name && is_default(entry))
            site->otherwise = read_section(reader, entry, DEFAULT_SECTION).policy;
    }
    VEC_EACH (entry, &file->entries) {
        size_t faults = file->faults.count;

        if (entry->name || is_default(entry))
            continue;
        if (!has_patterns(VEC_PUSH(&site->sections, read_section(reader, entry, entry->section))) &&
            file->faults.count == faults)
            config_file_fault(
                file, entry->line,
                "[%s] would take every job; give it a user, queue, account, name or kind",
                entry->section);
    }
}

void policy_file_apply(struct config_file *file, const struct options *options,
                       struct site_policy *site)
{
    struct policy plain = options->watch.policy;

    plain.ending = options->given[OPTION_SIGNAL] ? ENDING_SIGNAL : ENDING_CANCEL;
    plain.max_requeues = DEFAULT_MAX_REQUEUES;
    plain.heeds_overrides = !options->no_opt_out;
    *site = (struct site_policy){ .otherwise = plain };
    site->otherwise.section = file->is_absent ? NULL : DEFAULT_SECTION;
    read_sections(&(struct reader){ file, options, site });

    /* The line that is wrong may be the one that spares a job. */
    if (file->faults.count) {
        site_policy_clear(site);
        site->otherwise = plain;
        site_policy_disarm(site);
    }
}

static uint64_t make_digest(const struct config_file *file, const struct site_policy *site)
{
    AUTO_FREE char *words = policy_describe(&site->otherwise);
    uint64_t hash = hash_string(HASH_START, words);

    VEC_EACH (entry, &file->entries)
        hash = hash_string(hash_string(hash, entry->name ?: entry->section), entry->value);
    return hash;
}

void policy_file_load(struct options *options)
{
    AUTO(config_file_clear) struct config_file file;

    config_file_read(&file, options->config, TRUST_FILE);
    if (file.is_absent && !options->given[OPTION_CONFIG])
        string_vec_clear(&file.faults);
    policy_file_apply(&file, options, &options->site);
    VEC_EACH (fault, &file.faults)
        diag_say("%s; until that is mended, no job is ended", *fault);
    options->site.digest = make_digest(&file, &options->site);
    if (options->given[OPTION_DRY_RUN])
        options->site.listing =
            isatty(STDIN_FILENO) || isatty(STDERR_FILENO) ? LISTING_ALWAYS : LISTING_ONCE;
    options->watch.site = &options->site;
    options->watch.policy = options->site.otherwise;
}
