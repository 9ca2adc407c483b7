"""Means, sums over time and over histories, and total variation, as terms of a statement.

A mean over one step is a sum over alphabets, on the side condition that those hold every outcome. Whatever goes over
several steps is a function defined by recursion on the steps that are left.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from verifier.core.discount import Discount
from verifier.core.environment import Environment
from verifier.core.history import ANY, BLANK, History
from verifier.core.policy import Policy
from verifier.kernel.syntax import BINDERS
from verifier.language.binders import Binding, binding_of
from verifier.language.distributions import Distribution, DrawnRow
from verifier.language.domains import Environments
from verifier.language.quantities import P, chance
from verifier.language.runs import NextAction, NextPercept, NextStep, Runs, Total
from verifier.language.terms import Node
from verifier.tracing.generic import logic, translate
from verifier.tracing.generic.builder import SELF
from verifier.tracing.generic.histories import AnyHistory, Histories, domain_of, history_term, length_of, letters
from verifier.tracing.generic.logic import OutOfReach, Tree
from verifier.tracing.generic.ranges import Pasts, Ranges, Times
from verifier.tracing.generic.reals import Whole
from verifier.tracing.generic.stand_ins import Domain, StandIn, letter_term, real_term
from verifier.tracing.generic.translate import Translator, translates

COMPLETE = "every outcome is in the alphabets"


def _variables(outcomes: Sequence[Sequence[object]]) -> list[Tree]:
    return [x.term for x in outcomes[0] if isinstance(x, StandIn)]


def _summed(translator: Translator, outcomes: Sequence[Sequence[object]], terms: Sequence[Tree]) -> Tree:
    return logic.bind("sum", translator.builder.binders(*_variables(outcomes)), logic.add(*terms))


def _require_plain_start(translator: Translator, mu: Environment) -> None:
    if any(start.observation is not BLANK for start in mu.start):
        raise OutOfReach(f"{mu.recipe.name} opens with an observation")
    if [real_term(start.weight) for start in mu.start] != ["1"]:
        _require_everywhere(translator, ("==", translator.term(P(mu, ())), "1"), "no mass is missing from the start")


def _require_everywhere(translator: Translator, formula: Tree, says: str) -> None:
    """Add a side condition that no premise should be needed for."""
    builder = translator.builder
    builder.conditions.append({"formula": builder.closed(formula), "kind": "condition", "says": says})


def _weights(translator: Translator, p: Distribution, outcomes: Sequence[Sequence[object]]) -> list[Tree]:
    """The weight of each of `outcomes`, which together must be all that `p` has."""
    if isinstance(p, NextStep):
        _require_plain_start(translator, p.mu)
        actions, percepts = {id(x[0]): x[:1] for x in outcomes}, [x[1:] for x in outcomes if x[0] is outcomes[0][0]]
        chances = _weights(translator, NextAction(p.pi, p.h), list(actions.values()))
        weights = []
        for (a,), chosen in zip(actions.values(), chances, strict=True):
            weights += [logic.multiply(chosen, x) for x in _weights(translator, NextPercept(p.mu, p.h, a), percepts)]
        return weights
    weights = [translator.term(p.weight(*outcome)) for outcome in outcomes]
    if isinstance(p, DrawnRow):
        return weights
    whole = translator.term(chance(p.mu, p.h, p.a)) if isinstance(p, NextPercept) else "1"
    _require_everywhere(translator, ("==", _summed(translator, outcomes, weights), whole), COMPLETE)
    return weights


def _one_step(translator: Translator, binding: Binding) -> Tree:
    outcomes: Any = binding.elements
    parts = []
    for weight, body in zip(_weights(translator, binding.domain, outcomes), binding.bodies, strict=True):  # type: ignore[arg-type]
        with translator.builder.guarded(possible := (">", weight, "0")):
            inner = translator.term(body)
        parts.append(logic.multiply(weight, inner) if binding.kind == "mean" else ("implies", possible, inner))
    if binding.kind == "mean":
        return _summed(translator, outcomes, parts)
    return logic.bind("forall", translator.builder.binders(*_variables(outcomes)), logic.every(*parts))


def _probability(translator: Translator, machine: Environment | Policy, history: Any) -> Tree:
    """P(`history`). For a deterministic draw it is a product of tests, which is plainer than its belief."""
    drawn = translator.store.domains.get(machine.recipe.name) if machine.is_drawn else None
    if not (isinstance(drawn, Environments) and drawn.deterministic and drawn.states is None):
        return translator.term(P(machine, history))
    builder, alphabets = translator.builder, Ranges(translator.store).alphabets(machine)  # type: ignore[arg-type]
    if (name := builder.name(f"{machine.recipe.name}.P", ("follows", machine.recipe.name))) not in builder.definitions:
        past, clauses = Histories(builder, alphabets).stand_in("h"), [((logic.EMPTY,), "1")]
        for step in letters(builder, alphabets, "aor"):
            longer = logic.multiply(logic.app(name, past.term), translator.term(chance(machine, past, *step)))
            clauses.append(((past.then(*step).term,), longer))
        builder.define(name, "function", clauses)
    return logic.app(name, history_term(history))


def _possible(translator: Translator, machines: Sequence[Environment | Policy], past: Any, start: Any = ()) -> Tree:
    """A formula that holds if `past` can follow `start`. After a `start` that is impossible itself, anything may."""

    def follows(machine: Environment | Policy) -> Tree:
        before, after = ((">", _probability(translator, machine, history), "0") for history in (start, past))
        plain = history_term(start) == logic.EMPTY or _nameless(before) in map(_nameless, translator.builder.premises)
        return after if plain else ("or", ("not", before), after)

    return logic.every(*map(follows, machines))


def _nameless(tree: Tree, variables: Sequence[Tree] = ()) -> Tree:
    """`tree`, with a number for the name of each of `variables` and of each variable that it binds."""
    bound = [name for part in logic.subterms(tree) if part[0] in BINDERS for name, _ in part[1]]
    places = {name: str(at) for at, name in enumerate(dict.fromkeys([*(x[1] for x in variables), *bound]))}

    def renamed(part: Tree) -> Tree:
        if part[0] in BINDERS:
            return part[0], tuple((places[name], domain) for name, domain in part[1]), *part[2:]
        return logic.var(places.get(part[1], part[1])) if part[0] == "var" else part

    return logic.rewrite(tree, renamed)


class _Recursion:
    """A function of the steps `left`, and of a history `past` that grows from `start` up to the `horizon`."""

    def __init__(self, translator: Translator, past: AnyHistory, start: Any, horizon: Any) -> None:
        if start.opening is not ANY:
            raise OutOfReach("a history has an opening")
        self._translator, self._builder = translator, translator.builder
        self.past, self.start, self.horizon = past, start, horizon
        self._builder.require_horizon(horizon)
        self.left = self._builder.variable("n", Domain("nat"))
        self.alphabets = [self._alphabet(domain) for domain in self._builder.domains[past.term[1]].term[1:]]  # type: ignore[union-attr]
        self.steps = letters(self._builder, self.alphabets, "aor")
        self.following = [past.then(*step).term for step in self.steps]
        for step in start.steps() if isinstance(start, AnyHistory) else start:
            if not all(domain_of(alphabet).holds(x) for alphabet, x in zip(self.alphabets, step, strict=True)):
                raise OutOfReach("a history has a letter that is not plainly in the environment's alphabets")

    def _alphabet(self, domain: Tree) -> Any:
        for one in self._builder.sets.values():
            if one.term == domain:
                return one
        at = self._builder.domains[self.past.term[1]].term[1:].index(domain)  # type: ignore[union-attr]
        return tuple({letter_term(step[at]): step[at] for step in self.past.steps()}.values())

    def shorter(self) -> Tree:
        """The formula that `past` ends before the horizon."""
        return logic.TRUE if self.horizon is None else ("<", ("length", self.past.term), letter_term(self.horizon))

    def over_steps(self, terms: Sequence[Tree]) -> Tree:
        """The sum of `terms`, one for each of `steps`."""
        return _summed(self._translator, self.steps, terms)

    def weights(self, mu: Environment, pi: Policy) -> list[Tree]:
        """The probability of each of `steps`."""
        with self._builder.guarded(
            logic.every(self.shorter(), _possible(self._translator, (mu, pi), self.past, self.start))
        ):
            return _weights(self._translator, NextStep(mu, pi, self.past), self.steps)

    def counted(self, body: Tree, left: Tree) -> Tree:
        """`body`, with a drawn horizon written as the steps taken and the steps `left`, as induction needs it."""
        if not isinstance(m := self.horizon, Whole) or list(m.multiples.values()) != [1]:
            return body
        ((symbol, _),), image = m.multiples.items(), logic.add(("length", self.past.term), left, str(-m.constant))
        if symbol[0] != "app":
            return body
        return logic.rewrite(body, lambda part: image if part == symbol else part)

    def define(self, stem: str, done: Tree, more: Tree, *carried: tuple[Tree, Tree]) -> Tree:
        """The function at `start`. `carried` are further arguments, each a variable and its first value."""
        own = self.past.term, *(x for x, _ in carried)
        clauses = self.counted(done, "0"), self.counted(more, logic.add(self.left, "1"))
        first = letter_term(self.horizon - length_of(self.start)), history_term(self.start), *(x for _, x in carried)
        return _recursive(self._translator, stem, self.left, own, *clauses, first)

    def again(self, past: Tree, *carried: Tree) -> Tree:
        """The function, one step on."""
        return logic.app(SELF, self.left, past, *carried)


def _outer(body: Tree, own: Sequence[Tree]) -> list[Tree]:
    """The variables of enclosing binders that `body` reads."""
    return [x for name in logic.free_variables(body) if (x := logic.var(name)) not in own]


def _name(translator: Translator, stem: str, variables: Sequence[Tree], body: Tree) -> str:
    """One name for all definitions that differ only in what their variables are called."""
    return translator.builder.name(stem, (stem, len(variables), _nameless(body, variables)))


def _calling(body: Tree, name: str, outer: Sequence[Tree]) -> Tree:
    return logic.rewrite(body, lambda part: logic.app(name, *part[2:], *outer) if part[:2] == ("app", SELF) else part)


def _recursive(
    translator: Translator, stem: str, n: Tree, own: Sequence[Tree], done: Tree, more: Tree, first: Sequence[Tree]
) -> Tree:
    """f(`first`), where f(0, `own`) is `done` and f(`n` + 1, `own`) is `more`."""
    outer = _outer(("and", done, more), (n, *own))
    name = _name(translator, stem, (n, *own, *outer), ("and", done, more))
    clauses = [((("done",), *own, *outer), done), ((("more", n), *own, *outer), _calling(more, name, outer))]
    if name not in translator.builder.definitions:
        translator.builder.define(name, "function", clauses, **{"as": (stem,)})
    return logic.app(name, *first, *outer)


def _discounted(translator: Translator, discount: Discount, time: Tree, age: Tree) -> tuple[Tree, Tree]:
    """What the reward at `time` weighs, and what all that follows does."""
    entry = translator.machines.discount(discount)
    if "rate" in entry:
        return "1", entry["rate"]
    clock = (time, age)[: 1 + entry["ages"]]
    return logic.app(entry["now"], *clock), logic.app(entry["later"], *clock)


def _age(translator: Translator, discount: Discount, start: Any) -> tuple[Tree, list[tuple[Tree, Tree]]]:
    """A variable for the agent's age, and the argument that carries it if the discount reads it."""
    age = translator.builder.variable("age", Domain("nat"))
    return age, [(age, letter_term(length_of(start)))] * (discount.rate is None and discount.ages)


