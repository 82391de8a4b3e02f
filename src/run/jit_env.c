#include "run/jit_env.h"

#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "os/subprocess.h"
#include "run/v8log.h"

#define PROBE_LIMIT (5 * SECOND)

/*
 * Node will not start with an option that is newer than it. And in most versions a map brings a
 * log with it, which goes to standard output if the working directory cannot be written. Only an
 * argument can send that elsewhere. So options are first tested, in such a directory.
 */
#define NODE_OPTIONS "--perf-basic-prof-only-functions --interpreted-frames-native-stack"
#define NODE_ARGUMENTS                                                                             \
    "--perf-basic-prof --interpreted-frames-native-stack --no-logfile-per-isolate"

/* Newer versions want a regular file, and take "+" for a temporary one that has no name. */
static const char *const node_arguments[] = { NODE_ARGUMENTS " --logfile=/dev/null",
                                              NODE_ARGUMENTS " --logfile=+" };

/* It succeeds if Node prints nothing, and its map names a function that was only interpreted. */
static const char node_probe[] =
    "exec </dev/null 2>/dev/null\n"
    "node=$(command -v \"$HANGDOG_NODE\") || exit\n"
    "case $node in /*) ;; *) node=$PWD/$node; esac\n"
    "cd /proc && output=$(\"$node\" $HANGDOG_ARGUMENTS -e '\n"
    "    const map = `/tmp/perf-${process.pid}.map`;\n"
    "    (function hangdog() {})();\n"
    "    process.exitCode = fs.readFileSync(map).includes(`hangdog`) ? 0 : 1;\n"
    "    fs.unlinkSync(map)') && [ -z \"$output\" ]";

/* The user's own come last, so that they take precedence. */
static void add_variable(struct launch *launch, const char *name, const char *ours,
                         const char *separator)
{
    const char *theirs = getenv(name) ?: "";

    VEC_PUSH(&launch->variables,
             alloc_format("%s=%s%s%s", name, ours, *theirs ? separator : "", theirs));
}

static bool node_maps_quietly(const char *node, const char *options, const char *arguments)
{
    string_vec variables = { 0 };

    VEC_PUSH(&variables, alloc_format("HANGDOG_NODE=%s", node));
    VEC_PUSH(&variables, alloc_format("HANGDOG_ARGUMENTS=%s", arguments));
    VEC_PUSH(&variables, alloc_format("NODE_OPTIONS=%s", options));

    AUTO_FREE char *failure = subprocess_shell(node_probe, &variables, PROBE_LIMIT);
    string_vec_clear(&variables);
    return !failure;
}

static bool asks_for_log(char **argv)
{
    while (*argv && !v8log_is_asked_for(*argv))
        argv++;
    return *argv;
}

static void insert_arguments(struct launch *launch, const char *arguments)
{
    AUTO_FREE char *ours = alloc_string(arguments);

    VEC_PUSH(&launch->words, alloc_string(launch->argv[0]));
    for (char *rest = ours; rest;)
        VEC_PUSH(&launch->words, alloc_string(strsep(&rest, " ")));
    for (char **word = launch->argv + 1; *word; word++)
        VEC_PUSH(&launch->words, alloc_string(*word));
    VEC_PUSH(&launch->words, NULL);
    launch->argv = launch->words.items;
}

static void prepare_node(struct launch *launch)
{
    const char *command = launch->argv[0];
    bool is_node = text_matches(text_basename(command), "node|nodejs");

    if (node_maps_quietly(is_node ? command : "node", NODE_OPTIONS, "")) {
        add_variable(launch, "NODE_OPTIONS", NODE_OPTIONS, " ");
        return;
    }
    if (!is_node || asks_for_log(launch->argv))
        return;
    ARRAY_EACH (arguments, node_arguments) {
        if (node_maps_quietly(command, "", *arguments)) {
            insert_arguments(launch, *arguments);
            return;
        }
    }
}

void jit_prepare(struct launch *launch)
{
    add_variable(launch, "MONO_ENV_OPTIONS", "--jitmap", " ");
    add_variable(launch, "MONO_DEBUG", "disable_omit_fp", ",");
    add_variable(launch, "JAVA_TOOL_OPTIONS",
                 "-XX:+IgnoreUnrecognizedVMOptions -XX:+PreserveFramePointer", " ");
    prepare_node(launch);
}
