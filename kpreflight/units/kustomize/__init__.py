"""Kustomize builds."""
