"""Geometry: maps, the paths that a rational walker takes on them, and the warping of one path onto another."""
