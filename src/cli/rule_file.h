/* The rules of one file. docs/rules.md describes it. */
#pragma once

#include "cli/config_file.h"
#include "rules/rule.h"

#define RULE_FILE_SUFFIX ".rules"

/* Adds its rules or, if it has a mistake, adds that to its faults and no rule. */
void rule_file_read(struct config_file *file, rule_vec *rules);

/* What its rules' names start with. The caller owns it. */
char *rule_file_name(const char *path);
