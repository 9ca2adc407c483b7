"""An agent's laws and decisions as plain data, so that a reader of a witness can work them out again."""

from collections.abc import Mapping
from itertools import groupby
from typing import Any

from verifier.core.letters import label
from verifier.core.policy import Policy
from verifier.errors import InputError
from verifier.laws.agent import Agent
from verifier.laws.classes import Generated
from verifier.laws.context import NOTHING
from verifier.laws.lawset import LawSet
from verifier.laws.subsets import bits

MAX_LAWS, MAX_MEMORIES = 24, 24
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
    listed = [_law(laws, i) for i in range(min(len(laws), MAX_LAWS))]
    return {"features": list(laws.space.features), "size": len(laws), "laws": listed, "decisions": decisions}


def _law(laws: LawSet, i: int) -> Json:
    """A row is [context, action, features, [[values, probability]]], with None for any. Endless contexts have none."""
    law, rows = laws.laws[i], []
    try:
        places = laws.places(1 << i)
    except InputError:
        places = []
    slot = laws.contexts.index(law.context)
    for value, here in groupby(places, lambda place: place.situation[slot]):
        blocks = {label(place.action): laws.block(i, place) for place in here}
        alike = all(block == next(iter(blocks.values())) for block in blocks.values())
        for action, block in list(blocks.items())[: 1 if alike else None]:
            chances = [[list(map(label, values)), str(p)] for values, p in block.chances.items()]
            row = [None if law.context is NOTHING else label(value), None if alike else action, [*block.features]]
            rows += [[*row, chances]] * bool(block.features)
    context = None if law.context is NOTHING else law.context.name
    return {"name": law.name, "context": context, "rows": rows if places else None}
