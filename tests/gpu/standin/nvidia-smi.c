/* nvidia-smi, with the formats and figures of an H100 under driver 580. The file `mode` in the
 * state's folder may hold these words:
 *   old       a GPU from before Hopper, which has no GPM metrics
 *   stranger  a process outside the job trains on GPU 0
 *   unseen    the same, from another PID namespace, so that it is not listed
 *   sick      no query ever ends
 *   two       there is a second GPU
 * If that folder has a file `queries`, each call adds its arguments to it. */
#include <dirent.h>
#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "state.h"

enum {
    MAX_USERS = 64,
    SAMPLE_MS = 200,
    CELL = 64
};
enum figure {
    GPU,
    MEMORY,
    WATTS,
    SMS,
    INTEGER,
    TENSOR,
    DRAM,
    FP64,
    FP32,
    FP16,
    FIGURES
};

static const int figures[LOADS][FIGURES] = {
    [LOAD_IDLE] = { 0, 0, 125 },
    [LOAD_NCCL] = { 100, 0, 121, 1 },
    [LOAD_TINY] = { 98, 0, 128, 1 },
    [LOAD_POLLING] = { 100, 0, 152, 100, 10 },
    [LOAD_REGISTERS] = { 100, 0, 287, 100, 2, 0, 0, 0, 94 },
    [LOAD_TRAINING] = { 100, 10, 614, 96, 6, 0, 8, 0, 76 },
    [LOAD_TENSORS] = { 100, 51, 600, 99, 15, 93, 38 },
};

static const struct {
    const char *number, *name;
    enum figure figure;
} metrics[] = {
    { "2", "smutil", SMS }, { "4", "intutil", INTEGER }, { "5", "mmaact", TENSOR },
    { "10", "dram", DRAM }, { "11", "fp64", FP64 },      { "12", "fp32", FP32 },
    { "13", "fp16", FP16 },
};

struct user {
    int pid, gpu; /* no pid if it is unseen */
    enum load load;
    char name[32];
};

static struct user users[MAX_USERS];
static int user_count, gpu_count;
static char mode[256];
static char **arguments;

static bool plays(const char *word)
{
    return strstr(mode, word);
}

static bool has_word(const char *list, const char *word)
{
    for (const char *at = list; (at = strstr(at, word)); at++)
        if ((at == list || at[-1] == ',') && strchr(",", at[strlen(word)]))
            return true;
    return false;
}

static const char *option(const char *name, const char *otherwise)
{
    size_t length = strlen(name);
    for (char **word = arguments; *word; word++)
        if (strncmp(*word, name, length) == 0 && strchr("=", (*word)[length]))
            return (*word)[length] ? *word + length + 1 : word[1] ? word[1] : otherwise;
    return otherwise;
}

static const char *uuid(int gpu)
{
    static char text[CELL];
    snprintf(text, sizeof(text), "GPU-00000000-0000-0000-0000-%012d", gpu);
    return text;
}

static bool is_selected(int gpu)
{
    const char *list = option("-i", option("--id", NULL));
    return !list || has_word(list, uuid(gpu)) || has_word(list, gpu ? "1" : "0");
}

static bool read_file(const char *path, void *content, size_t size)
{
    FILE *file = fopen(path, "r");
    if (!file)
        return false;
    size_t length = fread(content, 1, size, file);
    fclose(file);
    return length > 0;
}

/* False if the process has exited. */
static bool read_user(const char *file_name, struct user *user)
{
    struct state state = { 0 };
    char path[CELL], status[CELL] = "", letter;
    user->pid = (int)strtol(file_name + strlen(STATE_PREFIX), NULL, 10);
    snprintf(path, sizeof(path), "/proc/%d/stat", user->pid);
    if (!read_file(file_name, &state, sizeof(state)) ||
        !read_file(path, status, sizeof(status) - 1) ||
        sscanf(status, "%*s (%15[^)]) %c", user->name, &letter) != 2 || letter == 'Z')
        return false;
    user->gpu = state.gpu;
    user->load = state.until_ms > now_ms() - SAMPLE_MS ? state.load : LOAD_IDLE;
    return true;
}

static void read_users(void)
{
    user_count = 0;
    if (plays("stranger") || plays("unseen"))
        users[user_count++] = (struct user){ plays("unseen") ? 0 : 1, 0, LOAD_TRAINING, "python3" };
    DIR *folder = opendir(".");
    if (!folder)
        err(1, STATE_FOLDER);
    for (const struct dirent *entry; user_count < MAX_USERS && (entry = readdir(folder));)
        if (strncmp(entry->d_name, STATE_PREFIX, strlen(STATE_PREFIX)) == 0)
            user_count += read_user(entry->d_name, &users[user_count]);
    closedir(folder);
}

