"""Other tools, called as their users would. Each module imports only what its peer needs, for that is timed too."""
