"""unified-planning's problems, to the lifted model. The library is slow to import, so only its users import these."""
