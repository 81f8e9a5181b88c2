"""The one pipeline behind the CLI, the hook, the server and `kpreflight.check()`."""
