"""The `ref` family."""

LOAD_FOR: dict[str, tuple[str, ...]] = {}
