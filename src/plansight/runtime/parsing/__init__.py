"""Parsing: from frame-wise scores and a grammar to a sentence of labels and its segments."""
