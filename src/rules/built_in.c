#include "model/signals.h"
#include "rules/rule.h"

const struct rule built_in_rules[] = {
#include "src/rules/built_in.inc"
};
const size_t built_in_rule_count = ARRAY_COUNT(built_in_rules);
