"""A statement as Lean declarations: its draws, its definitions, and the proposition that it makes."""

import re

from verifier.kernel import Theory
from verifier.kernel.syntax import Tree, parts, var
from verifier.language.display import text
from verifier.lean.clauses import Definition
from verifier.lean.fixed_points import FixedPoint
from verifier.lean.machines import RULES, Machines
from verifier.lean.sorts import outcome
from verifier.lean.terms import Printer
from verifier.lean.text import Names, comment

MAX_NAME = 28


class Statement:
    """`facts` has the formula and the Lean proof of each fact that the statement gives, by the checker's name for it.

    `context` has the lines that put the draws' domains among a proof's hypotheses.
    """

    def __init__(self, statement: Tree, printer: Printer) -> None:
        self._statement, self._printer, self._theory = statement, printer, Theory(statement)
        self._names, self._fields = Names.for_proofs("Admissible", "Item", "History", "World"), Names.for_proofs()
        self._specs = {spec["name"]: spec for spec in statement["definitions"]}
        self._waiting = dict(self._specs)
        self._definitions, self._lemmas, self._fixed_points = list[str](), list[str](), list[FixedPoint]()
        self._machines = Machines(printer, statement.get("machines", {}), self._names, self._definitions, self._lemmas)
        self.facts: dict[str, tuple[Tree, str]] = {}
        self._world, self._admissible, self._context = list[str](), list[str](), list[str]()
        for draw in statement["draws"]:
            (printer.sets if draw["is"] == "set" else printer.symbols)[draw["name"]] = self._text(
                draw["name"], draw["is"]
            )
        for spec in statement["definitions"]:
            printer.symbols |= {
                one["name"]: self._text(one["name"], about=_about(one)) for one in spec.get("members", [spec])
            }
        for draw in statement["draws"]:
            self._draw(draw)
        for name in self._specs:
            self._define(name)
        self.assumptions = [printer.names.fresh(f"assumption_{i}") for i in range(len(statement["assumptions"]))]
        for i, name in enumerate(self.assumptions):
            self.facts[f"assumption.{i}"] = self._formula(self._theory.facts[f"assumption.{i}"]), name
        self.goal = self._formula(self._theory.goal)
        self._proposition = self._assert()

    def _text(self, name: str, kind: str = "", about: str = "") -> str:
        return f"w.{self._names((kind == 'set', name), about if 0 < len(about) <= MAX_NAME else name)}"

    def _formula(self, formula: Tree) -> Tree:
        """`formula`, in which "for all" is as general as the types allow."""
        formula = self._printer.fresh(formula)
        binders = (binder for part, _ in parts(formula) if part[0] in ("forall", "exists") for binder in part[1])
        self._printer.sorts.general.update(variable for variable, domain in binders if domain == "any")
        return formula

    def _require(self, name: str, formula: str, always: bool = False) -> str:
        """Make `formula` a condition on the draws, and give its proof."""
        field = self._fields.fresh(name)
        self._admissible.append(f"{field} : {formula}")
        self._context += [f"have := ok.{field}"] * always
        return f"ok.{field}"

    def _draw(self, draw: Tree) -> None:
        printer, name = self._printer, draw["name"]
        if draw["is"] == "set":
            (place,), own = printer.members(("set", name)), printer.sets[name]
            self._world.append(f"{own[2:]} : List ({printer.sorts.type(place)})".replace("(K)", "K"))
            self._require(f"{name} is a set", f"IsSet {own}", True)
            for member in draw.get("holds", ()):
                self._require(f"{name} holds", f"{printer.into(member, place, 65)} ∈ {own}", True)
        else:
            arity, domain = self._theory.arities[name], draw.get("values", "any")
            printer.sorts.flow(printer.members(domain), outcome(name))
            self._world.append(f"{printer.symbols[name][2:]} : {printer.function_type(name, arity)}")
            with printer.binding([f"x{i}" for i in range(arity)]) as given:
                if inside := printer.inside(f"({' '.join([printer.symbols[name], *given])})", domain):
                    proof = self._require(f"{name} values", f"∀ {' '.join(given)}, " * bool(given) + inside, True)
        for key in ("at_least", "above", "at_most", "below", "sign", "mass", "deterministic"):
            if (fact := f"{name}.{key}") in self._theory.facts and (key in draw or key in ("sign", "mass")):
                formula = self._formula(self._theory.facts[fact])
                self.facts[fact] = formula, self._require(fact, printer.formula(formula))
        if draw["is"] == "function" and domain[0] == "list":
            formula = self._formula(self._theory.facts[f"{name}.options"])
            binders = formula[1] if arity else ()
            with printer.binding([variable for variable, _ in binders]) as given:
                call = printer.call(proof, name, [var(variable) for variable, _ in binders], 1024)
                each = "".join(f"fun {x}{' _' * (d != 'any')} => " for x, (_, d) in zip(given, binders, strict=True))
            self.facts[f"{name}.options"] = formula, f"(show {printer.formula(formula)} from {each}one_of {call})"

    def _define(self, name: str) -> None:
        """Declare `name`, after all that it uses."""
        if (spec := self._waiting.pop(name, None)) is None:
            return
        machines = [self._statement["machines"][spec[key]] for key in ("machine", "policy") if spec.get(key)]
        bodies = [body for _, body in self._theory.clauses.get(name, ())]
        used = [part[1] for body in bodies for part, _ in parts(body) if part[0] == "app"]
        for other in [*(machine.get(rule) for machine in machines if spec["is"] != "after" for rule in RULES), *used]:
            self._define(other)
        about = list(filter(None, map(_about, spec.get("members", [spec]))))
        self._definitions.append("".join(f"{comment(words)}\n" for words in about[:1]) + self._definition(name, spec))

    def _definition(self, name: str, spec: Tree) -> str:
        kind = spec.get("is", "function")
        if kind == "fixed point":
            first, *others = (self._printer.symbols[member["name"]] for member in spec["members"])
            whole = self._names.fresh(name) if others else first.removeprefix("w.")
            point = FixedPoint(self._printer, spec, self._theory.facts[f"{name}.equation"], whole)
            self._fixed_points.append(point)
            self.facts[f"{name}.equation"] = point.fact, point.proof
            return point.text()
        if kind == "belief":
            self._printer.sorts.widths[name] = 2
        definition = Definition(self._printer, name, self._theory.clauses[name], name in self._theory.rows)
        if kind == "belief":
            return self._machines.belief(spec, definition)
        if kind in ("value", "action value"):
            return self._machines.value(spec, definition)
        self._lemmas += definition.lemmas("recur") if definition.counts_down else []
        return definition.text()

    def _assert(self) -> str:
        def line(about: Tree, formula: Tree) -> str:
            words = ": ".join(filter(None, [about.get("kind"), about.get("says")]))
            return f"{comment(words, doc=False)}\n  " * bool(words) + self._printer.formula(formula, 1)

        given = (self.facts[f"assumption.{i}"][0] for i in range(len(self.assumptions)))
        premises = "".join(f"{line(*pair)} →\n  " for pair in zip(self._statement["assumptions"], given, strict=True))
        goals = " ∧\n  ".join(line(*pair) for pair in zip(self._statement["goals"], self.goal[1:], strict=True))
        head = "def Statement (K : Type) [OrderedField K] : Prop := ∀ w : World K, w.Admissible →"
        return f"{head}\n  {premises}{goals}"

    @property
    def context(self) -> list[str]:
        """The lines that open a proof."""
        return self._context + ["have := Item.length_natural (K := K)"] * self._printer.items.has_length

    def lemmas(self) -> list[str]:
        """What proofs need to know of the definitions."""
        points = [point.lemma(self._context) for point in self._fixed_points]
        return [*self._printer.items.lemmas(), *self._lemmas, *points]

    def declarations(self) -> list[str]:
        """All that a reader must check. Ask for it last, since a proof may make tuples of its own."""
        world = "\n  ".join(["/-- The drawn objects. -/\nstructure World (K : Type) where", *self._world])
        head = "/-- Each lies in its domain. -/\nstructure World.Admissible (w : World K) : Prop where"
        admissible = "\n  ".join([head, *self._admissible])
        return [*self._printer.items.declarations(), world, admissible, *self._definitions, self._proposition]


def _about(definition: Tree) -> str:
    """What a definition stands for in the claim, if the statement says."""

    def listed(tree: Tree) -> Tree:
        return list(map(listed, tree)) if isinstance(tree, tuple) else tree

    return re.sub(r"\bmdp\.(?=\w+\()", "", text(listed(definition["as"]))) if "as" in definition else ""
