"""A statement's machines, beliefs and values, in the terms of the Lean library."""

from collections.abc import Sequence

from verifier.kernel.syntax import Tree
from verifier.lean.clauses import Definition
from verifier.lean.sorts import argument, outcome
from verifier.lean.terms import Printer
from verifier.lean.text import Names, NotExported, comment

RULES = ("start", "step", "act", "after", "percepts")
"""The keys of a machine that name definitions."""


class Machines:
    """Adds each machine to `declarations` when it is first used, and what proofs need of it to `lemmas`."""

    def __init__(
        self, printer: Printer, machines: Tree, names: Names, declarations: list[str], lemmas: list[str]
    ) -> None:
        self._printer, self._machines, self._names = printer, machines, names
        self._declarations, self._lemmas, self._made = declarations, lemmas, set[str]()

    def _rule(self, name: str | None, given: Sequence[str], results: Sequence[str], is_row: bool = True) -> str:
        """One of a machine's rules, whose arguments and results have the types of these places."""
        sorts = self._printer.sorts
        if name not in self._printer.symbols:
            return "default"
        assert name is not None
        for i, place in enumerate(given):
            sorts.unify(place, argument(name, i))
        for i, place in enumerate(results):
            sorts.unify(place, outcome(name, i))
        if is_row:
            sorts.widths[name] = len(results)
        return self._printer.symbols[name]

    def _machine(self, key: str) -> tuple[str, list[str]]:
        """A machine's text, and the places of its states, first observations, actions, observations and rewards."""
        printer, machine = self._printer, self._machines[key]
        name, places = self._names(("machine", key), key), [f"{key}\0machine {part}" for part in "SFAOR"]
        if key in self._made:
            return f"w.{name}", places
        self._made.add(key)
        state, first, action, observation, shown = places
        if "act" in machine:
            kind, fields = "Policy", {"start": self._rule(machine["start"], [first], [state], False)}
            fields["act"] = self._rule(machine["act"], [state], [action])
            fields["after"] = self._rule(machine["after"], [state, *places[2:]], [state], False)
        else:
            members, paid = printer.members(machine["actions"]), f"{key}\0paid"
            printer.sorts.flow(members, action)
            tupled = printer.sorts.is_item(action) and not printer.sorts.is_item(*members)
            kind, fields = (
                "Environment",
                {"actions": printer.finite(None, machine["actions"]) + ".map .number" * tupled},
            )
            fields["start"] = self._rule(machine["start"], [], [first, state])
            fields["step"] = self._rule(machine["step"], [state, action], [observation, paid, shown, state])
            if printer.sorts.is_item(paid):
                raise NotExported(f"a reward of {key} may be no number")
        types = " ".join(f"({printer.sorts.type(place)})".replace("(K)", "K") for place in places)
        head = f"{comment(key)}\nnoncomputable def World.{name} (w : World K) : {kind} K {types} where"
        self._declarations.append("\n  ".join([head, *(f"{field} := {text}" for field, text in fields.items())]))
        return f"w.{name}", places

    def _steps(self, places: Sequence[str]) -> str:
        """The constructor of histories, whose steps have the types of a machine's."""
        items = self._printer.items
        items.has_steps, (text, key) = True, items.constructor("then", 4)
        for i, place in enumerate(places[2:], 1):
            self._printer.sorts.unify(place, argument(key, i))
        return text

    def belief(self, spec: Tree, definition: Definition) -> str:
        """The definition of the weights on states, jointly with a history."""
        printer, name = self._printer, spec["name"]
        (mu, places), own = self._machine(spec["machine"]), printer.symbols[name]
        self._rule(name, [], [places[1], places[0]])
        head, step, empty = (
            own.replace("w.", "World.", 1),
            self._steps(places),
            printer.items.constructor("empty", 0)[0],
        )
        start, move = (printer.symbols[self._machines[spec["machine"]][rule]] for rule in ("start", "step"))
        self._lemmas += [
            f"theorem {head}.clause_0 (w : World K) (f) : ({own} {empty}).mean f = {start}.mean f := rfl",
            f"theorem {head}.clause_1 (w : World K) (h a o r f) : ({own} ({step} h a o r)).mean f =\n"
            f"    𝔼 first s ← {own} h, 𝔼 o' paid r' s' ← {move} s a,\n"
            f"      (if o' = o ∧ r' = r then 1 else 0) * f (first, s') :=\n  joint_step {mu} h.steps a o r f",
        ]
        with printer.binding(definition.parameters) as given:
            return definition.declaration(f"joint {mu} {given[0]}.steps", given)

    def value(self, spec: Tree, definition: Definition) -> str:
        """The definition of V, Q, V* or Q*."""
        printer, discount, (mu, places) = self._printer, spec["discount"], self._machine(spec["machine"])
        clock = 1 if "rate" in discount else 3 if discount.get("ages") else 2
        state, *others = definition.parameters[clock:]
        with printer.binding(definition.parameters) as given:
            first, place, more = "none", given[clock], []
            if spec["is"] == "action value":
                printer.sorts.unify(others[-1], places[2])
                first = f"(some {given[-1]})"
            if spec["policy"]:
                pi, its = self._machine(spec["policy"])
                for mine, theirs in zip([others[0], *places[1:]], its, strict=True):
                    printer.sorts.unify(mine, theirs)
                head, place = f"value {mu} {pi}", f"{place} {given[clock + 1]}"
            else:
                actions = self._machines[spec["machine"]]["actions"]
                printer.sorts.unify(places[2], *printer.members(actions) * (actions[0] == "set"))
                head = f"optimalAt {mu}"
            if spec.get("belief"):
                self._steps(places)
                printer.sorts.unify(state, argument(spec["belief"], 0))
                head = f"optimal {mu} {self._rule(self._machines[spec['machine']]['percepts'], [], places[3:])}"
                place, more = f"(joint {mu} {place}.steps)", ["optimal_step"]
            else:
                printer.sorts.unify(state, places[0])
            if "rate" in discount:
                weights = f"geometric {printer.number(printer.fresh(discount['rate']), 1024)} {given[0]}"
            else:
                now, later = (
                    f"({printer.symbols[discount[key]]} · {given[2]})" if clock == 3 else printer.symbols[discount[key]]
                    for key in ("now", "later")
                )
                weights = f"schedule {now} {later} {given[0]} {given[1]}"
            text = definition.declaration(f"{head} ({weights}) {first} {place}", given)
        self._lemmas += definition.lemmas(weights.split()[0], *more)
        return text
