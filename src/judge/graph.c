#include "judge/graph.h"

#include <sys/param.h>

#include "base/alloc.h"

size_t graph_add(struct graph *graph, enum hope own_hope, enum need need)
{
    VEC_PUSH(&graph->vertices,
             (struct vertex){ .own_hope = own_hope, .need = need, .cycle = NO_VERTEX });
    return graph->vertices.count - 1;
}

void graph_link(struct graph *graph, size_t from, size_t to, enum bond bond)
{
    VEC_PUSH(&graph->vertices.items[from].edges, (struct edge){ to, bond });
}

void graph_clear(struct graph *graph)
{
    VEC_EACH (vertex, &graph->vertices)
        VEC_FREE(&vertex->edges);
    VEC_FREE(&graph->vertices);
}

/* The edges backwards, and for each vertex how many more of those it waits for must have hope. */
struct backlink {
    vertex_vec waiters;
    size_t missing;
    bool has_killer;
};

static void spread_level(struct graph *graph, struct backlink *links, enum hope level)
{
    struct vertex *vertices = graph->vertices.items;
    vertex_vec pending = { 0 };

    for (size_t i = 0; i < graph->vertices.count; i++) {
        if (vertices[i].own_hope == level || (links[i].has_killer && level == HOPE_INTERRUPTION))
            VEC_PUSH(&pending, i);
    }
    while (pending.count > 0) {
        size_t next = pending.items[--pending.count];

        if (vertices[next].hope != HOPE_NONE)
            continue;
        vertices[next].hope = level;
        VEC_EACH (waiter, &links[next].waiters) {
            if (vertices[*waiter].need == NEED_KILLER &&
                (level > HOPE_INTERRUPTION || level < HOPE_CLOCK))
                links[*waiter].has_killer |= level > HOPE_INTERRUPTION;
            else if (links[*waiter].missing > 0 && --links[*waiter].missing == 0)
                VEC_PUSH(&pending, *waiter);
        }
    }
    VEC_FREE(&pending);
}

/* Spreads each level of hope backwards along the edges, the highest first. */
static void spread_hope(struct graph *graph)
{
    struct vertex *vertices = graph->vertices.items;
    AUTO_FREE struct backlink *links = alloc_zeroed(graph->vertices.count, sizeof *links);

    for (size_t i = 0; i < graph->vertices.count; i++) {
        vertices[i].hope = HOPE_NONE;
        links[i].missing = vertices[i].need == NEED_ALL ? vertices[i].edges.count : 1;
        VEC_EACH (edge, &vertices[i].edges)
            VEC_PUSH(&links[edge->to].waiters, i);
    }
    for (enum hope level = HOPE_ALIVE; level > HOPE_NONE; level--)
        spread_level(graph, links, level);
    for (size_t i = 0; i < graph->vertices.count; i++)
        VEC_FREE(&links[i].waiters);
}

/* Tarjan's algorithm, with a stack of its own: a chain can be as long as the job has threads. */
struct search {
    struct vertex *vertices;
    struct mark {
        size_t order, lowest; /* 0: not yet met */
        size_t next_edge;
        bool open, waits_for_itself;
    } * marks;
    size_t met;
    vertex_vec path, open;
};

static void enter(struct search *search, size_t vertex)
{
    search->met++;
    search->marks[vertex] =
        (struct mark){ .order = search->met, .lowest = search->met, .open = true };
    VEC_PUSH(&search->path, vertex);
    VEC_PUSH(&search->open, vertex);
}

static void close_component(struct search *search, size_t root)
{
    bool is_cycle =
        search->open.items[search->open.count - 1] != root || search->marks[root].waits_for_itself;

    for (size_t member = NO_VERTEX; member != root;) {
        member = search->open.items[--search->open.count];
        search->marks[member].open = false;
        search->vertices[member].cycle = is_cycle ? root : NO_VERTEX;
    }
}

static void advance(struct search *search)
{
    size_t vertex = search->path.items[search->path.count - 1];
    struct mark *mark = &search->marks[vertex];

    if (mark->next_edge == search->vertices[vertex].edges.count) {
        search->path.count--;
        if (mark->lowest == mark->order)
            close_component(search, vertex);
        return;
    }

    /* An edge is looked at again on the way back from the vertex that it led to. */
    const struct edge *edge = &search->vertices[vertex].edges.items[mark->next_edge];
    const struct mark *other = &search->marks[edge->to];
    if (edge->bond == BOND_OWNED && !other->order) {
        enter(search, edge->to);
        return;
    }
    if (edge->bond == BOND_OWNED && other->open) {
        mark->lowest = MIN(mark->lowest, other->lowest);
        mark->waits_for_itself |= edge->to == vertex;
    }
    mark->next_edge++;
}

static void find_cycles(struct graph *graph)
{
    AUTO_FREE struct mark *marks = alloc_zeroed(graph->vertices.count, sizeof *marks);
    struct search search = { .vertices = graph->vertices.items, .marks = marks };

    for (size_t i = 0; i < graph->vertices.count; i++) {
        if (!marks[i].order)
            enter(&search, i);
        while (search.path.count > 0)
            advance(&search);
    }
    VEC_FREE(&search.path);
    VEC_FREE(&search.open);
}

void graph_solve(struct graph *graph)
{
    spread_hope(graph);
    find_cycles(graph);
}

typedef bool edge_test(const struct vertex *from, const struct vertex *to);

static vertex_vec walk(const struct graph *graph, size_t start, enum bond loosest,
                       edge_test *follows)
{
    const struct vertex *vertices = graph->vertices.items;
    AUTO_FREE bool *seen = alloc_zeroed(graph->vertices.count, sizeof *seen);
    vertex_vec order = { 0 };

    seen[start] = true;
    VEC_PUSH(&order, start);
    for (size_t i = 0; i < order.count; i++) {
        const struct vertex *vertex = &vertices[order.items[i]];

        VEC_EACH (edge, &vertex->edges) {
            if (seen[edge->to] || edge->bond > loosest || !follows(vertex, &vertices[edge->to]))
                continue;
            seen[edge->to] = true;
            VEC_PUSH(&order, edge->to);
        }
    }
    return order;
}

static bool has_no_more_hope(const struct vertex *from, const struct vertex *to)
{
    return to->hope <= from->hope;
}

vertex_vec graph_walk(const struct graph *graph, size_t start, enum bond loosest)
{
    return walk(graph, start, loosest, has_no_more_hope);
}

static bool is_hopeful(const struct vertex *from, const struct vertex *to)
{
    return to->hope >= MIN(MAX(from->hope, HOPE_CLOCK), HOPE_INTERRUPTION);
}

size_t graph_find_source(const struct graph *graph, size_t start)
{
    vertex_vec order = walk(graph, start, BOND_KILL, is_hopeful);
    size_t source = NO_VERTEX;

    for (size_t i = 0; i < order.count && source == NO_VERTEX; i++) {
        const struct vertex *vertex = &graph->vertices.items[order.items[i]];

        if (vertex->own_hope >= MIN(MAX(vertex->hope, HOPE_CLOCK), HOPE_INTERRUPTION))
            source = order.items[i];
    }
    VEC_FREE(&order);
    return source;
}

bool vertex_vec_has(const vertex_vec *vertices, size_t vertex)
{
    VEC_EACH (member, vertices) {
        if (*member == vertex)
            return true;
    }
    return false;
}
