"""The `order` family."""

LOAD_FOR: dict[str, tuple[str, ...]] = {}
