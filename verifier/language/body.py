"""What one run of a claim's body drew and assumed."""

from dataclasses import dataclass, field
from typing import Any

from verifier.language.claim import Claim
from verifier.language.domains import Domain
from verifier.language.steps import Step
from verifier.language.terms import Formula


class Excluded(BaseException):
    """An assumption fails in this case. It is no `Exception`, so that a body's own handlers let it pass."""


@dataclass
class Record:
    """What a world was asked for. It is `general` if a machine, a function or a distribution was drawn.

    `places` tells, by a formula's id, the line in `file` of the `yield` that it came from.
    """

    draws: dict[str, str] = field(default_factory=dict)
    domains: dict[str, Domain] = field(default_factory=dict)
    values: dict[str, Any] = field(default_factory=dict)
    sizes: dict[str, None] = field(default_factory=dict)
    shortened: list[str] = field(default_factory=list)
    families: dict[str, list[Any]] = field(default_factory=dict)
    pinned: list[tuple[str, Any]] = field(default_factory=list)
    assumptions: list[tuple[str, Formula]] = field(default_factory=list)
    assumed_at: list[str] = field(default_factory=list)
    """The user's line for each assumption."""
    steps: list[Step] = field(default_factory=list)
    cited: list[Claim] = field(default_factory=list)
    places: dict[int, tuple[int, ...]] = field(default_factory=dict)
    file: str = ""
    may_be_skipped: list[str] = field(default_factory=list)
    """In a run for all sizes, the draws that have no options at some of them."""
    skipped: str = ""
    """The name of a draw that has no options in this case."""
    general: bool = False
    forgetful: bool = False
    """Whether the draws read only the last observation of a history. Such a run can refute, but proves nothing."""
    asserted: bool = False
