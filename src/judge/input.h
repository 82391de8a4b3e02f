/* Which test, cell, sample or file a finding is about. */
#pragma once

#include "model/judgement.h"
#include "model/snapshot.h"

/* Replaces each finding's `inputs`: at most four lines of "label: text", the most telling first. */
void input_name(struct judgement *judgement, const struct snapshot *snapshot);
