"""Kubernetes vocabulary: objects, views of their fields, pods, selectors and what sees what."""