def _total(translator: Translator, binding: Binding) -> Tree:
    total: Total = binding.domain  # type: ignore[assignment]
    run, builder = _Recursion(translator, binding.elements[0], total.h, total.m), translator.builder  # type: ignore[arg-type]
    with builder.guarded(logic.every(run.shorter(), _possible(translator, total[:2], run.past, total.h))):
        gain = translator.term(binding.bodies[0])
    pairs = list(zip(run.weights(total.mu, total.pi), run.following, strict=True))
    if total.m is not None:
        age, carried = _age(translator, total.discount, total.h)
        now, later = _discounted(translator, total.discount, ("length", run.past.term), age)
        onward = run.over_steps([logic.multiply(p, run.again(to, *(x for x, _ in carried))) for p, to in pairs])
        return run.define("total", "0", logic.add(logic.multiply(now, gain), logic.multiply(later, onward)), *carried)
    assert total.discount.rate is not None
    rate, past = real_term(total.discount.rate), run.past.term
    row = logic.rows(logic.multiply(p, ("just", logic.app(SELF, to))) for p, to in pairs)
    row = logic.bind("sum", builder.binders(*_variables(run.steps)), row)
    outer = _outer(whole := ("and", rate, gain, row), [past])
    name = _name(translator, "total", (past, *outer), whole)
    member = {"name": name, "over": builder.binders(past, *outer), "reward": gain, "next": _calling(row, name, outer)}
    builder.define(builder.name(f"{name}.bellman", (name, "bellman")), "fixed point", rate=rate, members=[member])
    return logic.app(name, history_term(total.h), *outer)


