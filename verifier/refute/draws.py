"""The drawn objects of a concrete run, each with its domain, as a witness lists them."""

from collections.abc import Iterable
from itertools import product
from typing import Any

from verifier.core.letters import UNNAMED, label
from verifier.errors import IllFormed
from verifier.language import domains
from verifier.language.body import Record
from verifier.language.cases import Case
from verifier.language.stores import Store
from verifier.language.tables import MAX_NAME, Tables
from verifier.language.terms import Node
from verifier.scalars.symbolic import Scalar, is_number

Json = dict[str, Any]
Context = tuple[object, ...]
ALPHABETS = "actions", "observations", "rewards"


class Draws:
    """Writes what one run drew. The method `_kind` writes a draw whose domain has that class."""

    def __init__(self, tables: Tables, case: Case, store: Store, record: Record) -> None:
        self._tables, self._case, self._store, self._record = tables, case, store, record

    def leaf(self, node: Node) -> list[Any] | None:
        """The term that reads the draws, if the "defined" term `node` is the value of a drawn function or real."""
        name, given, number = node.args
        domain = self._record.domains.get(name) if number.op == "number" and is_number(number.args[0]) else None
        if isinstance(domain, domains.Reals):
            numbers, query = self._numbers(name, given, domain), {"name": name, "at": given}
            value = numbers and domain.value(numbers)
        elif isinstance(domain, domains.Distributions) and given:
            numbers, query = self._numbers(name, given[1:], domain), {"name": name, "at": given[1:]}
            value = numbers and dict(zip(domain.outcomes, numbers, strict=False)).get(given[0])
            query["outcome"] = numbers and self._tables.letter(given[0])
        else:
            return None
        if value is None or value != number.args[0]:  # the claim's own definition, under the name of a draw
            return None
        return ["draw", {**query, "at": self._names(query["at"])}, str(value)]

    def _numbers(self, name: str, at: Context, domain: domains.Reals | domains.Distributions) -> Any:
        try:
            entry = self._store.drawn.get((name, at, domain.shape))
        except (TypeError, IllFormed):  # no drawn function takes such arguments
            return None
        return entry and entry[2]

    def document(self) -> Json:
        """Every draw, by name. Write it last, as the terms may ask the draws for more rows."""
        listed = self._record.domains
        for whole in listed.values():
            if isinstance(whole, domains.MDP):
                self._complete(whole)
        self._rows: dict[str, list[tuple[Context, tuple[Scalar, ...]]]] = {}
        for (name, context), _, numbers in self._store.drawn.values():
            self._rows.setdefault(name, []).append((context, numbers))
        return {name: getattr(self, f"_{type(one).__name__.lower()}")(name, one) for name, one in listed.items()}

    def _complete(self, mdp: domains.MDP) -> None:
        """An MDP is shown whole, with the rows that the formula never reads."""
        pairs: list[Context] = list(product(mdp.states, mdp.actions))
        for name in mdp.transitions, mdp.rewards:
            domain = self._record.domains[name]
            assert isinstance(domain, domains.Reals | domains.Distributions)
            for context in pairs:
                self._store.numbers(name, context, domain.shape)

    def _names(self, things: Iterable[object]) -> list[str]:
        return list(map(self._tables.letter, things))

    def _alphabets(self, alphabets: domains.Alphabets) -> Json:
        actions, observations, rewards = alphabets
        return dict(
            zip(ALPHABETS, [self._names(actions), self._names(observations), [*map(str, rewards)]], strict=True)
        )

    def _reals(self, name: str, domain: domains.Reals) -> Json:
        bounds = {
            {">=": "at_least", ">": "above"}.get(domain.low_sign): domain.low,
            {">=": "at_most", ">": "below"}.get(domain.high_sign): domain.high,
        }
        rows = [[self._names(at), str(domain.value(numbers))] for at, numbers in self._rows.get(name, ())]
        return {"kind": "real", **{key: str(bound) for key, bound in bounds.items() if key}, "rows": rows}

    def _distributions(self, name: str, domain: domains.Distributions) -> Json:
        size = len(domain.outcomes)
        return {
            "kind": "distribution",
            "outcomes": self._names(domain.outcomes),
            "semimeasure": bool(domain.semimeasure),
            "positive": bool(domain.positive),
            "rows": [[self._names(at), [*map(str, numbers[:size])]] for at, numbers in self._rows.get(name, ())],
        }

    def _options(self, name: str, domain: domains.Options) -> Json:
        options = _distinct(domain.options)
        picks = ((key if isinstance(key, tuple) else (key,), index) for key, index in self._case.picks.items())
        rows = [[self._names(key[1:]), options[index]] for key, index in picks if key[0] == name]
        return {"kind": "option", "options": options, "rows": rows}

    def _horizons(self, name: str, domain: domains.Horizons) -> Json:
        return {"kind": "horizon", "at_least": int(domain.at_least), "value": int(self._record.values[name])}

    def _histories(self, name: str, domain: domains.Histories) -> Json:
        before = None if domain.before is None else int(domain.before)
        steps = list(map(self._tables.step, self._record.values[name]))
        return {"kind": "history", **self._alphabets(domain.alphabets), "before": before, "steps": steps}

    def _machine(self, name: str) -> Any:
        objects = self._store.objects.items()
        return next(made for key, made in objects if isinstance(key, tuple) and key[0] == name)

    def _environments(self, name: str, domain: domains.Environments) -> Json:
        table = self._tables.environment(machine := self._machine(name))
        for context, _ in self._rows.get(name, ()):
            if context:
                table.step(*context)
        return {
            "kind": "environment",
            "table": self._tables.name(machine),
            **self._alphabets(domain.alphabets),
            **{option: bool(getattr(domain, option)) for option in ("semimeasure", "deterministic", "reads_rewards")},
            "states": domain.states,
        }

    def _policies(self, name: str, domain: domains.Policies) -> Json:
        table = self._tables.policy(machine := self._machine(name))
        for (memory,), _ in self._rows.get(name, ()):
            table.act(memory)
        return {
            "kind": "policy",
            "table": self._tables.name(machine),
            "actions": self._names(domain.actions),
            **{option: bool(getattr(domain, option)) for option in ("deterministic", "reads_rewards", "stationary")},
            "opening": self._tables.letter(domain.opening),
        }

    def _mdp(self, _name: str, domain: domains.MDP) -> Json:
        letters = {"states": self._names(domain.states), "actions": self._names(domain.actions)}
        is_drawn = () in dict(self._rows.get(domain.discount, ()))
        return {"kind": "mdp", **vars(domain), **letters, "discount": domain.discount if is_drawn else None}


def _distinct(options: Iterable[object]) -> list[str]:
    """A text for each option, which may be anything. One that has no text of its own is given by its place."""
    texts = [label(option) for option in options]
    plain = len(set(texts)) == len(texts) and all(len(text) <= MAX_NAME and UNNAMED not in text for text in texts)
    return texts if plain else [f"option {place}" for place in range(1, len(texts) + 1)]
