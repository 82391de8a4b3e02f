/* A wait-for graph, and what follows from it. Everything here takes time linear in its size. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/vec.h"

/* How much reason there is to think that a vertex will move. */
enum hope {
    HOPE_NONE,         /* provably none */
    HOPE_SLIGHT,       /* only if the job does something that it shows no sign of */
    HOPE_CLOCK,        /* only if something acts on the mere passing of time */
    HOPE_INTERRUPTION, /* its wait cannot end, but a signal or a kill could free it */
    HOPE_SOME,         /* something unseen could move it */
    HOPE_ALIVE,
};

/* How much an edge says about the cause of a wait. Hope flows along all alike. */
enum bond {
    BOND_OWNED,  /* the other vertex has what this one needs */
    BOND_SHARED, /* it could supply it */
    BOND_REMOTE, /* it could interrupt the wait */
    BOND_KILL,   /* it could kill or signal; no cause is sought along these */
};

enum need {
    NEED_ANY,
    NEED_ALL,
    NEED_KILLER, /* it has the best hope of its vertices, from HOPE_CLOCK to HOPE_INTERRUPTION */
};

#define NO_VERTEX ((size_t)-1)

struct edge {
    size_t to;
    enum bond bond;
};

struct vertex {
    enum hope own_hope; /* what it has without any other vertex */
    enum need need;
    VEC(struct edge) edges;

    /* Set by graph_solve(). */
    enum hope hope;
    size_t cycle; /* the same for vertices that reach each other by owned edges; else NO_VERTEX */
};

struct graph {
    VEC(struct vertex) vertices;
};

size_t graph_add(struct graph *graph, enum hope own_hope, enum need need);
void graph_link(struct graph *graph, size_t from, size_t to, enum bond bond);
void graph_clear(struct graph *graph);

/*
 * Gives each vertex the greater of its own hope and that of the best (or for NEED_ALL the worst) of
 * the vertices it waits for. A cycle gives itself none.
 */
void graph_solve(struct graph *graph);

typedef VEC(size_t) vertex_vec;

/*
 * The vertices that `start` depends on by bonds no looser than `loosest`, nearest first. Of those
 * that a NEED_ALL vertex waits for, only the most hopeless count.
 */
vertex_vec graph_walk(const struct graph *graph, size_t start, enum bond loosest);

/* The nearest vertex whose own hope gives `start` its hope of a way out; or NO_VERTEX. */
size_t graph_find_source(const struct graph *graph, size_t start);

bool vertex_vec_has(const vertex_vec *vertices, size_t vertex);
