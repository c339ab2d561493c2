"""Task hierarchies: their ground And-Or form, task networks, and the graph of states with remaining networks."""
