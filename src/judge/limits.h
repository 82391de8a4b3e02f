/* What a finding is worth, given how much of the job was seen and what the job is for. */
#pragma once

#include "model/report.h"

/* Lowers or drops findings, and brings the verdict into line. */
void limits_weigh(struct judgement *judgement, const struct snapshot *snapshot);
