"""An agent's laws and decisions as plain data, so that a reader of a witness can work them out again."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import groupby
from typing import Any

from verifier.core.letters import label
from verifier.core.policy import Policy
from verifier.laws.agent import Agent
from verifier.laws.classes import Generated
from verifier.laws.context import NOTHING, Context
from verifier.laws.lawset import LawSet, Place
from verifier.laws.subsets import bits

MAX_LAWS, MAX_MEMORIES, MAX_PLACES = 24, 24, 64
Json = dict[str, Any]


def listing(policy: Policy, memories: Mapping[Any, str]) -> Json | None:
    """The "laws" of an agent over laws, and its "decisions" at the named `memories`. None for any other policy."""
    if not isinstance(policy, Agent):
        return None
    classes = {memory: policy.hypotheses.generate(memory) for memory in list(memories)[:MAX_MEMORIES]}
    if not classes or not all(isinstance(known, Generated) for known in classes.values()):
        return None
    laws: LawSet = next(iter(classes.values())).laws
    decisions = [
        {
            "memory": memories[memory],
            "context": [label(x) for c, x in zip(laws.contexts, known.situation, strict=True) if c is not NOTHING],
            "alive": list(bits(known.alive)),
            "value": None if (value := policy.decision(memory).value) is None else str(value),
        }
        for memory, known in classes.items()
    ]
    places: dict[Context, list[Place]] = {}
    listed = [_law(laws, i, places) for i in range(min(len(laws), MAX_LAWS))]
    return {"features": list(laws.space.features), "size": len(laws), "laws": listed, "decisions": decisions}


def _law(laws: LawSet, i: int, places: dict[Context, list[Place]]) -> Json:
    """Its "rows" are None if its context has many values, or if it is undefined at one. `places` is a cache."""
    law, rows = laws.laws[i], None
    with suppress(Exception):  # the user's code, in contexts that the claim never reached
        if law.context not in places:
            places[law.context] = []
            places[law.context] = laws.places(1 << i)
        if 0 < len(places[law.context]) <= MAX_PLACES:
            rows = list(_rows(laws, i, places[law.context]))
    return {"name": law.name, "context": None if law.context is NOTHING else law.context.name, "rows": rows}


def _rows(laws: LawSet, i: int, places: list[Place]) -> Iterator[list[Any]]:
    """Each prediction, as [context, action, features, [[values, probability]]], with None for any."""
    context = laws.laws[i].context
    slot = laws.contexts.index(context)
    for value, here in groupby(places, lambda place: place.situation[slot]):
        blocks = {label(place.action): laws.block(i, place) for place in here}
        alike = all(block == next(iter(blocks.values())) for block in blocks.values())
        for action, block in list(blocks.items())[: 1 if alike else None]:
            if block.features:
                chances = [[list(map(label, values)), str(p)] for values, p in block.chances.items()]
                yield [
                    None if context is NOTHING else label(value),
                    None if alike else action,
                    [*block.features],
                    chances,
                ]
