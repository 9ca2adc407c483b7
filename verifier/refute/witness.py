"""A failed formula, written out with its machines as tables, for `verifier.replay` to check on its own."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import islice, product
from typing import Any

from verifier import replay
from verifier.core import belief
from verifier.core.aliases import Action
from verifier.core.discount import Discount
from verifier.core.environment import Environment
from verifier.core.history import ANY, BLANK, History, Step, coded
from verifier.core.letters import label
from verifier.core.policy import Policy
from verifier.core.stationary import endless_rate
from verifier.core.unfolding import Unfolding
from verifier.core.value import value
from verifier.decide import logic
from verifier.decide.decider import Decider
from verifier.language.display import Spelling, tree
from verifier.language.properties import Cases, decide_dominance, decide_independence, is_environment
from verifier.language.quantities import P, chance
from verifier.language.tables import Certified, Tables
from verifier.language.tables import NoCertificate as NoCertificate
from verifier.language.terms import ARITHMETIC, RELATIONS, Formula, Node, Term, all_of, defined
from verifier.laws import terms as agents
from verifier.refute.draws import Draws
from verifier.refute.inputs import inputs
from verifier.refute.runs import Runs
from verifier.refute.sources import note_sources
from verifier.scalars import tape
from verifier.scalars.symbolic import ONE, ZERO, Scalar, Variable, is_number, substitute, total
from verifier.tracing.statement import Statement

MAX_SIDES, LONG_TERM, FEW_STEPS = 16, 200, 8
NOT_LINEAR = "that there is no prior can be shown only for a conjunction of linear comparisons"


def witness(claim: str, said: Statement, failed: Formula, drawn: dict[str, str]) -> dict[str, Any]:
    """The document for a formula that fails in the concrete run `said`. It is returned only if replay accepts it."""
    with tape.recording(said.store.tape):
        writer, spelling = Writer(said), Spelling(said.record.draws)
        stated = [part for _, part in said.record.assumptions]
        spelling([*map(tree, stated), tree(failed)])  # as the result names things
        failed = writer.narrow(failed)
        sides = list(islice(writer.sides(failed), MAX_SIDES))
        readers = spelling({"claim": claim, "drawn": drawn, "shown": tree(failed), "sides": sides})
        formula, assumed = writer.ground(failed), list(map(writer.ground, stated))
        document = {"format": replay.FORMAT, **readers, "reasons": writer.reasons}
        document |= writer.document(formula, assumed)
        for source, written in writer.tables.environments.items():
            note_sources(source, written, writer.tables.letter)
        document["inputs"] = spelling(inputs(writer.tables, said.store, [failed, *stated]))
    for table in *document["environments"].values(), *document["policies"].values():
        table["label"] = spelling(table["label"])
    replay.check(document)
    return document


class Writer(Runs):
    """Grounds the terms and formulas of one concrete run. The method `_op` writes the leaf called `op`."""

    def __init__(self, said: Statement, most_work: int | None = None) -> None:
        super().__init__(Tables(most_work))
        self._decider = Decider()
        self._draws = Draws(self.tables, said.case, said.store, said.record)
        self._grounded: dict[int, tuple[Node, object]] = {}
        self._sizes: dict[int, int] = {}
        self._terms: list[object] = []
        self._has_unknowns = False
        self._places: dict[int, int] = {}
        self._systems: list[dict[str, Any]] = []
        self.reasons: list[str] = []

    def document(self, formula: object, assumptions: list[object]) -> dict[str, Any]:
        """What replay reads: a ground formula and assumptions, with the run's draws and the tables so far."""
        parts = {"formula": formula, "assumptions": assumptions, "terms": self._terms, "systems": self._systems}
        return {"format": replay.FORMAT, **parts, "draws": self._draws.document(), **self.tables.document()}

    def _fails(self, formula: Node) -> bool:
        return self._decider.truth(formula.evaluate()) is False

    def narrow(self, failed: Any) -> Formula:
        """The first part of a failed conjunction that fails."""
        return next(filter(self._fails, _joined(failed))) if failed.op == "and" else failed

    def sides(self, failed: Node) -> Iterator[dict[str, Any]]:
        """For a reader: the comparisons that make a formula fail, with both sides' values."""
        if failed.op in RELATIONS:
            left, right = (_figure(side.evaluate()) for side in failed.args)
            yield {"formula": tree(failed), "relation": failed.op, "left": left, "right": right}
        elif failed.op == "and":
            yield from self.sides(self.narrow(failed))
        elif failed.op == "reward_independent":
            yield from self.sides(_alike(*failed.args))
        elif failed.op in ("errors_bounded", "errors_end"):
            yield from self.sides(agents.no_recurring_error(failed))
        elif isinstance(failed, Certified):
            comparison, reason = failed.reason()
            self.reasons.append(reason)
            yield from self.sides(comparison)
        elif failed.op == "same_optimal":
            pairs = ([side.includes(a) for side in failed.args] for a in failed.args[0].query[0].actions)
            for comparison in next(pair for pair in pairs if self._fails(pair[0]) != self._fails(pair[1])):
                yield from self.sides(comparison)
        elif failed.op in ("or", "implies", "not", "defined"):
            first = {"defined": 2, "implies": 1}.get(failed.op, 0)
            for part in _joined(failed) if failed.op == "or" else failed.args[first:]:
                if part.op in RELATIONS or self._fails(part):
                    yield from self.sides(part)

    def ground(self, node: Node) -> Any:
        """`node` as nested lists. Each query on a machine carries the value that the engine found for it."""
        waiting = [node]
        while waiting:
            if id(top := waiting[-1]) in self._grounded:
                waiting.pop()
            elif operands := [part for part in _operands(top) if id(part) not in self._grounded]:
                waiting += reversed(operands)
            else:
                self.tables.spend(top.meaning is not None)
                self._grounded[id(top)] = top, self._short(top, self._ground(top))
        return self._grounded[id(node)][1]

    def _short(self, node: Node, written: Any) -> object:
        """A long term is written once and then referred to, since terms share their parts and JSON cannot."""
        if not isinstance(node, Term) or node.op not in ARITHMETIC:
            return written
        sizes = [self._sizes.get(id(part), 1) for part in written[1:]]
        self._sizes[id(written)] = size = sum(sizes) + 1
        if size <= LONG_TERM or max(sizes) == 1 or self._has_unknowns:
            return written
        self._terms.append(written)
        return ["term", len(self._terms) - 1]

    def _ground(self, node: Node) -> Any:
        if isinstance(node, Certified):
            return node.written(self.tables)
        if isinstance(node, Cases):
            maps = product(range(len(node.codomain)), repeat=len(node.domain))
            listed = [[list(images), self._case(case)] for images, case in zip(maps, node.args, strict=True)]
            return ["cases", list(map(label, node.domain)), list(map(label, node.codomain)), listed]
        if node.op == "defined":
            return self._draws.leaf(node) or self.ground(node.args[2])
        if node.op == "implies" and self._fails(node.args[0]):
            return ["implies", self.ground(node.args[0]), None]
        if node.op == "solution":
            return self._solution(node)
        if node.op == "if":
            condition, then, otherwise = node.args
            branches = [None, self.ground(otherwise)] if self._fails(condition) else [self.ground(then), None]
            return ["if", self.ground(condition), *branches]
        if node.op in RELATIONS:
            return [node.op, *(self._side(node, i) for i in (0, 1))]
        if node.meaning is None:
            return [node.op, *map(self.ground, _joined(node) if node.op in ("and", "or") else node.args)]
        if (write := getattr(self, f"_{node.op.lower()}", None)) is None:
            raise NoCertificate(f"replay has no operation for {node.op}")
        return write(*node.args)

    def _solution(self, leaf: Node) -> object:
        """An entry of the solution of a Bellman equation. The equation is written once, as terms, with its solution."""
        (system, state), solved = leaf.args, leaf.meaning
        assert solved is not None
        if id(system) not in self._places:
            options = [
                [[self.ground(r), [[j, self.ground(p)] for j, p in chances.items()]] for r, chances in rows]
                for rows in system.options
            ]
            values = [self._number(solved(system, j)) for j in range(len(options))]
            self._systems.append({"rate": self.ground(system.rate), "options": options, "values": values})
            self._places[id(system)] = len(self._systems) - 1
        place = self._places[id(system)]
        return ["solution", {"system": place, "state": state}, self._systems[place]["values"][state]]

    def _side(self, comparison: Node, i: int) -> object:
        """The worst of all tie-breaks is shown by one of them, if a worse one could not change the comparison."""
        side, other = comparison.args[i], comparison.args[1 - i]
        if (leaf := side.args[2] if side.op == "defined" else side).op != "worst_errors":
            return self.ground(side)
        settled = side >= other if comparison.op in (("<", ">="), (">", "<="))[i] else side > other
        if not self._decider.truth(settled.evaluate()):
            return self.ground(side)
        return self._errors(*agents.worst_tie_break(*leaf.args))

    def _worst_errors(self, *_: object) -> object:
        raise NoCertificate("replay can check that some tie-break makes too many errors, but not that none does")

    def _case(self, case: Formula) -> Any:
        return self.ground(self.narrow(case) if self._fails(case) else case)

    def _number(self, number: Scalar) -> str:
        if not is_number(number):
            raise NoCertificate("a formula with a free symbol has no witness")
        return str(number)

    def _log(self, argument: Term) -> object:
        return ["log", self.ground(argument)]

    def _unknown(self, _name: str, index: int, _variable: Variable) -> object:
        return ["unknown", index]

    def _query(self, environment: Environment, history: History) -> dict[str, Any]:
        return {"environment": self.tables.name(environment), **self.tables.history(history)}

    def _p(self, environment: Environment, history: History) -> object:
        found = belief.probability(self.tables.environment(environment), history)
        return ["P", self._query(environment, history), self._number(found)]

    def _act(self, pi: Policy, history: History, action: Action) -> object:
        found, letter = chance(self.tables.policy(pi), history, action).evaluate(), self.tables.letter
        opening = letter(BLANK if history.opening is ANY else history.opening)
        query = {"policy": self.tables.name(pi), **self.tables.history(history), "opening": opening}
        return ["act", {**query, "action": letter(action)}, self._number(found)]

    def _acts(self, pi: Policy, history: History) -> object:
        factors: list[Any] = []
        for t, step in enumerate(history):
            if not factors or factors[-1][2] != "0":  # a policy need not answer where it never goes
                factors.append(self._act(pi, History(tuple(history)[:t], history.opening), step.action))
        return ["*", *factors]

    def _computed(self, what: str, _value: Scalar) -> object:
        raise NoCertificate(f"replay cannot check {what}")

    def _chance(self, environment: Environment, history: History, step: Step) -> Any:
        found = belief.chance(self.tables.environment(environment), history, step)
        return ["chance", {**self._query(environment, history), "step": self.tables.step(step)}, self._number(found)]

    def _v(
        self,
        source: Environment,
        pi: Policy | None,
        discount: Discount,
        horizon: int | None,
        history: History,
        a: Action,
    ) -> object:
        environment, policy = self.tables.environment(source), pi and self.tables.policy(pi)
        found = self._number(value(environment, policy, discount, horizon, history, a))
        query = {
            **self._query(source, history),
            "policy": pi and self.tables.name(pi),
            "action": self.tables.optional(a),
        }
        if horizon is None:
            if (rate := endless_rate(environment, discount)) >= 1:
                raise NoCertificate("replay cannot check a total reward with neither a horizon nor a discount")
            query |= {"rate": self._number(rate), "vector": self.vector(source, pi, discount)}
        else:
            if (steps := horizon - len(history)) > FEW_STEPS:  # rows are then met again, with ever longer numbers
                self.tables.spend(steps * (len(environment.table["steps"]) + steps // 8))
            query["weights"] = [list(map(str, discount.terms(t, len(history)))) for t in range(len(history), horizon)]
        return ["V", query | self._drawn_discount(discount, horizon, len(history)), found]

    def _drawn_discount(self, discount: Discount, horizon: int | None, age: int) -> dict[str, Any]:
        """The terms that a discount's numbers come from, if the draws decide them."""
        name, given = discount.recipe
        if name == "geometric" and given and isinstance(given[0], Term):
            return {"gamma": self.ground(given[0])}
        if horizon is None or not discount.is_drawn:
            return {}
        times = [(t, age) if discount.ages else (t,) for t in range(age, horizon)]
        return {"sequence": [self.ground(defined(name, at, discount.terms(at[0], age)[0])) for at in times]}

    def vector(self, source: Environment, pi: Policy | None, discount: Discount) -> list[list[str | None]]:
        """[state, memory, value] for each situation whose value with no horizon has been asked of the tables."""
        environment, policy = self.tables.environment(source), self.tables.policy(pi) if pi else None
        unfolding, rows = Unfolding.of(environment, policy), []
        for situation, worth in unfolding.values.get(discount, {}).items():
            here = unfolding.graph.nodes[situation]
            memory = policy.name_memory(here["memory"]) if policy else None
            rows.append([environment.name_state(next(iter(here["belief"]))), memory, self._number(worth)])
        return rows

    def _same_optimal(self, first: Any, second: Any) -> object:
        return self.ground(first.same_members(second))

    def _is_environment(self, kernel: Environment, m: int) -> object:
        is_environment(self.tables.environment(kernel), m).evaluate()
        return ["is_environment", self.tables.name(kernel), int(m)]

    def _reward_independent(self, mu: Environment) -> object:
        return self.ground(_alike(mu))

    def _dominates(self, xi: Environment, mu: Environment, code: Callable[[Any], object] | None) -> object:
        if (cycle := decide_dominance(xi, mu, code).cycle) is None:
            raise NoCertificate("replay can check that dominance fails, but not that it holds")
        sides = []
        for environment, mapping in (xi, code), (mu, None):
            steps = [coded(step, mapping) for step in (*cycle.prefix, *cycle.loop)]
            belief.probability(self.tables.environment(environment), History(steps, cycle.prefix.opening))
            prefix = History(steps[: len(cycle.prefix)], cycle.prefix.opening)
            sides.append(
                {**self._query(environment, prefix), "loop": list(map(self.tables.step, steps[len(prefix) :]))}
            )
        return ["dominates", *sides, str(cycle.factor)]

    def _exists_prior(self, _name: str, unknowns: list[Variable], body: Formula) -> object:
        relations = list(_comparisons(body))
        self._has_unknowns = True
        grounded = list(map(self.ground, relations))
        if any(replay.degree(side) > 1 for comparison in grounded for side in comparison[1:]):
            raise NoCertificate(NOT_LINEAR)
        return ["exists_prior", len(unknowns), grounded, self._farkas(unknowns, relations)]

    def _farkas(self, unknowns: list[Variable], relations: list[Formula]) -> list[str]:
        """Multipliers that add the comparisons up to one that fails at every vertex of the simplex."""
        gaps = [(f.args[0].evaluate() - f.args[1].evaluate()) * (-1 if "<" in f.op else 1) for f in relations]
        multipliers = [Variable(f"y{j}", "" if f.op == "==" else ">=") for j, f in enumerate(relations)]
        strict = total(y for y, f in zip(multipliers, relations, strict=True) if f.op in "<>")
        sums = []
        for vertex in unknowns:
            at = substitute(gaps, lambda v: (ONE if v is vertex else ZERO) if v.row is vertex.row else v)  # noqa: B023
            sums.append(total(y * gap for y, gap in zip(multipliers, at, strict=True)))
        ways = [logic.every(logic.compare("<=", x, -ONE) for x in sums)]
        ways.append(logic.every([logic.compare("==", strict, ONE), *(logic.compare("<=", x, ZERO) for x in sums)]))
        if not isinstance(model := self._decider.solver.solve(logic.some(ways)), dict):
            raise NoCertificate("a witness can show only that no prior exists, and one exists here or may do so")
        return [str(model.get(y.serial, ZERO)) for y in multipliers]


def _operands(node: Node) -> Sequence[Node]:
    """The parts of arithmetic, which are always needed and may be nested very deep."""
    if not isinstance(node, Term) or node.meaning is not None:
        return ()
    return node.args if node.op in ARITHMETIC else node.args[2:] if node.op == "defined" else ()


def _joined(whole: Node) -> Iterator[Any]:
    """The parts of a conjunction or a disjunction, however it is bracketed."""
    waiting = list(reversed(whole.args))
    while waiting:
        if (part := waiting.pop()).op == whole.op and type(part) is Formula:
            waiting += reversed(part.args)
        else:
            yield part


def _comparisons(body: Node) -> Iterator[Formula]:
    if body.op in ("and", "defined"):
        for part in body.args[2 if body.op == "defined" else 0 :]:
            yield from _comparisons(part)
    elif isinstance(body, Formula) and body.op in RELATIONS and body.op != "!=":
        yield body
    else:
        raise NoCertificate(NOT_LINEAR)


def _alike(mu: Environment) -> Formula:
    """What reward independence says of the shortest two histories on which it fails."""
    if (found := decide_independence(mu).witness) is None:
        raise NoCertificate("replay can check that reward independence fails, but not that it holds")
    possible = all_of([P(mu, found.first) > 0, P(mu, found.second) > 0])
    return possible.implies(chance(mu, found.first, *found.step) == chance(mu, found.second, *found.step))


def _figure(x: Scalar) -> str:
    """An exact number; or, with logarithms in it, a decimal marked as approximate."""
    if is_number(x):
        return str(x)
    (near,) = substitute([x], lambda v: ONE / len(v.row) if v.row else ZERO)
    return f"≈ {'-' * (near < 0)}{int(abs(near))}.{int(abs(near) * 10**6) % 10**6:06d}"
