#include "cli/config_paths.h"

const char config_path_of_policy[] = SYSCONFDIR "/hangdog/policy.conf";
const char config_path_of_hooks[] = SYSCONFDIR "/hangdog/hooks.conf";
const char config_path_of_rules[] = SYSCONFDIR "/hangdog/rules.d";
