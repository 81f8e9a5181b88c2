"""Configuration files and options."""
