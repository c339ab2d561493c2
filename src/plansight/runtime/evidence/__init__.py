"""Evidence: what was perceived, as lazy scorers of blocks of frames."""
