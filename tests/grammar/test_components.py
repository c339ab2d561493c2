import networkx

from plansight.grammar.components import components


def test_components_are_networkxs_and_follow_what_they_need():
    for seed in range(200):
        graph = networkx.gnp_random_graph(12, seed % 10 / 30, seed, directed=True)
        found = components(graph.adj)
        assert sorted(map(sorted, found)) == sorted(map(sorted, networkx.strongly_connected_components(graph)))
        places = {node: place for place, members in enumerate(found) for node in members}
        assert all(places[source] >= places[target] for source, target in graph.edges)