def _require_short(translator: Translator, law: Runs) -> None:
    formula = "<=", letter_term(length_of(law.h)), letter_term(law.m)
    translator.builder.require(formula, "a run is no longer than its horizon")


def _over_runs(translator: Translator, binding: Binding) -> Tree:
    law: Runs = binding.domain  # type: ignore[assignment]
    ((past,),) = binding.elements  # type: ignore[misc]
    run = _Recursion(translator, past, law.h, law.m)  # type: ignore[has-type]
    ended = (">=", ("length", run.past.term), letter_term(law.m))
    with translator.builder.guarded(logic.every(ended, _possible(translator, (law.mu, law.pi), run.past, law.h))):
        last = translator.term(binding.bodies[0])
    _require_short(translator, law)
    onward = run.over_steps(
        [logic.multiply(p, run.again(to)) for p, to in zip(run.weights(law.mu, law.pi), run.following, strict=True)]
    )
    if binding.kind == "mean":
        return run.define("mean", last, onward)
    if any(part[0] in ("forall", "exists") for part in logic.subterms(last)):
        raise OutOfReach("what holds surely of a run has a for_all of its own")
    return "<=", run.define("failure", logic.indicator(("not", last)), onward), "0"


def _for_all(binders: logic.Binders, premise: Tree, body: Tree) -> Tree:
    """That `premise` implies `body`, as facts that each have all their variables first, and one conclusion."""
    if body[0] == "and":
        return logic.every(*(_for_all(binders, premise, part) for part in body[1:]))
    if body[0] == "forall":
        return _for_all(binders + body[1], premise, body[2])
    if body[0] == "implies":
        return _for_all(binders, logic.every(premise, body[1]), body[2])
    return "forall", binders, logic.implies(premise, body)


