"""Values with no horizon, as solutions of Bellman's equation on finitely many states, with proofs that they exist."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from typing import NamedTuple

from verifier.kernel.syntax import Tree, names, prefix
from verifier.lean.sorts import argument
from verifier.lean.terms import Printer
from verifier.lean.text import NotExported, bracket

ENDLESS = "it has a value with no horizon on endlessly many histories, and an ordered field has no limits"


class Member(NamedTuple):
    """One of the unknown functions, with its equation: for all `states`, it equals `backup`."""

    name: str
    states: Tree
    backup: Tree


class FixedPoint:
    """`fact` says that where the backup contracts, the functions that are defined meet their equations."""

    def __init__(self, printer: Printer, spec: Tree, fact: Tree, name: str) -> None:
        self._printer, self.fact, self._head = printer, printer.fresh(fact), f"World.{name}"
        _, (_, *self._conditions), self._equations = self.fact
        opened = zip(spec["members"], map(prefix, self._equations[1:]), strict=True)
        self._members = [Member(member["name"], states, equation[2]) for member, (states, equation) in opened]
        for member in self._members:
            for i, (variable, domain) in enumerate(member.states):
                if domain[0] not in ("set", "list"):
                    raise NotExported(ENDLESS)
                sets = printer.members(domain) * (domain[0] == "set")
                printer.sorts.unify(argument(member.name, i), variable, *sets)
        self.proof = f"({self._head}.equation w ok)"
        count = len(self._members)
        self._parts = [".2" * i + ".1" * (i < count - 1) for i in range(count)]

    @contextmanager
    def _reading(self, unknowns: Iterable[str]) -> Iterator[None]:
        """Print the functions that are being defined as `unknowns`."""
        symbols = self._printer.symbols
        own = {member.name: symbols[member.name] for member in self._members}
        symbols.update(zip(own, unknowns, strict=True))
        try:
            yield
        finally:
            symbols.update(own)

    def _condition(self) -> str:
        types = [self._printer.function_type(member.name, len(member.states)) for member in self._members]
        together = " × ".join(bracket(one, bool(types[1:]) and "→" in one) for one in types)
        with self._reading(f"v{part}" for part in self._parts):
            return f"fun v : {together} => {self._printer.formula(self._equations)}"

    def text(self) -> str:
        """The definitions."""
        lines = [f"noncomputable def {self._head} (w : World K) :=\n  solution {self._condition()}"]
        for member, part in zip(self._members, self._parts, strict=True) if self._members[1:] else ():
            name = self._printer.symbols[member.name].replace("w.", "World.", 1)
            lines.append(f"noncomputable def {name} (w : World K) := ({self._head} w){part}")
        return "\n".join(lines)

    def _state(self, i: int, given: Sequence[str]) -> str:
        """A state of the whole system: the arguments of member `i`."""
        return "(.inr " * i + f"({'.inl ' * (i < len(self._members) - 1)}({', '.join(given)}))" + ")" * i

    def lemma(self, context: list[str]) -> str:
        """The theorem for `fact`. The lines of `context` bring in what is known of the draws' domains."""
        printer, last = self._printer, len(self._members) - 1
        premises = [printer.names(("condition", i), f"condition_{i}") for i in range(len(self._conditions))]
        unknowns, signs, sets, backups, shown, solved = [], iter(premises[2:]), [], [], [], []
        types = (" × ".join(map(printer.sorts.type, names(member.states))) or "Unit" for member in self._members)
        of_values = f"fun v : {' ⊕ '.join(map(bracket, types))} → K =>"
        for i, member in enumerate(self._members):
            given = [f"y_{j}" for j in range(len(member.states))]
            unknowns.append(f"({''.join(f'fun {y} => ' for y in given)}v {self._state(i, given)})")
        for i, member in enumerate(self._members):
            with printer.binding(names(member.states)) as given, self._reading(unknowns):
                sets.append(_nested("pairs", [printer.finite(*binder) for binder in member.states] or ["[()]"]))
                backup = printer.number(member.backup)
                proof = self._is_backup(member.backup, signs, "".join(f" {x} (by evident)" for x in given))
            backups.append(f"(parts {' '.join(given) or 'f'} => {of_values} {backup})")
            opened = "replace ⟨_, f⟩ := mem_pairs.mp f; " * len(given[1:])
            state = f"⟨{', '.join(given)}⟩" if given[1:] else "".join(given) or "_"
            shown.append(f"(by rintro {state} f; {opened}show IsBackup _ {of_values} {backup}; exact {proof})")
            inside = _nested("in_pairs", ["(by evident)"] * len(given) or ["(.head _)"])
            inside = "(in_right " * i + f"({'in_left ' * (i < last)}{inside})" + ")" * i
            solved.append(f"{''.join(f'fun {x} _ => ' for x in given)}f {self._state(i, given)} {inside}")
        lines = [
            *context,
            f"rintro ⟨{', '.join(premises)}⟩",
            f"refine solution_spec (condition := {self._condition()}) ?_",
            f"obtain ⟨v, f⟩ := bellman {premises[0]} {premises[1]} {_nested('beside', sets)}",
            f"  {_nested('Sum.elim', backups)}",
            f"  {_nested('all_beside', shown)}",
            f"exact ⟨({', '.join(unknowns)}), {', '.join(solved)}⟩",
        ]
        head = f"theorem {self._head}.equation (w : World K) (ok : w.Admissible) :"
        return "\n  ".join([head, f"  {printer.formula(self.fact)} := by", *lines])

    def _is_backup(self, backup: Tree, premises: Iterator[str], at: str) -> str:
        """Each row's signs, and then its mass, are among `premises`, as facts about the variables `at`."""
        choices, (_, _, (_, _, (_, _, row, _))) = backup[1:] if backup[0] == "sup" else ((), backup)
        with self._printer.binding(names(choices)) as given:
            at += "".join(f" {x} (by evident)" for x in given)
            heads = (f"IsBackup.best {self._printer.finite(*binder)} (by evident)" for binder in choices)
            start = "".join(f"{head} fun {x} _ => " for head, x in zip(heads, given, strict=True))
            return f"{start}IsBackup.move {self._weighted(row, premises, at)} ({next(premises)}{at})"

    def _weighted(self, row: Tree, premises: Iterator[str], at: str) -> str:
        op, *args = row
        if op == "just":
            return "(Weighted.just _)"
        if op == "+":
            return reduce("(Weighted.plus {} {})".format, [self._weighted(part, premises, at) for part in args])
        if op == "*":
            signs = [f"({next(premises)}{at})" for _ in args[:-1]]
            rest = self._weighted(args[-1], premises, at)
            return f"(Weighted.scale {reduce('(mul_nonneg {} {})'.format, signs)} {rest})" if signs else rest
        with self._printer.binding(names(args[0])) as given:
            rest = self._weighted(args[1], premises, at + "".join(f" {x} (by evident)" for x in given))
            return bracket("".join(f"Weighted.sum _ fun {x} _ => " for x in given) + rest)


def _nested(function: str, parts: Sequence[str]) -> str:
    return reduce(lambda rest, first: f"({function} {first} {rest})", reversed(parts))
