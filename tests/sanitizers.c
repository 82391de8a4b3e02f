/*
 * Settings for a sanitized hangdog. They are built in because hooks clear the environment, and
 * findings go to files because a worker has no standard error.
 */
#ifndef LOG_PATH
#define LOG_PATH "stderr"
#endif

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the sanitizers' names
const char *__asan_default_options(void);
const char *__ubsan_default_options(void);

/* The job must inherit its limits unchanged. The leak checker needs ptrace, which tests deny. */
const char *__asan_default_options(void)
{
    return "disable_coredump=0:detect_leaks=0:use_sigaltstack=0:log_path=" LOG_PATH;
}

const char *__ubsan_default_options(void)
{
    return "print_stacktrace=1:log_path=" LOG_PATH;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
