"""The `args` family."""

LOAD_FOR: dict[str, tuple[str, ...]] = {}
