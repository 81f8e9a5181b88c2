"""The order in which deployers apply objects on a first install."""
