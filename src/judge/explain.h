/* How a verdict was reached, for --explain. */
#pragma once

#include "model/report.h"

/* Lines, with their indentation, for a report whose snapshot has been judged. The caller owns them.
 */
string_vec explain_report(const struct report *report);
