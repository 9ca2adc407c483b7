"""The distribution of the next percept, put together from the predictions of laws (Definitions 6 and 9)."""

from collections.abc import Container, Iterable
from typing import Any

from verifier.core.reach import within_limit
from verifier.errors import IllFormed
from verifier.laws.law import SILENCE, Block
from verifier.laws.lawset import LawSet, Place
from verifier.laws.space import Percept
from verifier.laws.subsets import EVERY, bits
from verifier.scalars.symbolic import Scalar, divide, total


def completions(laws: LawSet, place: Place, allowed: int) -> list[tuple[int, ...]]:
    """Each way for the stochastic laws of `allowed` to predict what its deterministic laws do not."""
    features, stochastic = laws.unpredicted(place, allowed), allowed & laws.uncertain
    found = []
    for partition in laws.partitions(place, stochastic, features):
        found.append(partition)
        within_limit(len(found), "ways to combine the stochastic laws", "use fewer rival laws")
    if found:
        return found
    spoken = {feature for i in bits(stochastic) for feature in laws.block(i, place).features}
    if missing := [feature for feature in features if feature not in spoken]:
        raise incomplete(laws, place, missing[0])
    raise IllFormed(
        f"the laws are incomplete: none of their combinations predicts each of the features {', '.join(features)}"
        f" just once {laws.where(place)}"
    )


def incomplete(laws: LawSet, place: Place, feature: str, seen_by: int = EVERY) -> IllFormed:
    """The error for a feature that no law predicts."""
    which = "none of those left" if laws.votes(place)[feature] else "none"
    return IllFormed(f"the laws are incomplete: {which} predicts the feature {feature} {laws.where(place, seen_by)}")


def incoherent(laws: LawSet, place: Place, feature: str, chosen: int) -> IllFormed:
    """The error for a feature on which laws of `chosen` disagree."""
    one, other, *_ = (next(bits(mask & chosen)) for mask in laws.votes(place)[feature].values() if mask & chosen)
    return IllFormed(
        f"the laws are incoherent: {laws.name(one)} and {laws.name(other)} disagree on the feature {feature}"
        f" {laws.where(place, 1 << one | 1 << other)}"
    )


def agreed(laws: LawSet, place: Place, chosen: int) -> dict[str, Any]:
    """What the deterministic laws of `chosen` predict."""
    fixed = {}
    for feature, votes in laws.votes(place).items():
        for value in (value for value, mask in votes.items() if mask & chosen):
            if feature in fixed:
                raise incoherent(laws, place, feature, chosen)
            fixed[feature] = value
    return fixed


def percepts(fixed: Percept, blocks: Iterable[Block], wanted: Container[str]) -> list[tuple[Percept, Scalar]]:
    """The `fixed` features, with the other `wanted` ones drawn from the product of `blocks`, given those."""
    joint = SILENCE
    for block in blocks:
        if free := tuple(feature for feature in block.features if feature in wanted and feature not in fixed):
            drawn = _given(block, fixed).marginal(free)
            within_limit(len(joint.chances) * len(drawn.chances), "possible percepts", "use fewer random features")
            joint = joint.times(drawn)
    return [({**fixed, **dict(zip(joint.features, x, strict=True))}, p) for x, p in joint.chances.items()]


def _given(block: Block, fixed: Percept) -> Block:
    """`block` conditioned on `fixed`; or on nothing, if it gives that probability 0."""
    known = [(i, fixed[feature]) for i, feature in enumerate(block.features) if feature in fixed]
    fitting = {x: p for x, p in block.chances.items() if all(x[i] == value for i, value in known)}
    if len(fitting) in (0, len(block.chances)):
        return block
    mass, what = total(fitting.values()), "the background's probability of what the laws predict"
    return Block(block.features, {x: divide(p, mass, what) for x, p in fitting.items()})
