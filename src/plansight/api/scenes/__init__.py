"""Recognition in a scene, and `track`, which makes tracks and scenes of depth frames."""
