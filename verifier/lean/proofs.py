"""A certificate's proof as Lean tactics, step for step."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from verifier.kernel.syntax import FALSE, Tree, bind, names, negate, number, parts, positive, prefix, substitute, var
from verifier.kernel.theory import ARITHMETIC, options
from verifier.lean.signs import NONNEGATIVE, POSITIVE, ZERO, Signed, product, total
from verifier.lean.sorts import argument, outcome
from verifier.lean.terms import ATOM, Printer
from verifier.lean.text import NO_LOGARITHM, NotExported, bracket, listing, numeral

EVIDENT = "(by evident)"


class Fact(NamedTuple):
    """A formula, and a Lean term that proves it."""

    formula: Tree
    proof: str


class Branch:
    """A `goal` and the known `facts`, as the checker has them. The method that a step names gives its tactics."""

    def __init__(self, printer: Printer, facts: dict[str, Fact], symbols: dict[str, str], goal: Tree) -> None:
        self.printer, self.facts, self.symbols, self.goal = printer, facts, symbols, positive(goal)

    def fork(self, goal: Tree) -> Branch:
        """A branch for another goal, with all that is known here."""
        return Branch(self.printer, dict(self.facts), dict(self.symbols), goal)

    def prove(self, proof: Tree) -> list[str]:
        """The lines of a proof."""
        lines: list[str] = []
        for step in proof:
            lines += getattr(self, f"_{step['rule']}")(step)
            self.goal = positive(self.goal)
        return lines

    def learn(self, name: str, formula: Tree, proof: str | None = None) -> str:
        """Know `formula`, and each part of a conjunction. Gives its proof, by default a new hypothesis."""
        binders, body = prefix(formula)
        fact = self.facts[name] = Fact(bind("forall", binders, body), proof or self.printer.names.fresh(name))
        given = " ".join(f"y_{i}" for i in range(sum(1 + _is_proper(domain) for _, domain in binders)))
        for i, part in enumerate(body[1:] if body[0] == "and" else ()):
            path = ".2" * i + ".1" * (i < len(body) - 2)
            own = f"(fun {given} => ({fact.proof} {given}){path})" if given else f"{fact.proof}{path}"
            self.learn(f"{name}.{i}", bind("forall", binders, part), own)
        return fact.proof

    def _fact(self, name: str) -> Fact:
        if name in self.facts:
            return self.facts[name]
        if name.startswith("ln."):
            raise NotExported(NO_LOGARITHM)
        formula = self.printer.fresh(ARITHMETIC[name])
        self.printer.sorts.unify(*names(formula[1]))
        return Fact(formula, f"(fact_{name.replace('.', '_')} (K := K))")

    def _read(self, tree: Tree, variables: dict[str, str] | None = None) -> Tree:
        return self.printer.fresh(tree, variables, self.symbols)

    def _declare(self, name: str, variable: str, domain: Tree, given: Tree = ()) -> tuple[Tree, str]:
        """A new symbol that stands for `variable`, as a function of `given`: its term, and its identifier."""
        printer = self.printer
        symbol = self.symbols[name] = printer.unique(name)
        printer.symbols[symbol] = printer.names.fresh(name)
        extra = tuple((printer.unique("x"), "any") for _ in range(domain[1] if domain[0] == "function" else 0))
        for i, other in enumerate(names(given + extra)):
            printer.sorts.unify(argument(symbol, i), other, *[argument(variable, i - len(given))] * (i >= len(given)))
        printer.sorts.flow(printer.members(domain), variable)
        printer.sorts.unify(outcome(symbol), outcome(variable) if domain[0] == "function" else variable)
        term = ("app", symbol, *map(var, names(given + extra)))
        if domain[0] == "list":
            formula = bind("forall", given, options(term, domain))
            with printer.binding(names(given)):
                inside = (
                    f"(by evident : {printer.inside(printer.typed(term, printer.sorts.is_item(variable)), domain)})"
                )
                proof = f"{self._lambda(given)}one_of {inside}"
            self.learn(f"{name}.options", formula, f"(show {printer.formula(formula)} from {proof})")
        return ("lambda", extra, term) if domain[0] == "function" else term, printer.symbols[symbol]

    def _lambda(self, binders: Tree) -> str:
        given = (self.printer.scope[x] + " _" * _is_proper(domain) for x, domain in binders)
        return f"fun {' '.join(given)} => " * bool(binders)

    def _introduce(self, chosen: Sequence[str], binders: Tree) -> tuple[dict[str, Tree], list[str]]:
        """Symbols for variables: their terms, and the names for them and for the proofs that they are in range."""
        images, given = {}, []
        for name, (variable, domain) in zip(chosen, binders, strict=True):
            images[variable], identifier = self._declare(name, variable, domain)
            given += [identifier, *["_"] * _is_proper(domain)]
        return images, given

    def _arguments(self, binders: Tree, terms: Sequence[Tree]) -> tuple[dict[str, Tree], list[str]]:
        """Terms for variables, and their text, each followed by a proof that it is in range."""
        printer, images, given = self.printer, {}, []
        for (variable, domain), term in zip(binders, terms, strict=True):
            if domain[0] == "function":
                for i, other in enumerate(names(term[1])):
                    printer.sorts.unify(other, argument(variable, i))
                images[variable] = ("lambda", term[1], printer.standing_for(outcome(variable), term[2]))
                with printer.binding(names(term[1])):
                    given.append(f"({self._lambda(term[1])}{printer.into(term[2], outcome(variable), 0)})")
                continue
            printer.sorts.flow(printer.members(domain), variable)
            images[variable] = printer.standing_for(variable, term, domain)
            text = printer.typed(term, printer.sorts.is_item(variable))
            if term[0] not in ("var", "app"):
                text = f"({text} : {printer.sorts.type(variable)})"
            given += [text, *[EVIDENT] * _is_proper(domain)]
        return images, given

    def _instance(self, formula: Tree, terms: Sequence[Tree]) -> tuple[Tree, list[str]]:
        op, binders, body = formula
        images, given = self._arguments(binders[: len(terms)], terms)
        return positive(substitute(bind(op, binders[len(terms) :], body), images)), given

    def _have(self, step: Tree) -> list[str]:
        formula = self._read(step["formula"])
        lines = self.fork(formula).prove(step["proof"])
        return [f"have {self.learn(step['name'], formula)} : {self.printer.formula(formula)} := by", *_indent(lines)]

    def _apply(self, step: Tree) -> list[str]:
        (formula, proof), lines = self._fact(step["fact"]), []
        if step.get("with"):
            formula, given = self._instance(formula, list(map(self._read, step["with"])))
            proof = " ".join([proof, *given])
        if "proof" in step:
            proof, lines, formula = f"{proof} <| by", self.fork(formula[1]).prove(step["proof"]), formula[2]
        return [f"have {self.learn(step['name'], formula)} := {proof}", *_indent(lines)]

    def _fix(self, step: Tree) -> list[str]:
        binders, body = prefix(self.goal)
        images, given = self._introduce(step["names"], binders)
        self.goal = substitute(body, images)
        return [f"intro {' '.join(given)}"] * bool(given)

    def _assume(self, step: Tree) -> list[str]:
        _, premise, self.goal = self.goal
        return [f"intro {self.learn(step['name'], premise)}"]

    def _obtain(self, step: Tree) -> list[str]:
        printer, (formula, proof), lines = self.printer, self._fact(step["fact"]), []
        outer, (_, inner, body) = prefix(formula)
        for i, (name, (variable, domain)) in enumerate(zip(step["names"], inner, strict=True)):
            rest = bind("exists", inner[i + 1 :], body)
            term, symbol = self._declare(name, variable, domain, outer)
            body, known = substitute(body, {variable: term}), printer.names.fresh(step["name"])
            if not outer:
                lines.append(f"obtain ⟨{symbol}, {'_, ' * _is_proper(domain)}{known}⟩ := {proof}")
            else:
                after = printer.formula(bind("forall", outer, substitute(rest, {variable: term})), 1)
                lines += self._skolem(symbol, known, after, Fact((outer, variable, domain, rest), proof))
            proof = known
        self.learn(step["name"], bind("forall", outer, body), proof)
        return lines

    def _skolem(self, symbol: str, known: str, after: str, fact: Fact) -> list[str]:
        """From "for all `outer` there is a `variable`", a function whose values are always in range."""
        printer, (outer, variable, domain, rest) = self.printer, fact.formula
        with printer.binding([*names(outer), variable]) as (*given, y):
            kind, xs = printer.variable_type(variable, domain), " ".join(given)
            types = [printer.variable_type(*binder) for binder in outer]
            function, typed = " → ".join([*types, kind]), " ".join(map("({} : {})".format, given, types))
            inside, meets = f"(fun {y} : {kind} => {printer.inside(y, domain) or 'True'})", printer.formula(rest)
            at = " ".join(
                [fact.proof, *(x + f" {EVIDENT}" * _is_proper(d) for x, (_, d) in zip(given, outer, strict=True))]
            )
            in_range = printer.inside(f"({symbol} {xs})", domain) or "True"
            some = {"set": f"(IsSet.member {EVIDENT})", "list": "⟨_, .head _⟩", "history": "⟨_, .empty⟩"}.get(
                domain[0], "⟨0, by evident⟩" if _is_proper(domain) else "⟨default, trivial⟩"
            )
            exists = at if _is_proper(domain) else f"({at}).elim fun v f => ⟨v, trivial, f⟩"
            conditions = f"{inside} (fun {y} => {meets})"
            return [
                f"obtain ⟨{symbol}, _, {known}⟩ : ∃ {symbol} : {function}, (∀ {typed}, {in_range}) ∧ {after} :=",
                f"  ⟨fun {xs} => pick {conditions}, fun {xs} => pick_inside {conditions} {some},",
                f"    {self._lambda(outer)}pick_meets {conditions} ({exists})⟩",
            ]

    def _witness(self, step: Tree) -> list[str]:
        self.goal, given = self._instance(self.goal, list(map(self._read, step["with"])))
        return [f"refine ⟨{', '.join(given)}, ?_⟩"] * bool(given)

    def _choose(self, step: Tree) -> list[str]:
        options = self.goal[1:]
        place, self.goal = step["place"] % len(options), options[step["place"]]
        return ["apply Or.inr"] * place + ["apply Or.inl"] * (place < len(options) - 1)

    def _swap(self, step: Tree) -> list[str]:
        _, over, term = self._read(("forall", step.get("over", ()), step["term"]))
        *outer, (*inner, body) = term
        formula = bind("forall", over, ("==", term, (*inner, (*outer, body))))
        first, second = ([op] * (len(binders) if op == "sum" else 1) for op, binders, *_ in (outer, inner))
        with self.printer.binding(names(over)):
            proof = self._lambda(over) + _swapped(first, second)
        return [f"have {self.learn(step['name'], formula)} : {self.printer.formula(formula)} := {proof}"]

    def _contradict(self, step: Tree) -> list[str]:
        opposite, self.goal = negate(self.goal), FALSE
        name, text = self.learn(step["name"], opposite), self.printer.formula(opposite)
        return [f"refine Opposite.contradict (q := {text}) (by opposite) fun {name} => ?_"]

    def _rewrite(self, step: Tree) -> list[str]:
        formula, proof = self._fact(step["fact"])
        binders, (_, left, right) = prefix(formula)
        if not binders:
            return [f"have := Rewrite.mk {proof}"]
        rows = (bracket(self.printer.typed_row(side[2], names(left[1]))) for side in (left, right))
        given = [f"y_{i}" for i in range(len(left[1]))]
        same = f"fun f => {proof} fun {' '.join(given)} => f ({', '.join(given)})"
        for i, place in enumerate(names(left[1])):
            self.printer.sorts.unify(place, argument(binders[0][0], i))
        return [f"have : Rewrite (SameMeans {' '.join(rows)}) := ⟨{same}⟩"]

    def _supremum(self, step: Tree) -> list[str]:
        printer = self.printer
        _, over, term = self._read(("forall", step.get("over", ()), step["term"]))
        with printer.binding(names(over)):
            start = self._lambda(over)
            if term[0] == "max":
                bound, best = ("and", *((">=", term, x) for x in term[1:])), options(term, term)
                places = (".tail _ <| " * i + ".head _" for i in range(len(term) - 1))
                among = f"one_of (greatest_mem {listing(map(printer.number, term[1:]))} (List.cons_ne_nil _ _))"
                proofs = [_tuple([f"le_greatest ({place})" for place in places]), among]
            else:
                binders, body = term[1:]
                bound, best = ("forall", binders, (">=", term, body)), ("exists", binders, ("==", term, body))
                given = " ".join(f"y_{i} z_{i}" for i in range(len(binders)))
                above = "".join(f"below_max z_{i} <| " for i in range(len(binders)))
                attained = f"attained {EVIDENT} rfl fun _ f => " + f"attained {EVIDENT} f fun _ f => " * len(
                    binders[1:]
                )
                proofs = [f"fun {given} => {above}le_refl _", f"{attained}f"]
        formulas = {".bound": bind("forall", over, bound), ".best": bind("forall", over, best)}
        return [
            f"have {self.learn(step['name'] + key, formula)} : {printer.formula(formula)} := {start}{proof}"
            for (key, formula), proof in zip(formulas.items(), proofs, strict=True)
        ]

    def _known(self, step: Tree) -> list[str]:
        formula, proof = self._fact(step["fact"])
        for first, second in zip(_unranged(formula), _unranged(self.goal), strict=False):
            self.printer.sorts.unify(first, second)
        return [f"exact {proof}"]

    def _both(self, step: Tree) -> list[str]:
        op, *args = self.goal
        goals = args if op == "and" else [(">=", *args), ("<=", *args)]
        if op == "==" and self.printer.compares_items(*self.goal):
            raise NotExported("its proof puts tuples in order")
        proofs = [self.fork(goal).prove(proof) for goal, proof in zip(goals, step["proofs"], strict=True)]
        if len(proofs) == 1:
            return proofs[0]
        return [f"refine {_tuple(['?_'] * len(goals))}" if op == "and" else "apply le_antisymm", *_bullets(proofs)]

    def _split(self, cases: Sequence[Tree], proof: str, step: Tree) -> list[str]:
        branches = [self.fork(self.goal) for _ in cases]
        given = [branch.learn(step["name"], case) for branch, case in zip(branches, cases, strict=True)]
        proofs = [branch.prove(its) for branch, its in zip(branches, step["proofs"], strict=True)]
        if len(cases) < 2:
            return [f"have {given[0]} := {proof}", *proofs[0]] if cases else [f"exact False.elim {proof}"]
        return [f"obtain {' | '.join(given)} := {proof}", *_bullets(proofs)]

    def _either(self, step: Tree) -> list[str]:
        (op, *args), proof = self._fact(step["fact"])
        if op == "or":
            return self._split(args, proof, step)
        if self.printer.compares_items(op, *args):
            raise NotExported("its proof puts tuples in order")
        return self._split([(">", *args), ("<", *args)], f"apart {proof}", step)

    def _cases(self, step: Tree) -> list[str]:
        cases = [formula := self._read(step["formula"]), negate(formula)]
        yes, no = (bracket(self.printer.formula(case)) for case in cases)
        return self._split(cases, f"(by opposite : Opposite {yes} {no}).cases", step)

    def _induction(self, step: Tree) -> list[str]:
        ((x, domain), *rest), body = prefix(self.goal)
        branch, is_history = self.fork(self.goal), domain[0] == "history"
        binders = [(self.printer.unique("x"), one) for one in ((domain, *domain[1:]) if is_history else ("nat",))]
        images, given = branch._introduce(step["names"], binders)
        new = list(images.values())
        least = ("make", "empty") if is_history else "0" if domain == "nat" else ("-", "0", new[0])
        base, known, goal = (
            substitute(bind("forall", rest, body), {x: image})
            for image in (least, new[0], ("make", "then", *new) if is_history else ("+", new[0], "1"))
        )
        first, later = branch.fork(base).prove(step["base"]), branch.fork(goal)
        hypothesis = " ".join([*given, later.learn(step["name"], known)])
        second = later.prove(step["step"])
        if is_history:
            arms = ["| empty =>", *_indent(first), f"| step {hypothesis} =>", *_indent(second)]
            return ["intro v f", "induction f with", *arms]
        first = [f"intro {' '.join(given)}"] * (domain == "int") + first
        rule = "natural" if domain == "nat" else "whole"
        return [f"refine {rule}_induction ?_ ?_", *_bullets([first, [f"intro {hypothesis}", *second]])]

    def _gap(self, name: str, *terms: Tree) -> Signed:
        """That a fact's greater side less its smaller has a sign, at these terms."""
        formula, proof = self._fact(name)
        if terms:
            formula, given = self._instance(formula, terms)
            proof = f"({' '.join([proof, *given])})"
        if self.printer.compares_items(*formula):
            proof = f"(congrArg Item.value {proof})"
        sign, rule = {"==": (ZERO, "eq"), ">": (POSITIVE, "lt"), "<": (POSITIVE, "lt")}.get(
            formula[0], (NONNEGATIVE, "le")
        )
        return Signed(sign, f"(gap_{rule} {proof})")

    def _gaps(self, uses: Tree, variables: dict[str, str]) -> list[Signed]:
        return [self._gap(name, *(self._read(term, variables) for term in terms)) for name, *terms in uses]

    def _summand(self, term: Tree) -> Signed:
        printer, over = self.printer, term.get("over", ())
        variables = {name: printer.unique(name) for name in names(over)}
        sets = [printer.finite(variables[name], self._read(domain)) for name, domain in over]
        with printer.binding(list(variables.values())) as given:
            gaps = self._gaps(term["facts"], variables)
            if any(gap.sign == ZERO for gap in gaps):
                times = printer.number(self._read(term["times"], variables), ATOM)
                sign, proof = ZERO, f"(times_zero (K := K) {times} {product(gaps).proof})"
            else:
                times = f"(by by_form : (0 : K) < {numeral(number(term['times']))})"
                sign, proof = product([Signed(POSITIVE, times)] * (term["times"] != "1") + gaps)
        for x, members in zip(reversed(given), reversed(sets), strict=True):
            proof = f"(sum_{sign} {members} {f'{EVIDENT} ' * (sign == POSITIVE)}fun {x} _ => ({proof} :))"
        return Signed(sign, proof)

    def _sum(self, step: Tree) -> list[str]:
        if self.goal != FALSE and self.printer.compares_items(*self.goal):
            uses = [use for term in step["terms"] if not term.get("over") for use in term["facts"]]
            links = [self._equation(*use) for use in uses]
            return [*(f"have := Link.mk ({proof})" for proof in links if proof), "normalise"]
        scale = product(self._gaps(step.get("scale", ()), {})).proof
        whole = total(list(map(self._summand, step["terms"])))
        if self.goal == FALSE:
            return [f"exact false_of_sum {whole.proof} (by normalise)"]
        rule = {"==": "eq", ">": "lt", "<": "lt"}.get(self.goal[0], "le")
        return [f"exact {rule}_of_sum {scale} {whole.weakened if rule == 'le' else whole.proof} (by normalise)"]

    def _equation(self, name: str, *terms: Tree) -> str:
        """The proof of an instance of a fact, if that is an equation of tuples."""
        formula, proof = self._fact(name)
        formula, given = self._instance(formula, list(map(self._read, terms))) if terms else (formula, [])
        return " ".join([proof, *given]) * self.printer.compares_items(*formula)


