"""The one error that front ends turn into exit status 2."""


class UsageError(Exception):
    """The check could not run: bad usage, bad configuration or a missing path."""
