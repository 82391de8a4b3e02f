/* Lists of numbers, folded for people. */
#pragma once

#include <stddef.h>
#include <stdio.h>

/* Sorts `numbers`, and prints them as "0-3,7". Repeats count once. */
void ranges_print(FILE *out, int *numbers, size_t count);