def _over_times(translator: Translator, binding: Binding) -> Tree:
    times: Times = binding.domain  # type: ignore[assignment]
    time: Whole = binding.elements[0]  # type: ignore[assignment]
    ((before, _),) = (time - times.start).multiples.items()
    count = letter_term(times.stop - times.start)
    with translator.builder.guarded(within := ("<", before, count)):
        body = (translator.same_way if binding.kind == "all" else translator.term)(binding.bodies[0])
    if binding.kind == "all":
        return _for_all(translator.builder.binders(before), within, body)
    if binding.kind == "sum":
        return _recursive(translator, "sum", before, (), "0", logic.add(logic.app(SELF, before), body), [count])
    translator.builder.require((">=", count, "1"), "a maximum or minimum is of something")
    first, later = (logic.substitute(body, {before[1]: at}) for at in ("0", logic.add(before, "1")))
    more = binding.kind, logic.app(SELF, before), later
    return _recursive(translator, binding.kind, before, (), first, more, [logic.subtract(count, "1")])


def _over_pasts(translator: Translator, binding: Binding) -> Tree:
    pasts: Pasts = binding.domain  # type: ignore[assignment]
    builder, kind = translator.builder, binding.kind
    run = _Recursion(translator, binding.elements[0], History(), pasts.before)  # type: ignore[arg-type]
    possible = logic.TRUE
    if pasts.mu is not None and pasts.pi is not None:
        run.weights(pasts.mu, pasts.pi)  # for its side conditions: no other history can happen
        possible = _possible(translator, (pasts.mu, pasts.pi), run.past)
    with builder.guarded(premise := logic.every(run.shorter(), possible)):
        body = (translator.same_way if kind == "all" else translator.term)(binding.bodies[0])
    if kind == "all":
        return _for_all(builder.binders(run.past.term), premise, body)
    if pasts.before is None or (kind != "sum" and possible != logic.TRUE):
        raise OutOfReach(f"{binding.name} has no end of values, or none that are known, so it can only be in a for_all")
    onward = [run.again(to) for to in run.following]
    if kind == "sum":
        return run.define("sum", "0", logic.add(logic.choose(possible, body, "0"), run.over_steps(onward)))
    builder.require((">=", letter_term(pasts.before), "1"), "a maximum or minimum is of something")
    signed = body if kind == "max" else ("-", "0", body)
    run.horizon -= 1
    best = logic.bind("sup", builder.binders(*_variables(run.steps)), ("max", *onward))
    greatest = run.define("max", signed, ("max", signed, best))
    return greatest if kind == "max" else ("-", "0", greatest)


