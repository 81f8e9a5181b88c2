"""The `hardening` family."""

LOAD_FOR: dict[str, tuple[str, ...]] = {}
