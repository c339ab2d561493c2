"""Hierarchies as grammars over sentences of labels: PCFG text to the And-Or form, and that to automata."""
