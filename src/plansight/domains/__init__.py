"""The built-in domains; pictures of any domain, datasets of them, and training on those."""
