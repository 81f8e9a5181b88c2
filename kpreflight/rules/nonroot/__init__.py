"""The `nonroot` family."""

LOAD_FOR: dict[str, tuple[str, ...]] = {}
