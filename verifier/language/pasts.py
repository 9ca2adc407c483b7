"""Sets of histories, for binders to go over, and the draws that are defined history by history."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, Any, cast

from verifier.core.aliases import Horizon
from verifier.core.frozen.snapshot import Checkpoint
from verifier.core.history import BLANK, History
from verifier.core.policy import Policy
from verifier.core.recipe import Recipe
from verifier.core.unfolding import limits
from verifier.errors import IllFormed, TooLarge
from verifier.language.binders import Listed, bind, for_all, universe
from verifier.language.domains import Alphabets
from verifier.language.endless import AnyLength, read_by
from verifier.language.mdp.draws import restricted
from verifier.language.quantities import as_horizon, memory_after
from verifier.language.runs import next_action
from verifier.language.stores import Numbers, Shape, Store
from verifier.language.terms import Formula, Term, term
from verifier.scalars.symbolic import is_number

if TYPE_CHECKING:
    from verifier.language.world import World


def histories(alphabets: Alphabets, before: Any) -> Any:
    """See `World.histories`."""
    if (sizes := universe.get()) is not None:
        return sizes.histories(alphabets, as_horizon(before))
    actions, observations, rewards = alphabets
    if as_horizon(before) is None:
        examples = [(), *([(actions[0], o, rewards[0])] for o in observations)]
        return Listed((AnyLength(History(steps)) for steps in examples), Recipe("histories"))
    steps, most = list(product(*alphabets)), limits.get().runs
    if before > most or sum(len(steps) ** length for length in range(before)) > most:
        raise TooLarge(f"the limit for a set of histories is {most}; narrow the claim's Scope")
    listed = (History(h) for length in range(before) for h in product(steps, repeat=length))
    return Listed(listed, Recipe("histories", (before,)))


@dataclass(eq=False)
class _Aim:
    """What a policy is greedy for: the function `q`, with all that it reads, after histories shorter than `before`."""

    q: object
    before: object
    reads: Checkpoint
    is_stated: bool = False

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, _Aim) or (self.q, self.before) != (other.q, other.before):
            return False
        return self is other or self.reads.is_like(other.reads)


def greedy(
    w: World,
    name: str,
    q: Callable[[Any, Any], object],
    before: Horizon,
    deterministic: bool,
    letters: Mapping[str, Any],
) -> Policy:
    """See `World.greedy`."""
    if not callable(q):
        raise IllFormed("w.greedy takes a function of a history and an action, or of an MDP's states and actions")
    letters = {kind: None if given is None else w._alphabet(kind, given) for kind, given in letters.items()}
    pasts, alphabets = w.histories(before=before, **letters), w._alphabets(*letters.values())
    actions = w.actions if letters["actions"] is None else letters["actions"]
    aim = _Aim(q, w._store.key(before), Checkpoint({"the function": q}))
    is_new, how = name not in w._limits, (deterministic, True, False)
    pi = w._policy(name, letters["actions"], how, BLANK, aim, alphabets)
    if pi.drawn_from and isinstance(actions, tuple):  # the best of fewer actions than a machine has is not its best
        pi.drawn_from = range(len(actions))
    if not is_new:
        if not cast(_Aim, w._limits[name]).is_stated:  # there might be no such policy, and so nothing to prove
            raise IllFormed(f"{name} is greedy for a function of itself; draw it with w.policy, and assume that")
        return pi

    def is_best(h: History) -> Formula:
        if isinstance(w._store, Numbers):
            _aim(w._store, name, pi, read_by(h, pi), [term(q(h, a)) for a in actions], deterministic)
        mean = next_action(pi, h).mean(lambda a: q(h, a))
        return for_all(actions, lambda b: mean >= q(h, b))

    w._given(f"{name} is greedy", cast(Formula, bind("all", "h", pasts, is_best)))
    aim.is_stated = True
    return pi


def _aim(store: Store, name: str, pi: Policy, h: History, worth: Sequence[Term], deterministic: bool) -> None:
    """Move a sampled row onto the best actions, as a row drawn at random would hardly ever be there."""
    values, context = [x.evaluate() for x in worth], (memory_after(pi, h),)
    if all(map(is_number, values)):
        shape = Shape((">=",) * len(values), row=True, vertex=deterministic)
        row = restricted(store.numbers(name, context, shape), values, deterministic)
        store.drawn[name, context, shape] = (name, context), shape, row


def in_words(before: object) -> str:
    """What a history is drawn as, if it is shorter than `before`."""
    if before is None:
        return "history"
    if (recipe := getattr(before, "recipe", None)) and not recipe.args:
        return f"history shorter than {recipe.name}"
    return (
        f"history shorter than {before:d}"
        if isinstance(before, int)
        else "history shorter than the bound that it is given"
    )
