/* The names of Perl's subroutines, and the places of its statements. */
#pragma once

#include "runtime/perl/interpreter.h"

/* "Package::name", which the caller owns; NULL if that is no subroutine. */
char *perl_subroutine_name(const struct perl *perl, uint64_t subroutine);

/* The package in which it was compiled. */
uint64_t perl_subroutine_package(const struct perl *perl, uint64_t subroutine);

struct perl_scalar {
    bool is_defined;
    int64_t integer; /* 0 if it is none */
};

/* Reads a global such as "Package::name". False if it is not found. */
bool perl_read_scalar(const struct perl *perl, uint64_t main_package, const char *name,
                      struct perl_scalar *scalar);

/* The same for an array. False if it is not found. */
bool perl_array_is_empty(const struct perl *perl, uint64_t main_package, const char *name);

/* The statement's file, which the caller owns; NULL if that is no statement. */
char *perl_statement_file(const struct perl *perl, uint64_t statement);

enum perl_anchor {
    PERL_AT,     /* the operation is being run */
    PERL_BEFORE, /* it is where a call will return to */
};

/*
 * The line of an operation within a statement. That is not the statement's own if the operation is
 * in a short block, whose statements the compiler has made no more than markers.
 */
unsigned perl_line(const struct perl *perl, uint64_t statement, enum perl_anchor anchor,
                   uint64_t operation);
