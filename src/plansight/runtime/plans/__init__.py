"""Plans: reading, checking and writing them."""
