"""Behaviour models: weighted transition systems, laid out for the trellis kernels."""
