"""Tracks, and where their walkers are heading: how far each strays from the way to each place, and their habits."""
