"""What one run of a claim's body says, as data for the provers, the search and the witness writer."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field

from verifier.decide import logic
from verifier.decide.logic import Fact
from verifier.language.body import Record
from verifier.language.cases import Case
from verifier.language.stores import Store
from verifier.language.terms import Formula
from verifier.scalars.tape import Condition


@dataclass
class Statement:
    """In one `case`, for all the numbers of `store`: where `assumed` holds, so do the `conditions` and the `formulas`.

    The machines in the formulas are values, so asking them for more rows gives what the body meant.
    """

    case: Case
    store: Store
    record: Record = field(default_factory=Record)
    """The draws in words, the finite choices made, the assumptions as formulas, and the claims cited."""
    domains: Mapping[str, Hashable] = field(default_factory=dict)
    """For each draw, its kind and all its options."""
    formulas: list[Formula] = field(default_factory=list)
    assumed: Fact = True
    """The assumptions, evaluated. If the case is `excluded`, those before the one that fails."""
    facts: list[Fact] = field(default_factory=list)
    """The formulas, evaluated in order as far as the first that is plainly false or raises."""
    conditions: list[Condition] = field(default_factory=list)
    """The side conditions on symbols that evaluation met, except those that an earlier trace on `store` met."""
    concretisations: list[str] = field(default_factory=list)
    """Each way in which the code asked, or may have asked, which value a symbol has. With one, nothing is proved."""
    excluded: bool = False
    """Whether an assumption is plainly false, or a draw has no option, so that the case says nothing."""
    error: Exception | None = None
    """What the body or the evaluation raised."""

    @property
    def goal(self) -> Fact:
        """The conjunction of the `facts`."""
        return logic.every(self.facts)
