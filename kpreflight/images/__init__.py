"""Image references, and facts about images."""