@translates("bind")
def _binder(translator: Translator, node: Node) -> Tree:
    binding = binding_of(node)
    assert binding is not None
    translations: dict[type, Callable[[Translator, Binding], Tree]] = {
        DrawnRow: _one_step,
        NextAction: _one_step,
        NextPercept: _one_step,
        NextStep: _one_step,
        Runs: _over_runs,
        Total: _total,
        Times: _over_times,
        Pasts: _over_pasts,
    }
    return translations.get(type(binding.domain), translate.over_a_set)(translator, binding)


@translates("remaining")
def _remaining(translator: Translator, node: Node) -> Tree:
    discount, m, h = node.args
    translator.builder.require_horizon(m)
    n, t = (translator.builder.variable(stem, Domain("nat")) for stem in "nt")
    age, carried = _age(translator, discount, h)
    now, later = _discounted(translator, discount, t, age)
    clock = [(t, letter_term(length_of(h))), *carried] * (discount.rate is None)
    own = [x for x, _ in clock]
    more = logic.add(now, logic.multiply(later, logic.app(SELF, n, *(logic.add(x, "1") if x is t else x for x in own))))
    return _recursive(
        translator, "remaining", n, own, "0", more, [letter_term(m - length_of(h)), *(x for _, x in clock)]
    )


@translates("tv")
def _total_variation(translator: Translator, node: Node) -> Tree:
    """With missing mass as one more outcome, it is the greater of Σ max(p − q, 0) and Σ max(q − p, 0)."""
    p, q = node.args
    outcomes = p.stand_ins(p.parts)
    if not isinstance(p, Runs):
        gaps = list(map(logic.subtract, _weights(translator, p, outcomes), _weights(translator, q, outcomes)))
        both = (
            _summed(translator, outcomes, [("abs", gap) for gap in gaps]),
            ("abs", _summed(translator, outcomes, gaps)),
        )
        return "/", logic.add(*both), "2"
    if (letter_term(p.m), history_term(p.h), p.h.opening) != (letter_term(q.m), history_term(q.h), q.h.opening):
        raise OutOfReach("the two sides of a total variation have different horizons or beginnings")
    run, (x, y) = _Recursion(translator, outcomes[0][0], p.h, p.m), map(translator.builder.variable, "pq")
    if history_term(p.h) != logic.EMPTY:
        _require_short(translator, p)
    weights = run.weights(p.mu, p.pi), run.weights(q.mu, q.pi)

    def excess(mine: list[Tree], theirs: list[Tree]) -> Tree:
        later = zip(run.following, mine, theirs, strict=True)
        more = run.over_steps([run.again(to, logic.multiply(x, a), logic.multiply(y, b)) for to, a, b in later])
        return run.define("excess", ("max", ("-", x, y), "0"), more, (x, "1"), (y, "1"))

    return "max", excess(*weights), excess(*weights[::-1])
