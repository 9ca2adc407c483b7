"""What is known at one place in a proof, and the steps that led there. Each method writes the step that it takes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from verifier.prove.unbounded.algebra import Atom, Monomial, Poly, Table, Tree
from verifier.prove.unbounded.forms import Forms, Theory
from verifier.prove.unbounded.formulas import COMPARISONS, for_all, plain, put, stripped, words
from verifier.prove.unbounded.matching import Matcher

Step = dict[str, Any]
Proof = list[Step]
Tactic = Callable[["Context", Tree], Proof | None]
"""Proves a goal in a context that is its own to change, and gives the whole proof; or gives None."""
MAX_REPEATS = 12
UNMATCHED = ("square", "natural", "whole", "ln.product", "if.")
"""Facts of arithmetic that would match everything. Tactics name them when they need them."""
QUICK = 60_000
SUBPROOFS = ("proof", "base", "step")


def subproofs(step: Step) -> list[Proof]:
    """The proofs inside a step."""
    return [*(step[key] for key in SUBPROOFS if key in step), *step.get("proofs", ())]


class OutOfWork(Exception):
    """The search has done all the work allowed."""


class Budget:
    """The work that is `left` for a claim. `when_slow` is called once, when it has used `QUICK` of it."""

    def __init__(self, work: int, when_slow: Callable[[], None] = lambda: None) -> None:
        self.left, self._alarm, self._when_slow = work, work - QUICK, [when_slow]

    def spend(self, work: int) -> None:
        """Count work."""
        self.left -= work
        if self.left < self._alarm and self._when_slow:
            self._when_slow.pop()()
        if self.left < 0:
            raise OutOfWork


class Problem:
    """What all the contexts of one statement share."""

    def __init__(self, statement: Tree, theory: Theory, budget: Budget) -> None:
        self.statement, self.theory, self.spend = statement, theory, budget.spend
        self.table = Table(self.spend)
        self._names = Counter[str]()
        self._mentions: dict[int, tuple[Step, frozenset[str]]] = {}
        self._taken = set(words(statement))
        self.definitions = {one["name"]: one for one in statement["definitions"]}
        self.rows = {draw["name"]: draw for draw in statement["draws"] if draw["is"] == "row"}
        fixed_points = [one for one in statement["definitions"] if one.get("is") == "fixed point"]
        self.endless = {member["name"]: (one, member) for one in fixed_points for member in one["members"]}
        """Each value with no horizon, with its fixed point and its own entry there."""
        rates = [one.get("discount", one).get("rate") for one in statement["definitions"]]
        rates += [("app", draw["name"]) for draw in statement["draws"] if "at_most" in draw or "below" in draw]
        self.rates = list(dict.fromkeys(x[1] for x in rates if x and x[0] == "app" and theory.arities.get(x[1]) == 0))
        """The constants that may serve as the discount, the likeliest first."""

    def mentions(self, step: Step) -> frozenset[str]:
        """The names of the facts and constants that were made by a proof, and that `step` has at any depth."""
        if id(step) not in self._mentions:
            own = words([part for key, part in step.items() if key not in (*SUBPROOFS, "proofs")])
            inner = (self.mentions(one) for proof in subproofs(step) for one in proof)
            self._mentions[id(step)] = step, frozenset(x.partition(".")[0] for x in own if "@" in x).union(*inner)
        return self._mentions[id(step)][1]

    def name(self, stem: str) -> str:
        """A name for a fact or a constant that nothing else has."""
        self._names[stem := stem.rpartition(".")[2].partition("@")[0]] += 1
        name = f"{stem}@{self._names[stem]}"
        return self.name(stem) if name in self._taken else name


@dataclass(eq=False)
class Fact:
    """For all `binders`, on the `premise` if there is one, a comparison. `cost` is what the search pays to use it."""

    name: str
    binders: Tree
    premise: Tree | None
    relation: Tree
    cost: int
    forms: Forms
    _instances: dict[tuple[Poly, ...], Poly] = field(default_factory=dict)
    _matches: dict[tuple[Monomial, Monomial], list[tuple[Poly, ...]]] = field(default_factory=dict)

    @property
    def op(self) -> str:
        """How its gap compares with 0: "==", ">=" or ">"."""
        return self.relation[0].replace("<", ">")

    @cached_property
    def variables(self) -> Monomial:
        """The variables of `pattern`."""
        return tuple(self.forms.table.fresh(domain) for _, domain in self.binders)

    @cached_property
    def pattern(self) -> Poly:
        """Its greater side less its smaller."""
        return self.instance(tuple(x.poly for x in self.variables))

    def instance(self, args: tuple[Poly, ...]) -> Poly:
        """The gap at these arguments."""
        if args not in self._instances:
            scope = {name: x for (name, _), x in zip(self.binders, args, strict=True)}
            self._instances[args] = self.forms.gap(self.relation, scope)
        return self._instances[args]

    @cached_property
    def triggers(self) -> list[tuple[Hashable, Monomial]]:
        """The monomials that mention every variable, each under the head of one of its factors."""
        found = []
        for monomial in self.pattern:
            if monomial and Poly({monomial: 1}).free.issuperset(self.variables):
                lead = max(monomial, key=lambda x: (x.op != "var", len(x.free), len(x.args), x))
                found += [(lead.head, monomial)] * (lead.op != "var" or lead.domain[0] == "set")
        return found

    def matches(self, pattern: Monomial, target: Monomial) -> list[tuple[Poly, ...]]:
        """Arguments at which its monomial `pattern` may divide `target`."""
        if (found := self._matches.get((pattern, target))) is None:
            bindings = Matcher(self.forms, self.variables).factors(pattern, target, {})
            found = [tuple(one[x] for x in self.variables) for one in bindings if len(one) == len(self.variables)]
            found = [args for args in found if not any(map(_is_runaway, args))]
            self._matches[pattern, target] = found
        return found


def _is_runaway(poly: Poly) -> bool:
    """Whether `poly` is far longer written out than it has parts, as a history is after some deterministic steps."""
    sizes: dict[Atom, int] = {}

    def size(atom: Atom) -> int:
        if atom not in sizes:
            sizes[atom] = 1 + sum(size(x) for arg in atom.args for x in arg.atoms)
        return sizes[atom]

    return bool(poly.made) and size(poly.atoms[0]) > MAX_REPEATS * len(sizes)


class Context:
    """`known` has every formula by name, and `facts` those that are comparisons. `notes` is for tactics to remember."""

    def __init__(self, problem: Problem, forms: Forms) -> None:
        self.problem, self.table, self.forms = problem, problem.table, forms
        self.known: dict[str, Tree] = {}
        self.facts: dict[str, Fact] = {}
        self.notes: dict[Hashable, Any] = {}
        self.steps: Proof = []

    def fork(self) -> Context:
        """The context of a subproof."""
        other = Context(self.problem, self.forms)
        other.known, other.facts, other.notes = dict(self.known), dict(self.facts), dict(self.notes)
        return other

    def finish(self, rule: str, **parts: Any) -> Proof:
        """The steps so far and a last one, less those that nothing later needs."""
        return self.then([{"rule": rule, **parts}])

    def then(self, rest: Proof) -> Proof:
        """The same, for the steps of a proof that was found in a fork."""
        kept = rest[::-1]
        needed = set[str]().union(*map(self.problem.mentions, kept))
        for step in reversed(self.steps):
            made = [step.get("name", "").partition(".")[0], *step.get("names", ())]
            if step["rule"] not in ("have", "apply", "obtain", "supremum") or not needed.isdisjoint(made):
                kept.append(step)
                needed |= self.problem.mentions(step)
        return kept[::-1]

    def learn(self, name: str, formula: Tree, cost: int = 2) -> None:
        """Know `formula` and its parts, and name what it says exists."""
        binders, body = stripped(formula)
        self.known[name] = for_all(binders, body)
        premise, conclusion = (body[1], plain(body[2])) if body[0] == "implies" else (None, body)
        if body[0] == "and":
            for i, part in enumerate(body[1:]):
                self.learn(f"{name}.{i}", for_all(binders, part), cost)
        elif any(domain[0] == "function" for _, domain in binders):
            return
        elif body[0] == "exists":
            self.obtain(name, cost)
        elif conclusion[0] in COMPARISONS and not name.startswith(UNMATCHED):
            self.facts[name] = Fact(name, binders, premise, conclusion, cost, self.forms)

    def declare(self, domain: Tree, given: Tree = (), stem: str = "") -> tuple[str, Tree]:
        """A new symbol in `domain` that depends on the variables `given`, and the term for it."""
        name = self.problem.name(stem or self.table.stem(domain))
        extra = tuple((f"_{i}", "any") for i in range(domain[1])) if domain[0] == "function" else ()
        self.forms.values[name] = "any" if extra else domain
        term = ("app", name, *(("var", x) for x, _ in given + extra))
        if domain[0] == "list":
            self.learn(f"{name}.options", for_all(given, ("or", *(("==", term, x) for x in domain[1:]))))
        return name, ("lambda", extra, term) if domain[0] == "function" else term

    def step(self, rule: str, stem: str, formula: Tree, cost: int = 2, /, **parts: Any) -> str:
        """Write a step that learns `formula`, and give its name."""
        name = self.problem.name(stem)
        self.steps.append({"rule": rule, "name": name, **parts})
        self.learn(name, formula, cost)
        return name

    def obtain(self, fact: str, cost: int) -> str:
        """Name what `fact` says exists."""
        outer, (_, inner, body) = stripped(self.known[fact])
        given = tuple((self.problem.name(x), domain) for x, domain in outer)
        made = [self.declare(domain, given) for _, domain in inner]
        images = {x: ("var", y) for (x, _), (y, _) in zip(outer, given, strict=True)}
        images |= {x: term for (x, _), (_, term) in zip(inner, made, strict=True)}
        formula, names = for_all(given, put(body, images)), [name for name, _ in made]
        self.notes["obtained", fact] = name = self.step("obtain", "chosen", formula, cost, fact=fact, names=names)
        return name

    def fix(self, goal: Tree) -> tuple[Tree, list[Tree]]:
        """Open the "for all"s of `goal`: what is left, and the new constants."""
        binders, body = stripped(goal)
        made = [self.declare(domain, stem=x.partition("@")[0].strip("0123456789_#.")) for x, domain in binders]
        self.steps += [{"rule": "fix", "names": [name for name, _ in made]}] * bool(made)
        terms = [term for _, term in made]
        return plain(put(body, {x: term for (x, _), term in zip(binders, terms, strict=True)})), terms

    def have(self, formula: Tree, tactic: Tactic, stem: str = "lemma", cost: int = 2) -> str | None:
        """The name of `formula` as a fact, if `tactic` proves it."""
        proof = tactic(self.fork(), formula)
        return None if proof is None else self.step("have", stem, formula, cost, formula=formula, proof=proof)

    def apply(
        self, fact: str, terms: Sequence[Tree] = (), tactic: Tactic | None = None, cost: int = 2, stem: str = "instance"
    ) -> str | None:
        """The name of an instance of `fact`; with a `tactic`, of its conclusion, if that proves the premise."""
        binders, body = stripped(self.known[fact])
        formula = plain(
            put(for_all(binders[len(terms) :], body), dict(zip((x for x, _ in binders), terms, strict=False)))
        )
        parts: dict[str, Any] = {"fact": fact, "with": list(terms)}
        if tactic is not None:
            if (proof := tactic(self.fork(), formula[1])) is None:
                return None
            formula, parts["proof"] = formula[2], proof
        return self.step("apply", stem, formula, cost, **parts)

    def split(
        self, rule: str, cases: Iterable[Tree], prove: Callable[[Context, str], Proof | None], **parts: Any
    ) -> Proof | None:
        """Finish by `cases`, if `prove` succeeds in each, given its context and the name of its hypothesis."""
        name, proofs = self.problem.name("case"), []
        for case in cases:
            (inner := self.fork()).learn(name, case, 1)
            if (proof := prove(inner, name)) is None:
                return None
            proofs.append(proof)
        return self.finish(rule, name=name, proofs=proofs, **parts)

    def rewrite(self, fact: str) -> None:
        """From now on, read the left side of the equation `fact` as its right."""
        binders, (_, left, right) = stripped(self.known[fact])
        if binders:
            key: Any = (left[2][1], len(left[1]), *(self.forms.term(x, {}) for x in left[2][2:]))
            self.forms = self.forms.rewriting(key, right[2])
        else:
            self.forms = self.forms.rewriting(self.forms.term(left, {}).atom, right)
        self.steps.append({"rule": "rewrite", "fact": fact})
        self.facts = {
            name: Fact(name, one.binders, one.premise, one.relation, one.cost, self.forms)
            for name, one in self.facts.items()
        }
        self.notes = {key: note for key, note in self.notes.items() if not _is_about_atoms(key)}

    def formula(self, op: str, gap: Poly, variables: Iterable[Atom] = ()) -> Tree:
        """The formula that `gap op 0` for all `variables`."""
        return for_all(self.table.binders(variables), self.table.relation(op, gap))


def _is_about_atoms(key: Hashable) -> bool:
    return isinstance(key, tuple) and key[0] in ("sign", "maximum", "opened", "cleared", "instance", "tried")


def term(times: Tree, *facts: Sequence[Tree], over: Tree = ()) -> Step:
    """One term of a `sum` step."""
    return {**({"over": over} if over else {}), "times": times, "facts": [list(use) for use in facts]}
