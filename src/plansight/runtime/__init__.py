"""Tables and evidence to answers."""