static int busy_users(int gpu)
{
    int count = 0;
    for (int i = 0; i < user_count; i++)
        count += users[i].gpu == gpu && users[i].load != LOAD_IDLE;
    return count;
}

/* The processes that have a kernel take turns. */
static int reading(int gpu, enum figure figure)
{
    int sum = 0, count = busy_users(gpu);
    for (int i = 0; i < user_count; i++)
        if (users[i].gpu == gpu && users[i].load != LOAD_IDLE)
            sum += figures[users[i].load][figure];
    return count ? sum / count : figures[LOAD_IDLE][figure];
}

struct field {
    const char *name, *title, *unit;
    char value[CELL];
};

static struct field text_field(const char *name, const char *value)
{
    struct field field = { name, name, NULL, "" };
    snprintf(field.value, CELL, "%s", value);
    return field;
}

static struct field number_field(const char *name, const char *unit, double value)
{
    struct field field = { name, name, unit, "" };
    snprintf(field.value, CELL, "%.*f", unit && *unit == 'W' ? 2 : 0, value);
    return field;
}

static struct field find_field(const char *name, int gpu, const struct user *user)
{
    struct field of_gpu[] = {
        number_field("index", NULL, gpu),
        text_field("uuid", uuid(gpu)),
        text_field("pci.bus_id", gpu ? "00000000:00:07.0" : "00000000:00:06.0"),
        text_field("name", plays("old") ? "NVIDIA A100-SXM4-80GB" : "NVIDIA H100 80GB HBM3"),
        text_field("driver_version", "580.178.04"),
        number_field("utilization.gpu", "%", reading(gpu, GPU)),
        number_field("utilization.memory", "%", reading(gpu, MEMORY)),
        number_field("power.draw", "W", reading(gpu, WATTS) + 0.25),
        number_field("power.limit", "W", 700),
        text_field("mig.mode.current", "Disabled"),
        { 0 },
    };
    struct field of_user[] = {
        text_field("gpu_uuid", uuid(gpu)),
        number_field("pid", NULL, user ? user->pid : 0),
        { "used_memory", "used_gpu_memory", "MiB", "520" },
        { 0 },
    };
    for (const struct field *field = user ? of_user : of_gpu; field->name; field++)
        if (strcmp(field->name, name) == 0)
            return *field;
    printf("Field \"%s\" is not a valid field to query.\n\n", name);
    exit(2);
}

enum row {
    ROW_TITLES,
    ROW_UNITS,
    ROW_VALUES
};

static void print_fields(const char *names, enum row row, int gpu, const struct user *user)
{
    bool has_units = !has_word(option("--format", ""), "nounits");
    char list[1024], *rest = list;
    snprintf(list, sizeof(list), "%s", names);
    while (rest) {
        struct field field = find_field(strsep(&rest, ","), gpu, user);
        fputs(row == ROW_TITLES ? field.title : field.value, stdout);
        if (field.unit && (row == ROW_TITLES || has_units))
            printf(row == ROW_TITLES ? " [%s]" : " %s", field.unit);
        fputs(rest ? ", " : "\n", stdout);
    }
}

static void query(const char *of_gpus, const char *of_users)
{
    if (!has_word(option("--format", ""), "noheader"))
        print_fields(of_gpus ? of_gpus : of_users, ROW_TITLES, 0, of_gpus ? NULL : users);
    for (int gpu = 0; of_gpus && gpu < gpu_count; gpu++)
        if (is_selected(gpu))
            print_fields(of_gpus, ROW_VALUES, gpu, NULL);
    for (int i = 0; !of_gpus && i < user_count; i++)
        if (users[i].pid && is_selected(users[i].gpu))
            print_fields(of_users, ROW_VALUES, users[i].gpu, &users[i]);
}

static const char *number(char text[CELL], bool is_known, int value)
{
    snprintf(text, CELL, is_known ? "%d" : "-", value);
    return text;
}

