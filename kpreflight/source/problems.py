"""What can be wrong with a text before it is an object."""

from typing import NamedTuple

MAX_DEPTH = 200
TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH} levels"


class Problem(NamedTuple):
    rule: str
    start: int
    end: int
    message: str
    help: str | None = None
    refused: bool = True  # False where kubectl carries on.
    earlier: tuple[int, int] | None = None  # The other half, such as the first of two equal keys.


class UnreadableError(Exception):
    """The document gives no value."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.message)
        self.problem = problem
