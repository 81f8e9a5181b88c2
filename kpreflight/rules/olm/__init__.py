"""The `olm` family."""

LOAD_FOR: dict[str, tuple[str, ...]] = {}
