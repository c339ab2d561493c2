"""Text to lifted models."""
