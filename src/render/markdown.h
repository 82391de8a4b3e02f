/* Reports for a tracker or a CI's summary, in GitHub's flavour of Markdown. */
#pragma once

#include <stdio.h>

#include "render/digest.h"

void markdown_print(FILE *out, const struct digest *digest);
