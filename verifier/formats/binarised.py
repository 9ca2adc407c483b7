"""A model with one Bernoulli bit in place of each reward."""

from collections.abc import Iterator
from dataclasses import replace

from verifier.analysis.integer_table import reachable
from verifier.analysis.visibility import binarised, loses_mass, reward_range
from verifier.constructions.single_bit import pushforward
from verifier.core.belief import gather
from verifier.errors import InputError
from verifier.formats.model import Entry, Model, Name, unused_name
from verifier.scalars.symbolic import ONE, ZERO, total


def binarise(model: Model) -> Model:
    """The channel form of `model`. Its agent sees the bit, and its `rescaling` leads back to the rewards of `model`."""
    if model.symbols:
        raise InputError(f"binarising needs a value for each symbol; give --set {model.symbols[0]}=NUMBER")
    whole = _completed(model)
    rescaling = reward_range(whole.environment)
    bits = binarised(whole.environment, rescaling)
    live = set(reachable(whole.environment))
    # A state that is never reached may pay outside the range. It stays, so that policy files still fit, and pays 0.
    idle = pushforward(whole.environment, lambda _: 0)

    def row(state: Name, action: Name) -> Iterator[Entry]:
        branches = (bits if state in live else idle)._branches(state, action)
        merged = gather(((b.observation, b.reward, b.state), b.probability) for b in branches)
        return ((observation, bit, probability, to) for (observation, bit, to), probability in merged.items())

    return replace(whole, name=f"{model.name}, binarised", row=row, sees="reward", rescaling=rescaling)


def _completed(model: Model) -> Model:
    """`model`, with any missing mass sent to a state that pays 0 for ever, so that a rescaling can move that 0 too."""
    if not loses_mass(source := model.environment, model.states):
        return model
    end = unused_name("ended", [*model.states, *(model.observations or ())])

    def row(state: Name, action: Name) -> list[Entry]:
        entries = [branch[:4] for branch in source._branches(state, action)] if state != end else []
        return [*entries, (end, ZERO, 1 - total(entry[2] for entry in entries), end)]

    start = {start.state: start.weight for start in source.start}
    start[end] = ONE - total(start.values())
    observations = model.observations and (*model.observations, end)
    offered = {state: allowed or model.actions[:1] for state, allowed in model.offered.items()}
    states = (*model.states, end)
    return replace(model, states=states, observations=observations, start=start, row=row, terminal=end, offered=offered)
