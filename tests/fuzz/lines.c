/* Any bytes as a duration, as a file of /proc, a worker's message, a site's file, a ledger, and
 * what nvidia-smi prints. */
#include <stdint.h>

#include "act/template.h"
#include "base/alloc.h"
#include "base/text.h"
#include "cli/hook_settings.h"
#include "cli/policy_file.h"
#include "cli/rule_file.h"
#include "device/vendor.h"
#include "os/proc.h"
#include "render/waste_view.h"
#include "sample/maps.h"
#include "sample/thread.h"
#include "worker/wire.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_message(const uint8_t *data, size_t size)
{
    struct wire wire = {
        .reading = true, .data = (uint8_t *)data, .size = size, .catalog = catalog_new()
    };
    struct process process = { 0 };
    struct thread thread = { 0 };

    wire_value(&wire, &thread_type, &thread, FROM_WORKER);
    wire_value(&wire, &job_overrides_type, &(struct job_overrides){ 0 }, FROM_WORKER);
    wire_value(&wire, &process_type, &process, FROM_WORKER);
    type_release(&thread_type, &thread);
    process_clear(&process);
    wire.data = NULL;
    wire_clear(&wire);
    catalog_free(wire.catalog);
}

static void read_site_files(const uint8_t *data, size_t size)
{
    AUTO(config_file_clear) struct config_file file = { .path = "fuzz" };
    AUTO(string_vec_clear) string_vec words = { 0 };
    AUTO(site_policy_clear) struct site_policy site;
    AUTO(rule_vec_clear) rule_vec rules = { 0 };

    config_file_parse(&file, (const char *)data, size);
    policy_file_apply(&file, &(struct options){ 0 }, &site);
    if (file.faults.count && site_policy_acts(&site))
        abort();
    hook_settings_find(&file, "TIME_LIMIT", &words);
    rule_file_read(&file, &rules);
}

static void fill_template(const char *template)
{
    AUTO(template_values_clear) struct template_values values = { 0 };
    AUTO(string_vec_clear) string_vec lines = { 0 };
    AUTO_FREE char *fault = template_check(template);

    if (fault)
        return;
    for (size_t field = 0; field < TEMPLATE_FIELDS; field++) {
        while (values.of[field].count < (field + 1) % 3)
            VEC_PUSH(&values.of[field], alloc_string("{user}"));
    }
    template_fill_body(template, &values, &lines);
    free(template_fill_subject(template, &values));
}

static void read_ledger(const uint8_t *data, size_t size)
{
    AUTO_FCLOSE FILE *in = alloc_checked(fmemopen((void *)data, size, "r"));
    AUTO_FCLOSE FILE *out = alloc_checked(fopen("/dev/null", "we"));
    AUTO(waste_clear) struct waste waste = { 0 };
    static const enum format formats[] = { FORMAT_TEXT, FORMAT_JSON, FORMAT_CSV, FORMAT_HTML };

    waste_read(&waste, in, NULL);
    waste_conclude(&waste);
    if (waste.total.core_seconds < 0 || waste.total.jobs > waste.entries)
        abort();
    ARRAY_EACH (format, formats)
        waste_print(out, &waste, WASTE_KEYS, *format);
}

/* Each command prints what comes before the next '$'. */
static char *print_next(void *rest, const char *arguments)
{
    (void)arguments;
    return alloc_string_or_null(strsep(rest, "$"));
}

static void read_devices(const char *text)
{
    AUTO_FREE struct readings *readings = alloc_zeroed(1, sizeof *readings);
    AUTO_FREE char *session = alloc_string(text);
    AUTO(snapshot_clear) struct snapshot job;

    nvidia_vendor.read(readings, print_next, &(char *){ session });
    snapshot_init(&job);
    VEC_PUSH(&job.processes, (struct process){ .pid = 7, .devices.is_open = true });
    readings_assign(readings, &job, SECOND);
    VEC_EACH (gpu, &job.processes.items->devices.list) {
        if (gpu->index < 0 || gpu->kernel_time < DEVICE_UNREAD || gpu->own_time > 100)
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = alloc_format("%.*s", (int)size, (const char *)data);
    struct proc_stat stat;
    struct maps maps;
    duration length;

    text_init();
    free(text_clean(text, TEXT_FOR_JSON));
    if (!duration_parse(text, &length) && (length < 0 || length > DURATION_MAX))
        abort();
    proc_parse_stat(text, &stat);
    proc_number(text, "SigCgt:", 16);
    thread_parse_call(text);
    read_devices(text);
    fill_template(text);
    maps_parse(&maps, text);
    maps_at(&maps, size);
    maps_clear(&maps);
    read_message(data, size);
    read_site_files(data, size);
    read_ledger(data, size);
    return 0;
}
