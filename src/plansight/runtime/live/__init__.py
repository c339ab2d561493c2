"""Live use: the filters of the other packages, fed one frame at a time and kept in constant memory."""
