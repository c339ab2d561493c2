"""`Tracker`: reading a stream a frame at a time, and choosing the filters that follow it."""
