/* Random graphs, solved again in the slowest and plainest way. */
#include "judge/graph.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "unit.h"

#define MAX_NODES 12
#define FAR (2 * MAX_NODES)

static void for_random_graphs(void (*check)(const struct graph *graph))
{
    for (uint64_t round = 0; round < 5000; round++) {
        AUTO(graph_clear) struct graph graph = { 0 };
        uint64_t seed = round;
        size_t count = 1 + unit_random(&seed, MAX_NODES);

        for (size_t i = 0; i < count; i++) {
            enum hope hope = unit_random(&seed, 2) ? HOPE_NONE : unit_random(&seed, HOPE_ALIVE + 1);
            graph_add(&graph, hope, unit_random(&seed, 2) ? NEED_ANY : NEED_ALL);
        }
        for (size_t left = unit_random(&seed, 3 * count); left > 0; left--) {
            size_t from = unit_random(&seed, count), to = unit_random(&seed, count);
            graph_link(&graph, from, to,
                       unit_random(&seed, 2) ? BOND_OWNED : unit_random(&seed, BOND_REMOTE + 1));
        }
        graph_solve(&graph);
        check(&graph);
    }
}

static enum hope hope_from(const struct vertex *vertex, const enum hope *hopes)
{
    enum hope best = HOPE_NONE, worst = vertex->edges.count ? HOPE_ALIVE : HOPE_NONE;

    VEC_EACH (edge, &vertex->edges) {
        best = MAX(best, hopes[edge->to]);
        worst = MIN(worst, hopes[edge->to]);
    }

    enum hope borrowed = vertex->need == NEED_ALL ? worst : best;
    return MAX(vertex->own_hope, borrowed);
}

static void check_hope(const struct graph *graph)
{
    enum hope hopes[MAX_NODES] = { HOPE_NONE };

    for (int pass = 0; pass < MAX_NODES * HOPE_ALIVE; pass++) {
        for (size_t i = 0; i < graph->vertices.count; i++)
            hopes[i] = hope_from(&graph->vertices.items[i], hopes);
    }
    for (size_t i = 0; i < graph->vertices.count; i++)
        assert_int_equal(graph->vertices.items[i].hope, hopes[i]);
}

/* The length of the shortest path of at least one edge, or FAR. */
struct distances {
    int between[MAX_NODES][MAX_NODES];
};

static struct distances measure(const struct graph *graph, enum bond loosest, bool towards_hope)
{
    const struct vertex *vertices = graph->vertices.items;
    size_t count = graph->vertices.count;
    struct distances d = { 0 };

    for (size_t a = 0; a < count; a++) {
        for (size_t b = 0; b < count; b++)
            d.between[a][b] = FAR;
        VEC_EACH (edge, &vertices[a].edges) {
            if (edge->bond <= loosest &&
                (towards_hope || vertices[edge->to].hope <= vertices[a].hope))
                d.between[a][edge->to] = 1;
        }
    }
    for (size_t via = 0; via < count; via++) {
        for (size_t pair = 0; pair < count * count; pair++) {
            size_t a = pair / count, b = pair % count;
            d.between[a][b] = MIN(d.between[a][b], d.between[a][via] + d.between[via][b]);
        }
    }
    return d;
}

static void check_cycles(const struct graph *graph)
{
    const struct vertex *vertices = graph->vertices.items;
    struct distances d = measure(graph, BOND_OWNED, true);

    for (size_t a = 0; a < graph->vertices.count; a++) {
        for (size_t b = 0; b < graph->vertices.count; b++)
            assert_int_equal(vertices[a].cycle != NO_VERTEX &&
                                 vertices[a].cycle == vertices[b].cycle,
                             d.between[a][b] < FAR && d.between[b][a] < FAR);
    }
}

static void check_walk(const struct graph *graph, size_t start, enum bond loosest)
{
    struct distances d = measure(graph, loosest, false);
    vertex_vec walk = graph_walk(graph, start, loosest);
    int visits[MAX_NODES] = { 0 }, distance = 0;

    d.between[start][start] = 0;
    VEC_EACH (vertex, &walk) {
        assert_true(d.between[start][*vertex] >= distance);
        distance = d.between[start][*vertex];
        visits[*vertex]++;
    }
    for (size_t i = 0; i < graph->vertices.count; i++)
        assert_int_equal(visits[i], d.between[start][i] < FAR);
    VEC_FREE(&walk);
}

static void check_walks(const struct graph *graph)
{
    for (enum bond bond = BOND_OWNED; bond <= BOND_REMOTE; bond++)
        check_walk(graph, 0, bond);
}

TEST(hope_is_the_least_that_fits)
{
    for_random_graphs(check_hope);
}

TEST(cycles_are_the_vertices_that_reach_each_other)
{
    for_random_graphs(check_cycles);
}

TEST(walks_meet_each_cause_once_and_the_nearest_first)
{
    for_random_graphs(check_walks);
}

TEST(a_long_ring_does_not_exhaust_the_stack)
{
    const size_t count = 300000;
    AUTO(graph_clear) struct graph graph = { 0 };

    for (size_t i = 0; i < count; i++)
        graph_link(&graph, graph_add(&graph, HOPE_NONE, NEED_ANY), (i + 1) % count, BOND_OWNED);
    graph_solve(&graph);
    VEC_EACH (vertex, &graph.vertices)
        assert_true(vertex->cycle != NO_VERTEX && vertex->cycle == graph.vertices.items->cycle);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hope_is_the_least_that_fits),
        cmocka_unit_test(cycles_are_the_vertices_that_reach_each_other),
        cmocka_unit_test(walks_meet_each_cause_once_and_the_nearest_first),
        cmocka_unit_test(a_long_ring_does_not_exhaust_the_stack),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
