"""Plans: validating them, writing them for other tools, and recognising and sampling those of a hierarchy."""
