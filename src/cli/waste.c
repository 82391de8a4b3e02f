/* hangdog waste: total the core-hours that hung jobs held. */
#include "act/ledgers.h"
#include "base/alloc.h"
#include "base/diag.h"
#include "cli/command.h"
#include "cli/policy_file.h"
#include "render/waste_view.h"

enum waste_status {
    COUNTED_ALL,
    COUNTED_SOME,
    COUNTED_NONE,
};

static void read_sites_ledgers(struct waste *waste, struct options options)
{
    policy_file_load(&options);

    AUTO(labels_clear) struct labels paths = site_policy_list_ledgers(&options.site);
    VEC_EACH (path, &paths.names)
        ledgers_read(waste, *path, LEDGER_OF_SITE);
    if (paths.names.count == 0) {
        diag_say("no ledger is set in %s; see hangdog-policy(5), or name one", options.config);
        waste->faults++;
    }
    site_policy_clear(&options.site);
}

static int run(const struct options *options)
{
    AUTO(waste_clear)
    struct waste waste = { .since = options->filter.since, .until = options->filter.until };

    privilege_forget_environment();
    if (waste.until && waste.since > waste.until) {
        diag_say("--since is later than --until");
        return COUNTED_NONE;
    }
    if (!*options->operands)
        read_sites_ledgers(&waste, *options);
    for (char **path = options->operands; *path; path++)
        ledgers_read(&waste, *path, LEDGER_NAMED);
    if (waste.faults && waste.entries == 0)
        return COUNTED_NONE;

    waste_conclude(&waste);
    waste_print(stdout, &waste, options->given[OPTION_BY] ? options->by : WASTE_KEYS,
                options->format);
    return waste.faults ? COUNTED_SOME : COUNTED_ALL;
}

static const struct option_use uses[] = {
    { .id = OPTION_BY },
    { OPTION_SINCE, .help = "count only from this date, or from this long ago" },
    { .id = OPTION_UP_TO },
    { OPTION_FORMAT, .preset = "text" },
    { OPTION_CONFIG, POLICY_FILE_USUAL, "with no LEDGER, read those that this policy names" },
    { 0 },
};

const struct command waste_command = {
    .name = "waste",
    .operands = "[LEDGER|-]...",
    .purpose = "Total the core-hours that hung jobs held",
    .details = "A job counts once, however many ledgers have it. - is standard input.\n"
               "A ledger's rotated files, such as LEDGER.1 and LEDGER.2.gz, are read with it.\n"
               "Exit status: 0 all read, 1 some input unreadable, 2 none readable or bad usage.\n",
    .failure_status = COUNTED_NONE,
    .options = uses,
    .formats = FORMAT_BIT(FORMAT_TEXT) | FORMAT_BIT(FORMAT_JSON) | FORMAT_BIT(FORMAT_CSV) |
               FORMAT_BIT(FORMAT_HTML),
    .needs_no_operand = true,
    .checks_config = true,
    .needs = PRIVILEGE_READ,
    .run = run,
};
