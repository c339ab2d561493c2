import networkx
import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from plansight.api.reports.graphs import spread_out


def stress(graph, points):
    """At the scale that suits the points best."""
    shares = pdist(points) / squareform(networkx.floyd_warshall_numpy(graph))
    return np.mean((shares * shares.sum() / (shares @ shares) - 1) ** 2)


@pytest.mark.parametrize(
    "graph",
    [
        networkx.path_graph(2),
        networkx.path_graph(50),
        networkx.star_graph(30),
        networkx.complete_graph(6),
        networkx.balanced_tree(3, 3),
        networkx.connected_watts_strogatz_graph(80, 4, 0.1, seed=0),
    ],
)
def test_nodes_are_placed_as_well_as_networkx_places_them(graph):
    points = spread_out(len(graph), np.array(graph.edges))
    assert stress(graph, points) < 1.1 * stress(graph, list(networkx.kamada_kawai_layout(graph).values())) + 1e-4
    assert pdist(points).min() > 0.1
    assert points[:, 0].std() >= points[:, 1].std()


def test_one_node_alone():
    assert spread_out(1, np.empty((0, 2), int)).tolist() == [[0, 0]]
