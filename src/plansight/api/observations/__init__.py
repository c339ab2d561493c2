"""Observations as users give them, to tables or logs of actions. Every verb that takes some comes through here."""
