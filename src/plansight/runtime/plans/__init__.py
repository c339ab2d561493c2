"""Plans: reading, checking and writing them, and recognising and sampling those of a hierarchy."""
