"""Values with no horizon, as solutions of Bellman's equation on finitely many states, with proofs that they exist."""

from collections.abc import Iterator
from functools import reduce

from verifier.kernel.syntax import Tree, names
from verifier.lean.sorts import argument
from verifier.lean.terms import Printer
from verifier.lean.text import NotExported, bracket

ENDLESS = "it has a value with no horizon on endlessly many histories, and an ordered field has no limits"


class FixedPoint:
    """`fact` says that where the backup contracts, the function that is defined meets its equation."""

    def __init__(self, printer: Printer, spec: Tree, fact: Tree) -> None:
        if len(spec["members"]) != 1 or not spec["members"][0]["over"]:
            raise NotExported("its Bellman equations are not for one function of states")
        self._printer, self.name, self.fact = printer, spec["members"][0]["name"], printer.fresh(fact)
        _, (_, *self._conditions), (_, self._equation) = self.fact
        _, self._states, (_, _, self._backup) = self._equation
        if any(domain[0] not in ("set", "list") for _, domain in self._states):
            raise NotExported(ENDLESS)
        self._head = printer.symbols[self.name].replace("w.", "World.", 1)
        self.proof = f"({self._head}.equation w ok)"

    def _about(self, unknown: str, tree: Tree) -> str:
        """A formula or a term, with `unknown` for the function that is being defined."""
        printer = self._printer
        own, printer.symbols[self.name] = printer.symbols[self.name], unknown
        text = printer.formula(tree) if tree is self._equation else printer.number(tree)
        printer.symbols[self.name] = own
        return text

    def _condition(self) -> str:
        return (
            f"fun v : {self._printer.function_type(self.name, len(self._states))} => {self._about('v', self._equation)}"
        )

    def text(self) -> str:
        """The definition."""
        for i, (variable, domain) in enumerate(self._states):
            self._printer.sorts.unify(
                argument(self.name, i), variable, *self._printer.members(domain) * (domain[0] == "set")
            )
        return f"noncomputable def {self._head} (w : World K) :=\n  solution {self._condition()}"

    def lemma(self, context: list[str]) -> str:
        """The theorem for `fact`. The lines of `context` bring in what is known of the draws' domains."""
        printer = self._printer
        premises = [printer.names(("condition", i), f"condition_{i}") for i in range(len(self._conditions))]
        with printer.binding(names(self._states)) as given:
            state, curried = bracket(", ".join(given)), f"(fun {' '.join(given)} => v ({', '.join(given)}))"
            sets = [printer.finite(variable, domain) for variable, domain in self._states]
            states = reduce(lambda rest, first: f"(pairs {first} {rest})", reversed(sets))
            backup = f"(fun f v => (parts {' '.join(given)} => {self._about(curried, self._backup)}) f)"
            shown = self._is_backup(self._backup, iter(premises[2:]), "".join(f" {x} (by evident)" for x in given))
        inside = reduce(lambda rest, _: f"(mem_pairs.mpr ⟨by evident, {rest}⟩)", given[1:], "(by evident)")
        opened = "".join("\n    replace ⟨_, f⟩ := mem_pairs.mp f" for _ in given[1:])
        lines = [
            *context,
            f"rintro ⟨{', '.join(premises)}⟩",
            f"refine solution_spec (condition := {self._condition()}) ?_",
            f"obtain ⟨v, f⟩ := bellman {premises[0]} {premises[1]} {states} {backup} <| by",
            f"  rintro {'⟨' + ', '.join(given) + '⟩' if given[1:] else given[0]} f{opened}",
            f"  exact {shown}",
            f"exact ⟨{curried}, fun {' '.join(f'{x} _' for x in given)} => f {state} {inside}⟩",
        ]
        head = (
            f"theorem {self._head}.equation (w : World K) (ok : w.Admissible) :\n    {printer.formula(self.fact)} := by"
        )
        return "\n  ".join([head, *lines])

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
