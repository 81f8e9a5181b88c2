"""The `image` family."""

LOAD_FOR: dict[str, tuple[str, ...]] = {}
