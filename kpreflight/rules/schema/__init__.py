"""The `schema` family."""

LOAD_FOR: dict[str, tuple[str, ...]] = {}
