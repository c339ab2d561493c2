"""A theory of mind: what lies where, what the actor believes of that, and what it therefore does."""
