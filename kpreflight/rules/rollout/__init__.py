"""The `rollout` family."""

LOAD_FOR: dict[str, tuple[str, ...]] = {}