def _is_proper(domain: Tree) -> bool:
    """Whether lying in `domain` says more than having a type."""
    return domain != "any" and domain[0] != "function"


def _unranged(formula: Tree) -> list[str]:
    """The places of the variables of `formula` that have no domain."""
    quantifiers = (part for part, _ in parts(formula) if part[0] in ("forall", "exists"))
    return [variable for _, binders, _ in quantifiers for variable, domain in binders if domain == "any"]


def _swapped(outer: list[str], inner: list[str]) -> str:
    """A proof that the sums and means `outer` may go inside those of `inner`, past one after another."""
    if not outer or not inner:
        return "rfl"
    if outer[1:]:
        return f"Eq.trans ({outer[0]}_under fun _ => {_swapped(outer[1:], inner)}) ({_swapped(outer[:1], inner)})"
    return f"Eq.trans (swap_{outer[0]}_{inner[0]} ..) ({inner[0]}_under fun _ => {_swapped(outer, inner[1:])})"


def _tuple(proofs: list[str]) -> str:
    return proofs[0] if len(proofs) == 1 else f"⟨{', '.join(proofs)}⟩"


def _indent(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _bullets(proofs: Iterable[list[str]]) -> list[str]:
    return [line for first, *rest in proofs for line in (f"· {first}", *_indent(rest))]
