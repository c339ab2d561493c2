"""Lifted models to ground tables and state graphs."""
