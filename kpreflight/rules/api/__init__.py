"""The `api` family."""

LOAD_FOR: dict[str, tuple[str, ...]] = {}
