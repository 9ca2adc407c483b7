"""Checks on rows of weights, and on code that takes a listed branch to be possible."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence, Set

from verifier.core.frozen.callbacks import note_letter
from verifier.errors import IllFormed, a_kind
from verifier.provenance import is_ours
from verifier.scalars import tape
from verifier.scalars.symbolic import Scalar, exact, is_number, require, total


def exact_list(given: Iterable[object], what: str) -> tuple[Scalar, ...]:
    """Numbers whose places matter."""
    if isinstance(given, Mapping | Set | str):
        raise IllFormed(f"{what} are a list, and not {a_kind(given)}")
    return tuple(map(exact, given))


def exact_row(given: Iterable[object], where: Callable[[], str], signed: bool = False) -> list[Scalar]:
    """`given` as exact weights, checked unless `signed`."""
    try:
        weights = [exact(weight) for weight in given]
    except IllFormed as error:
        raise IllFormed(f"{where()}: {error}") from error
    if not signed:
        check_row(weights, where)
    return weights


def check_row(weights: Sequence[Scalar], where: Callable[[], str]) -> None:
    """Require that no weight is negative and that they sum to at most 1."""
    for weight in weights:
        if not is_number(weight) or weight < 0:
            require(
                ">=",
                weight,
                lambda p: f"{where()}: the probability {p} is negative",
                says="no probability in an unsigned row is negative",
            )
    require(
        ">=",
        1 - total(weights),
        lambda rest: f"{where()}: the probabilities sum to {1 - rest}, which is above 1",
        says="no unsigned row has mass above 1",
    )


def require_possible(*weights: Scalar) -> None:
    """For code that takes branches to be possible because they are listed: a symbolic weight must then not be 0."""
    for weight in weights:
        require(
            "!=",
            weight,
            lambda _: "a probability that decides what is possible is 0; draw it as positive",
            says="every probability that decides what is possible is positive",
        )


def note_listing(weights: Iterable[Scalar], listed: object = None) -> None:
    """For a method that lists what has these `weights`. A user's call concretises those that are symbolic.

    A branch whose weight is 0 is then in the list, and would not be with numbers.
    """
    if is_ours(caller := sys._getframe(2).f_code):
        return
    note_letter(listed)
    if not all(map(is_number, weights)):
        tape.note_concretisation(
            f"`{caller.co_name.strip('<>')}` sees the whole list of branches, where a rule sees one"
        )
