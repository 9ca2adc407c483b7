"""A value with no horizon, as a fixed point with a member for each pair of modes of environment and policy."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from verifier.tracing.generic import logic, shapes
from verifier.tracing.generic.logic import Binders, OutOfReach, Tree
from verifier.tracing.generic.machines import EnvironmentRules, PolicyRules, Rules


class Branch(NamedTuple):
    """The `outcome`, summed over the `binders` with the product of the `weights`."""

    binders: Binders
    weights: tuple[Tree, ...]
    outcome: tuple[Tree, ...]

    def then(self, other: Branch) -> Branch:
        return Branch(self.binders + other.binders, self.weights + other.weights, other.outcome)

    def total(self, *factors: Tree) -> Tree:
        return logic.bind("sum", self.binders, logic.multiply(*self.weights, *factors))


def branches(body: Tree) -> Iterator[Branch]:
    """The branches of a row, or of a function that gives a state. A condition becomes a weight of 0 or 1."""
    op, *parts = body
    if op in ("just", "make"):
        yield Branch((), (), tuple(parts) if op == "just" else (body,))
    elif op == "+":
        yield from (branch for part in parts for branch in branches(part))
    elif op == "if":
        for condition, part in (parts[0], parts[1]), (("not", parts[0]), parts[2]):
            yield from map(Branch((), (logic.indicator(condition),), ()).then, branches(part))
    else:
        outer = Branch(parts[0], (), ()) if op == "sum" else Branch((), tuple(parts[:-1]), ())
        yield from map(outer.then, branches(parts[-1]))


def _fit(pattern: Tree, term: Tree, images: dict[str, Tree], tests: list[Tree]) -> bool:
    """Whether `term` may fit `pattern`. It does where the `tests` hold, with these `images` for the variables."""
    if pattern[0] == "var":
        images[pattern[1]] = term
        return term != ("make", "blank")
    if term[0] == pattern[0] == "make":
        same = (term[1], len(term)) == (pattern[1], len(pattern))
        return same and all(_fit(*pair, images, tests) for pair in zip(pattern[2:], term[2:], strict=True))
    if isinstance(term, str) or term[0] == "make":
        return bool(term == pattern)
    if logic.free_variables(pattern):
        raise OutOfReach("a letter that is not plainly a tuple is unpacked")
    tests.append(("==", term, pattern))
    return True


def _applied(rules: Rules, rule: str, *arguments: Tree) -> Iterator[Branch]:
    """The branches of one of a machine's rules. No arguments fit two of its clauses."""
    for patterns, body in rules.clauses[rule]:
        images: dict[str, Tree] = {}
        tests: list[Tree] = []
        if all(_fit(*pair, images, tests) for pair in zip(patterns, arguments, strict=True)):
            weights = tuple(map(logic.indicator, tests))
            yield from map(Branch((), weights, ()).then, branches(logic.substitute(body, images)))


def any_state(rules: Rules, mode: int) -> Tree:
    """The state of this `mode` with a new variable in each hole."""
    holes: list[Tree] = []
    shapes.instance(list(rules.modes)[mode], rules.builder, holes)
    return "make", rules.tag(mode), *holes


def define(name: str, environment: EnvironmentRules, policy: PolicyRules | None, rate: Tree) -> None:
    """Define `name` as the value of a state and a memory; or with no policy, as the optimal value of a state."""
    builder, machines = environment.builder, (environment, policy) if policy else (environment,)
    modes = list(policy.pairs[environment]) if policy else [(mode,) for mode in environment.modes.values()]
    places = [tuple(map(any_state, machines, pair)) for pair in modes]
    names = {
        tuple(state[1] for state in place): builder.name(f"{name}.{at}", (name, at)) for at, place in enumerate(places)
    }

    def value(*place: Tree) -> Tree:
        if (tags := tuple(state[1] for state in place)) not in names:
            raise OutOfReach("the policy has no plain answer to a percept")
        return logic.app(names[tags], *(hole for state in place for hole in state[2:]))

    members = []
    for state, *memory in places:
        choice = builder.variable("a", environment.actions)
        rewards, following = [], []
        for chosen in _applied(policy, "act", *memory) if policy else [Branch((), (), (choice,))]:
            for step in map(chosen.then, _applied(environment, "step", state, *chosen.outcome)):
                observation, paid, shown, to = step.outcome
                rewards.append(step.total(paid))
                seen = (*memory, *chosen.outcome, observation, shown)
                for kept in map(step.then, _applied(policy, "after", *seen)) if policy else [step._replace(outcome=())]:
                    following.append(kept.total(("just", value(to, *kept.outcome))))
        own = value(state, *memory)
        choose = {} if policy else {"choose": builder.binders(choice)}
        rules = {"reward": logic.add(*rewards), "next": logic.rows(following)}
        members.append({"name": own[1], "over": builder.binders(*own[2:]), **choose, **rules})
    about = {"machine": environment.name, "policy": policy and policy.name}
    builder.define(
        builder.name(f"{name}.bellman", (name, "bellman")), "fixed point", rate=rate, members=members, **about
    )
    builder.define(name, "function", [(place, value(*place)) for place in places], **{"as": ("value", *about.values())})


def row_facts(environment: EnvironmentRules) -> Tree:
    """That at the start, and for each state and action, no weight is negative and they sum to at most 1."""
    builder, facts = environment.builder, []
    for _, body in (*environment.clauses["start"], *environment.clauses["step"]):
        row = list(branches(body))
        signs = (logic.bind("forall", x.binders, (">=", logic.multiply(*x.weights), "0")) for x in row)
        mass = ("<=", logic.add(*(branch.total() for branch in row)), "1")
        facts += [builder.closed(fact) for fact in (*signs, mass)]
    return logic.every(*{logic.tidy(fact, {}): fact for fact in facts}.values())
