"""`parse`, and learning and scoring with true labels."""
