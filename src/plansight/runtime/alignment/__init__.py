"""Alignment: the states and actions behind a sequence of evidence."""
