"""The machines and drawn numbers of a witness as Lean definitions."""

import json
from collections import defaultdict
from fractions import Fraction
from itertools import count

from verifier.language.display import text
from verifier.lean.text import Names, NotExported, comment, listing, numeral
from verifier.replay import Json

BOUNDS = {"at_least": "≥", "above": ">", "at_most": "≤", "below": "<"}


class Numbering:
    """Letters or states as natural numbers. One that is named by a number keeps it, if that is free."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}

    def __call__(self, name: str) -> str:
        if name not in self.numbers:
            own = [int(name)] if name.isascii() and name.isdigit() and len(name) < 9 else []
            taken = set(self.numbers.values())
            self.numbers[name] = next(n for numbers in (own, count()) for n in numbers if n not in taken)
        return str(self.numbers[name])

    def legend(self, kind: str) -> str:
        """Which number stands for which name, where they differ."""
        pairs = [f"{number} is {name}" for name, number in self.numbers.items() if name != str(number)]
        return f"{kind}: {'; '.join(pairs)}." if pairs else ""


class Tables:
    """Each thing is defined when it is first named. `domains` says that what has been named lies in its domain."""

    def __init__(self, witness: Json) -> None:
        self.witness, self.action, self.observation = witness, Numbering(), Numbering()
        self._names, self._defined = (
            Names.for_tables("o", "r", "s", "a", "x", "z", "Statement"),
            dict[tuple[str, str], str](),
        )
        self._arguments, self._inner = Numbering(), defaultdict[str, Numbering](Numbering)
        self.domains: list[str] = []
        for observation in sorted({o for key in witness["environments"] for o, _ in self._percepts(key)}):
            self.observation(observation)

    def definitions(self) -> list[str]:
        """The definition of all that has been named."""
        legends = (
            self.action.legend("Actions"),
            self.observation.legend("Observations"),
            self._arguments.legend("Arguments"),
        )
        return [comment(" ".join(legends), doc=False)] * any(legends) + list(self._defined.values())

    def step(self, action: str, observation: str, reward: str) -> str:
        """A step with its whole percept."""
        return f"({self.action(action)}, {self.observation(observation)}, {shown(reward)})"

    def _percepts(self, key: str) -> list[tuple[str, str]]:
        rows = (row for by_action in self.witness["environments"][key]["steps"].values() for row in by_action.values())
        return list(dict.fromkeys((branch[0], branch[4]) for row in rows for branch in row))

    def percepts(self, key: str) -> str:
        """Each percept that an environment's table has."""
        return listing(f"({self.observation(o)}, {shown(r)})" for o, r in self._percepts(key))

    def environment(self, key: str) -> str:
        """An environment: a construction applied to the tables of its sources if the library has it, or its table."""
        return self._applied(key, self.witness["environments"][key])

    def _applied(self, key: str, table: Json, as_table: bool = False) -> str:
        if table.get("allowed"):
            raise NotExported("some of its states lack some actions, and in the Lean library each has all")
        match None if as_table else table.get("made"):
            case ["single_bit", source]:
                return f"(singleBit {self._applied(text(source['label']), source)})"
            case ["mixture", *prior]:
                members = (f"({number(w)}, {self._applied(text(nu['label']), nu, True)})" for w, nu in prior)
                return f"(mixture {listing(members)})"
        name = self._names(place := ("environment", json.dumps(table)), key)
        if place not in self._defined:
            self._defined[place] = self._environment(name, key, table)
        return name

    def _environment(self, name: str, key: str, table: Json) -> str:
        state, start = self._inner[name], dict[tuple[str, str], Fraction]()
        for s, weight, o in table["start"]:
            start[o, s] = start.get((o, s), Fraction(0)) + Fraction(weight)
        first = listing(f"({numeral(w)}, {self.observation(o)}, {state(s)})" for (o, s), w in start.items())
        rows = {
            f"({state(s)}, {self.action(a)})": listing(
                f"({number(p)}, {self.observation(o)}, {number(r)}, {shown(seen)}, {state(to)})"
                for o, r, p, to, seen in row
            )
            for s, by_action in table["steps"].items()
            for a, row in by_action.items()
        }
        after = "none"
        if table["after"] is not None:
            moves = {f"({state(s)}, {self.step(a, o, r)})": state(to) for s, a, o, r, to in table["after"]}
            after = f"some fun s x => {_lookup('(s, x)', moves, 's')}"
        self.domains += [f"hasRows {name} {listing(map(state, table['steps']))}"] * (not table["signed"])
        about = comment(f"{key}. {state.legend('States')}")
        return (
            f"{about}\ndef {name} : Table Rat Nat Nat Nat (Option Rat) where\n"
            f"  actions := {listing(map(self.action, table['actions']))}\n  start := {first}\n"
            f"  step s a := {_lookup('(s, a)', rows, '[]')}\n  after := {after}"
        )

    def policy(self, key: str) -> str:
        """The name of a policy."""
        name, table = self._names(("policy", key), key), self.witness["policies"][key]
        memory = self._inner[name]
        start = {self.observation(o): memory(z) for o, z in table["start"].items()}
        act = {
            memory(z): listing(f"({number(p)}, {self.action(a)})" for a, p in row.items())
            for z, row in table["act"].items()
        }
        update = {f"({memory(z)}, {self.step(a, o, r)})": memory(to) for z, a, o, r, to in table["update"]}
        about = comment(f"{key}. {memory.legend('Memories')}")
        self._defined["policy", key] = (
            f"{about}\ndef {name} : Policy Rat Nat Nat Nat Nat (Option Rat) where\n"
            f"  start o := {_lookup('o', start, '0')}\n  act z := {_lookup('z', act, '[]')}\n"
            f"  after z a o r := {_lookup('(z, a, o, r)', update, 'z')}"
        )
        return name

    def vector(self, query: Json) -> tuple[str, str]:
        """A query's environment as a table, with its policy; and the values of their states and memories."""
        mu = self._applied(query["environment"], self.witness["environments"][query["environment"]], as_table=True)
        state, memory = self._inner[mu], self._inner[pi := self.policy(query["policy"])]
        return f"{mu} {pi}", listing(f"(({state(s)}, {memory(z)}), {number(x)})" for s, z, x in query["vector"])

    def drawn(self, key: str, at: list[str], outcome: str | None) -> str:
        """A drawn number; or a drawn function's value, or the probability that a drawn row gives an outcome."""
        name, draw = self._names(("draw", key), key), self.witness["draws"][key]

        def place(*arguments: str) -> str:
            return listing(map(self._arguments, arguments))

        if ("draw", key) not in self._defined:
            entries: dict[str, str] = {}
            for given, value in draw["rows"]:
                pairs = zip(draw["outcomes"], value, strict=True) if outcome is not None else ()
                row = {place(*given, y): number(p) for y, p in pairs} or {place(*given): number(value)}
                entries |= row
                calls = [f"{name} {where}" for where in row]
                self.domains += [f"{calls[0]} {sign} {number(draw[k])}" for k, sign in BOUNDS.items() if k in draw]
                if outcome is not None:
                    signs = [f"{call} {'>' if draw['positive'] else '≥'} 0" for call in calls]
                    self.domains.append(
                        " ∧ ".join([*signs, f"{' + '.join(calls)} {'≤' if draw['semimeasure'] else '='} 1"])
                    )
            self._defined["draw", key] = (
                f"{comment(key)}\ndef {name} (x : List Nat) : Rat := {_lookup('x', entries, '0')}"
            )
        return f"{name} {place(*at, *[] if outcome is None else [outcome])}"

    def solution(self, system: int, state: int) -> str:
        """The value of a state, in the solution of a system of Bellman equations."""
        name = self._names(("system", system), f"values {system}")
        values = {str(i): number(x) for i, x in enumerate(self.witness["systems"][system]["values"])}
        self._defined["system", name] = f"def {name} (s : Nat) : Rat := {_lookup('s', values, '0')}"
        return f"{name} {int(state)}"


def number(written: str) -> str:
    """A witness's number."""
    return numeral(Fraction(written))


def shown(reward: str) -> str:
    """A reward as the agent sees it."""
    return "none" if reward == "_" else f"some {number(reward)}"


def _lookup(key: str, entries: dict[str, str], otherwise: str) -> str:
    """A table as a function of `key`. The formula reaches no entry that is missing."""
    return "".join(f"\n    if {key} = {at} then {value} else" for at, value in entries.items()) + f" {otherwise}"
