/*
 * settings NAME [FILE]: prints the words of one of the hooks' settings, one a line. It is a program
 * of its own, so that a hook knows its time limit even when hangdog is broken.
 */
#include <stdio.h>

#include "base/alloc.h"
#include "base/diag.h"
#include "base/text.h"
#include "cli/config_paths.h"
#include "cli/hook_settings.h"

int main(int argc, char **argv)
{
    text_init();
    if (argc < 2 || argc > 3) {
        diag_say("usage: settings NAME [FILE]");
        return EXIT_FAILURE;
    }

    AUTO(config_file_clear) struct config_file file;
    AUTO(string_vec_clear) string_vec words = { 0 };
    config_file_read(&file, argv[2] ?: config_path_of_hooks, TRUST_DIRECTORY_TOO);
    if (file.is_absent)
        return EXIT_SUCCESS;

    hook_settings_find(&file, argv[1], &words);
    VEC_EACH (fault, &file.faults)
        diag_say("%s; the file is ignored", *fault);
    VEC_EACH (word, &words)
        puts(*word);
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
