"""Types and fields of built-in kinds and custom resources."""