/* An idle process has zeros on an idle GPU, and dashes beside a busy one. */
static void pmon(void)
{
    static const char format[] = "%5d %10s %5s %6s %6s      -      -      -      -    %-15s\n";
    puts("# gpu         pid   type     sm    mem    enc    dec    jpg    ofa    command \n"
         "# Idx           #    C/G      %      %      %      %      %      %    name ");
    for (int gpu = 0; gpu < gpu_count; gpu++) {
        int busy = busy_users(gpu), rows = 0;
        for (const struct user *user = users; user < users + user_count; user++) {
            if (!user->pid || user->gpu != gpu || !is_selected(gpu))
                continue;
            char pid[CELL], sm[CELL], memory[CELL];
            bool is_busy = user->load != LOAD_IDLE, is_known = is_busy || !busy;
            int turns = busy ? busy : 1;
            printf(format, gpu, number(pid, true, user->pid), "C",
                   number(sm, is_known, is_busy ? 99 / turns : 0),
                   number(memory, is_known, figures[user->load][MEMORY] / turns), user->name);
            rows++;
        }
        if (!rows && is_selected(gpu))
            printf(format, gpu, "-", "-", "-", "-", "-");
    }
}

static void dmon_cell(enum row row, int width, const char *title, const char *unit, int value)
{
    char text[CELL];
    const char *cells[] = { title, unit, number(text, value >= 0, value) };
    if (has_word(option("--format", ""), "csv"))
        printf(",%*s", width, cells[row]);
    else
        printf(" %*s", width, cells[row]);
}

static void dmon_row(enum row row, int gpu, bool has_metrics)
{
    const char *groups = option("-s", "puc");
    if (row == ROW_VALUES)
        printf("%5d", gpu);
    else
        fputs(row == ROW_TITLES ? "# gpu" : "# Idx", stdout);
    if (strchr(groups, 'p')) {
        dmon_cell(row, 6, "pwr", "W", reading(gpu, WATTS));
        dmon_cell(row, 6, "gtemp", "C", 47);
        dmon_cell(row, 6, "mtemp", "C", 45);
    }
    if (strchr(groups, 'u')) {
        dmon_cell(row, 6, "sm", "%", reading(gpu, GPU));
        dmon_cell(row, 6, "mem", "%", reading(gpu, MEMORY));
        static const char *const engines[] = { "enc", "dec", "jpg", "ofa" };
        for (int i = 0; i < 4; i++)
            dmon_cell(row, 6, engines[i], "%", 0);
    }
    if (strchr(groups, 'c')) {
        dmon_cell(row, 6, "mclk", "MHz", 2619);
        dmon_cell(row, 6, "pclk", "MHz", 1980);
    }
    for (size_t i = 0; i < sizeof(metrics) / sizeof(*metrics); i++)
        if (has_word(option("--gpm-metrics", ""), metrics[i].number))
            dmon_cell(row, 10, metrics[i].name, "GPM:%",
                      has_metrics ? reading(gpu, metrics[i].figure) : -1);
    puts(" ");
}

/* The table is as it was recorded. Its form with commas, and an older GPU's dashes, are guesses. */
static void dmon(void)
{
    const char *format = option("--format", "");
    if (!has_word(format, "noheader")) {
        dmon_row(ROW_TITLES, 0, false);
        if (!has_word(format, "nounit"))
            dmon_row(ROW_UNITS, 0, false);
    }
    long count = strtol(option("-c", "1000000"), NULL, 10);
    for (long sample = 0; sample < count; sample++) {
        if (sample > 0)
            sleep(1);
        read_users();
        for (int gpu = 0; gpu < gpu_count; gpu++)
            if (is_selected(gpu))
                dmon_row(ROW_VALUES, gpu, sample >= 2 && !plays("old"));
        fflush(stdout);
    }
}

static void log_query(void)
{
    FILE *log = access("queries", W_OK) == 0 ? fopen("queries", "a") : NULL;
    if (!log)
        return;
    for (char **word = arguments; *word; word++)
        fprintf(log, "%s%c", *word, word[1] ? ' ' : '\n');
    fclose(log);
}

int main(int argc, char **argv)
{
    arguments = argv;
    if (chdir(STATE_FOLDER) != 0)
        err(1, STATE_FOLDER);
    read_file("mode", mode, sizeof(mode) - 1);
    log_query();
    while (plays("sick"))
        pause();
    gpu_count = plays("two") ? 2 : 1;
    read_users();

    const char *of_gpus = option("--query-gpu", NULL);
    const char *of_users = option("--query-compute-apps", NULL);
    if (of_gpus || of_users)
        query(of_gpus, of_users);
    else if (argc > 1 && strcmp(argv[1], "pmon") == 0)
        pmon();
    else if (argc > 1 && strcmp(argv[1], "dmon") == 0)
        dmon();
    else
        errx(2, "the stand-in knows only --query-gpu, --query-compute-apps, pmon and dmon");
    return 0;
}
