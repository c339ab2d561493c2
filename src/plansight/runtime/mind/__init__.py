"""A theory of mind: what the actor in a scene sees and believes, and what it therefore does."""
