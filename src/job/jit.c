#include "job/jit.h"

#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "job/errand.h"

#define PROBE_LIMIT (5 * SECOND)

/* Plain --perf-basic-prof would leave a log in the working directory. */
#define NODE_MAP "--perf-basic-prof-only-functions"
#define NODE_ALL NODE_MAP " --interpreted-frames-native-stack"

/* The user's own come last, where they win. */
static void add(string_vec *variables, const char *name, const char *ours, const char *separator)
{
    const char *theirs = getenv(name) ?: "";

    VEC_PUSH(variables, alloc_format("%s=%s%s%s", name, ours, *theirs ? separator : "", theirs));
}

/* Node will not start if NODE_OPTIONS has an option that is newer than it. */
static bool node_refuses(const char *node, const char *options)
{
    string_vec variables = { 0 };

    VEC_PUSH(&variables, alloc_format("HANGDOG_NODE=%s", node));
    VEC_PUSH(&variables, alloc_format("NODE_OPTIONS=%s", options));

    AUTO_FREE char *failure = errand_shell(
        "\"$HANGDOG_NODE\" --version >/dev/null 2>&1; [ $? != 9 ]", &variables, PROBE_LIMIT);
    string_vec_clear(&variables);
    return failure;
}

void jit_add_variables(string_vec *variables, const char *command)
{
    const char *node = text_matches(text_basename(command), "node|nodejs") ? command : "node";

    add(variables, "MONO_ENV_OPTIONS", "--jitmap", " ");
    add(variables, "MONO_DEBUG", "disable_omit_fp", ",");
    add(variables, "JAVA_TOOL_OPTIONS",
        "-XX:+IgnoreUnrecognizedVMOptions -XX:+PreserveFramePointer", " ");
    if (!node_refuses(node, NODE_ALL))
        add(variables, "NODE_OPTIONS", NODE_ALL, " ");
    else if (!node_refuses(node, NODE_MAP))
        add(variables, "NODE_OPTIONS", NODE_MAP, " ");
}
