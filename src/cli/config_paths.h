/* The site's files, in the directory that was given to configure. */
#pragma once

extern const char config_path_of_policy[], config_path_of_hooks[], config_path_of_rules[];
