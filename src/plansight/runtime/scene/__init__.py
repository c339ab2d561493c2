"""A scene: its map and places, what supports or contains what, and how likely that is to be true or believed."""
