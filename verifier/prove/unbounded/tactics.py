"""The order in which things are tried on a goal."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from verifier.prove.unbounded import (
    accumulators,
    as_stated,
    beliefs,
    blocks,
    bounds,
    branches,
    cases,
    contraction,
    distances,
    endless,
    garbling,
    guards,
    hidden,
    horizon,
    invariants,
    logarithms,
    maxima,
    moments,
    orders,
    origins,
    overlaps,
    pasts,
    points,
    possible,
    proportions,
    quotients,
)
from verifier.prove.unbounded.algebra import ZERO, Poly, Tree
from verifier.prove.unbounded.columns import Columns, Effort
from verifier.prove.unbounded.context import Context, Proof, term
from verifier.prove.unbounded.formulas import COMPARISONS, FALSE, opposite, plain
from verifier.prove.unbounded.tracks import is_history

GLANCE, SHORT, BRIEF, FAIR, FULL = (
    Effort(12, 4),
    Effort(25, 8),
    Effort(120, 14),
    Effort(300, 16),
    Effort(1000, 24, True),
)


@dataclass(frozen=True)
class Prover:
    """A tactic. It may go `splits` case splits deep, `asides` side goals deep, and `lemmas` inductions deep."""

    effort: Effort = FULL
    splits: int = 4
    asides: int = 2
    lemmas: int = 2
    stepping: bool = False
    """Whether the goal is part of an induction on the steps left."""

    @property
    def aside(self) -> Prover:
        """The tactic for signs, premises and divisors."""
        return Prover(GLANCE, 1, self.asides - 1, 0)

    def __call__(self, context: Context, goal: Tree) -> Proof | None:
        """The proof of `goal`, if one is found."""
        goal = plain(goal)
        context.problem.spend(5)
        if same := next((name for name, formula in context.known.items() if formula == goal), None):
            return context.finish("known", fact=same)
        op = goal[0]
        if op in COMPARISONS or goal == FALSE:
            return self._compare(context, goal)
        if op == "forall":
            for method in (as_stated.by_induction, as_stated.by_contraction) if self.lemmas > 1 else ():
                step = replace(self, lemmas=0, effort=min(FAIR, self.effort))
                if proof := method(context.fork(), goal, step, Prover(SHORT, 3, 2, 0)):
                    return context.then(proof)
            return self(context, context.fix(goal)[0])
        if op == "implies":
            cases.substitute(context, premise := context.step("assume", "premise", goal[1]))
            return cases.impossible(context, premise) or self(context, goal[2])
        if op == "and":
            return self._each(context, goal[1:])
        for strict in (">", "<") if op == "!=" else ():
            if name := context.have((strict, *goal[1:]), self):
                denial = context.step("contradict", "denial", opposite(goal))
                return context.finish("sum", terms=[term("1", [name]), term("-1" if strict == ">" else "1", [denial])])
        if (
            op == "or"
            and len(goal) == 3
            and (places := [i for i, x in enumerate(goal[1:]) if cases.is_of_letters(context, x)])
        ):
            return cases.unless(context, goal, places[0], self)
        for place, part in enumerate(goal[1:] if op == "or" else ()):
            (inner := context.fork()).steps = [*context.steps, {"rule": "choose", "place": place}]
            if proof := self(inner, part):
                return proof
        denial = context.step("contradict", "denial", opposite(goal), 1)
        context.notes["cases"] = (*context.notes.get("cases", ()), denial)
        cases.substitute(context, denial)
        return self(context, FALSE)

    def _each(self, context: Context, parts: Tree) -> Proof | None:
        proofs = []
        for part in parts:
            if not (name := context.have(part, self, "part")):
                return None
            proofs.append([{"rule": "known", "fact": name}])
        return context.finish("both", proofs=proofs)

    def _compare(self, context: Context, goal: Tree) -> Proof | None:
        op, gap = (">", ZERO) if goal == FALSE else (goal[0].replace("<", ">"), context.forms.gap(goal, {}))
        if not gap and op != ">":
            return context.finish("sum", terms=[])
        if fact := cases.listed(context, gap):
            return cases.split(context, goal, gap, self, fact)
        if self.lemmas and any(is_history(x) and ("followed", x.label) not in context.notes for x in gap.deep()):
            if not self.stepping and horizon.follows_history(context, gap) and not self._has_bounds(context, op, gap):
                if quotients.reciprocal_in(gap):
                    return self._prepared(context, goal)
                if horizon.learn(context, op, gap, replace(self, stepping=True)):
                    return replace(self, lemmas=0)(context, goal)
            return pasts.through(context, goal, self.aside, lambda inner: self._prepared(inner, goal))
        return self._prepared(context, goal)

    def _prepared(self, context: Context, goal: Tree) -> Proof | None:
        op, gap = (">", ZERO) if goal == FALSE else (goal[0].replace("<", ">"), context.forms.gap(goal, {}))
        if self.asides:
            if cases.settle(context, gap, self.aside) or logarithms.rewrite_all(context, gap, self.aside):
                return self._compare(context, goal)
            if atom := quotients.reciprocal_in(gap):
                cleared, proof = quotients.clear_goal(context, op, gap, atom, self.aside, self)
                if cleared:
                    return proof
            quotients.clear_facts(context, self.aside)
        if self.effort > SHORT and (lemmas := possible.simplified(context, gap, Prover(SHORT, 1, 2, 0))):
            return branches.apart_from(context, op, gap, lemmas, self)
        if self._has_bounds(context, op, gap) and bounds.learn(context, gap, Prover(BRIEF, 2, 2, 0)):
            return self._compare(context, goal)
        if self.lemmas > 1 and self._learns_of_optima(context, op, gap):
            return replace(self, lemmas=0)(context, goal)
        if self.lemmas and horizon.counted_in(context, gap) and hidden.spread(context, gap, Prover(FULL, 0, 1, 0)):
            return self._compare(context, goal)
        if self.lemmas and op == "==" and (proof := proportions.prove(context, gap)):
            return proof
        if self.lemmas and (proof := beliefs.couple(context, op, gap, Prover(BRIEF, 0, 1, 0))):
            return proof
        if op != "==" and self.lemmas > 1 and (proof := distances.prove(context, op, gap, ONE_STEP, True)):
            return proof
        if op != "==" and self.lemmas and _is_squared(gap):
            _add_ranges(context, gap)
        if op != "==" and (atom := maxima.in_the_way(context, gap)):
            if self.lemmas and endless.is_function_in(context, gap, atom):
                direct = replace(self, lemmas=0, effort=min(BRIEF, self.effort))
                if proof := endless.at_worst(context.fork(), op, gap, direct):
                    return context.then(proof)
            return maxima.attain(context, op, gap, atom, self)
        return self._search(context, goal, op, gap)

    def _has_bounds(self, context: Context, op: str, gap: Poly) -> bool:
        return self.lemmas > 1 and op != "==" and bounds.may_help(context, gap, self.aside)

    def _learns_of_optima(self, context: Context, op: str, gap: Poly) -> bool:
        """Whether a lemma is found that compares an optimal value over hidden states with another."""
        step = replace(self, lemmas=0)
        return blocks.learn(context, gap, self.aside, step) or (op == ">=" and garbling.learn(context, gap, step))

    def _search(self, context: Context, goal: Tree, op: str, gap: Poly) -> Proof | None:
        values = endless.values_in(context, gap) if self.lemmas else []
        counted = horizon.counted_in(context, gap) if self.lemmas else []
        inductive = (counted or values) and not (self.stepping and counted)
        if proof := self._add_up(context, op, gap, first := min(SHORT if inductive else FAIR, self.effort)):
            return proof
        if self.asides and logarithms.add_sign(context, gap, self.aside):
            return self._compare(context, goal)
        if op != "==" and not counted and moments.learn(context, gap):
            return self._search(context, goal, op, gap)
        if self.effort > SHORT and op != "==" and (proof := self._recast(context, op, gap)):
            return proof
        for lemmas in (
            guards.lemmas(context, op, gap, Prover(SHORT, 0, 1, 0)) if self.effort > SHORT and op != ">" else ()
        ):
            if proof := branches.apart_from(context.fork(), op, gap, lemmas, self):
                return context.then(proof)
        if self.effort > SHORT and op != "==" and points.add_terms(context, gap, Prover(SHORT, 0, 1, 0)):
            return self._search(context, goal, op, gap)
        if self.splits > 1 and cases.drop_premises(context, Prover(SHORT, 3, 2, 0)):
            return self._search(context, goal, op, gap)
        if self.splits > 1 and op != "==" and maxima.select(context, gap, Prover(SHORT, 2, 2, 0)):
            return self._search(context, goal, op, gap)
        if counted and not self.stepping and (proof := self._counted(context, goal, op, gap)):
            return proof
        if self.splits and (cases.tests(gap) or not (inductive or op == "==")):
            if proof := cases.split(context, goal, gap, replace(self, splits=self.splits - 1)):
                return proof
            return self._add_up(context, op, gap, self.effort) if self.effort > first else None
        if op == "==" and (proof := self._both_ways(context, goal)):
            return proof
        if op != "==" and values and not counted:
            finite = all(endless.is_on_finite_sets(context, value) for value in values)
            if proof := (self._endless if finite else self._contracted)(context, op, gap):
                return proof
        elif self.effort > first and (proof := self._add_up(context, op, gap, self.effort)):
            return proof
        return cases.split(context, goal, gap, replace(self, splits=self.splits - 1)) if self.splits else None

    def _recast(self, context: Context, op: str, gap: Poly) -> Proof | None:
        """By way of another goal: this one times a positive weight, or with a bound for a difference of two means."""
        short = Prover(SHORT, 1, 2, 0)
        if proof := quotients.scale_goal(context, op, gap, self.aside, short):
            return proof
        return overlaps.couple(context, gap, short, replace(self, lemmas=0)) if op == ">=" else None

    def _counted(self, context: Context, goal: Tree, op: str, gap: Poly) -> Proof | None:
        """By induction on the steps left: of the goal, or of proportions among its values, or with their signs too."""
        step = replace(self, lemmas=self.lemmas - 1, stepping=True, effort=min(FAIR, self.effort))
        after, simple = replace(step, lemmas=0), replace(step, effort=min(BRIEF, self.effort), splits=0)
        part = replace(self, effort=min(FAIR, self.effort))
        if self.lemmas > 1 and origins.learn(context, op, gap, self):
            return after(context, goal)
        if op == ">=" and accumulators.learn(context, gap, after):
            self._add_signs(context, Poly({m: c for m, c in gap.items() if len(m) > 1}))
            return after(context, goal)
        pairs = horizon.proportions(context, horizon.counted_in(context, gap), gap)
        learnt = sum(horizon.learn(context, "==", pair, simple) for pair in pairs)
        if self.lemmas > 1 and op != "==":
            learnt += self._add_signs(context, gap)
        if learnt and (proof := replace(simple, lemmas=0)(context.fork(), goal)):
            return context.then(proof)
        if horizon.learn(context, op, horizon.reduced(gap), step):
            return after(context, goal)
        if self.lemmas > 1 and op != "==" and (proof := orders.prove(context, op, gap, part, self.aside)):
            return proof
        if horizon.take_a_step(context, gap, self.aside):
            return replace(self, lemmas=self.lemmas - 1)(context, goal)
        return None

    def _add_signs(self, context: Context, gap: Poly) -> bool:
        before, step = len(context.facts), Prover(BRIEF, 0, 1, 0)
        for guess in horizon.signs(context, gap):
            if guess != gap and (key := ("tried", guess)) not in context.notes:
                context.notes[key] = None
                if horizon.counted_in(context, guess):
                    horizon.learn(context, ">=", guess, step)
                else:
                    contraction.learn(context, guess, step)
        return len(context.facts) > before

    def _contracted(self, context: Context, op: str, gap: Poly) -> Proof | None:
        direct = replace(self, lemmas=0, effort=min(FAIR, self.effort))
        values = list(dict.fromkeys(invariants.calls(context, gap, lambda x: x.label in context.problem.endless)))
        pairs = [signed for pair in horizon.proportions(context, values, gap) for signed in (pair, -pair)]
        paired = sum(contraction.learn(context, pair, direct) for pair in pairs)
        if paired and (proof := self._add_up(context, op, gap, BRIEF)):
            return proof
        learnt = contraction.learn(context, horizon.reduced(gap), direct)
        if not learnt and self.lemmas > 1 and self._add_signs(context, gap):
            contraction.learn(context, gap, direct)
        return self._add_up(context, op, gap, direct.effort)

    def _both_ways(self, context: Context, goal: Tree) -> Proof | None:
        proofs = []
        for op in ">=", "<=":
            proofs.append(replace(self, splits=0)(context.fork(), (op, *goal[1:])))
            if proofs[-1] is None:
                return None
        return context.finish("both", proofs=proofs)

    def _add_up(self, context: Context, op: str, gap: Poly, effort: Effort) -> Proof | None:
        maxima.describe_all(context, gap)
        if self.asides:
            maxima.add_spans(context, gap, self.aside)
        return Columns(context, op, gap, self.aside if self.asides else None).search(effort)

    def _endless(self, context: Context, op: str, gap: Poly) -> Proof | None:
        direct = replace(self, lemmas=0, splits=0)
        if proof := endless.at_worst(
            context, op, gap, replace(direct, effort=min(FAIR if _is_squared(gap) else BRIEF, self.effort))
        ):
            return proof
        if self.lemmas < 2:
            return None
        if proof := distances.prove(context, op, gap, ONE_STEP):
            return proof
        if proof := distances.by_midpoint(context, op, gap, replace(self, lemmas=1, effort=FAIR)):
            return proof
        stages: list[tuple[Callable[[], bool], Effort]] = [
            (lambda: endless.add_orders(context, gap, Prover(BRIEF, 0, 1, 1)), FAIR),
            (lambda: _add_ranges(context, gap), FAIR),
            (lambda: endless.name_extremes(context, gap, True) | endless.name_extremes(context, gap, False), FULL),
        ]
        for learn, effort in stages:
            if learn():
                harder = replace(direct, effort=min(effort, self.effort))
                if proof := endless.at_worst(context, op, gap, harder) or self._add_up(context, op, gap, harder.effort):
                    return proof
        return None


ONE_STEP = Prover(BRIEF, 0, 1, 0)


def _is_squared(gap: Poly) -> bool:
    """Whether `gap` has a square, as where (1 − γ)² was multiplied out. One factor is then the range of a value."""
    return any(monomial.count(x) > 1 for monomial in gap for x in monomial)


def _add_ranges(context: Context, gap: Poly) -> bool:
    return endless.add_ranges(context, gap, Prover(SHORT, 0, 0, 0), Prover(BRIEF, 0, 0, 0))
