"""Walking: maps, the paths that a rational walker takes, and how well a track follows them."""
