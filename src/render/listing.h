/* Threads and their stacks as text, at three lengths. */
#pragma once

#include <stdio.h>

#include "render/group.h"

/* One stack in full. */
void listing_stack(FILE *out, const struct stack *stack);

/* Each distinct stack in full, under the groups that have it. Reorders `groups`. */
void listing_full(FILE *out, group_vec *groups);

/* The first few groups, each with the few frames that say most. */
void listing_short(FILE *out, const group_vec *groups);

/* A line for each process, and under it a line for each group. */
void listing_folded(FILE *out, const group_vec *groups);
