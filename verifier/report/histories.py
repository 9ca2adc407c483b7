"""The history trees behind a witness's values. Its tables become machines again, and the core evaluates them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from verifier.core import belief
from verifier.core.aliases import Action
from verifier.core.dag import history_dag
from verifier.core.discount import Discount
from verifier.core.environment import Environment
from verifier.core.history import ANY, BLANK, History, Step
from verifier.core.policy import Policy
from verifier.core.value import value
from verifier.errors import InputError
from verifier.report.evidence import parts
from verifier.report.tables import Witness
from verifier.scalars.symbolic import ONE, ZERO, Rational, Scalar, total

MAX_TREES, MAX_DEPTH, MAX_LEAVES, MAX_CHILDREN = 3, 3, 6, 4


@dataclass
class Fork:
    """A node, and the edge that leads to it. `kind` is "root", "opening", "action" or "percept".

    `label` is the action, or the observation and the reward. `left_out` counts children that are not drawn, and
    `goes_on` is whether the node has a future that is not drawn. A `marked` edge is one that the formula asks about.
    """

    kind: str
    label: tuple[Any, ...] = ()
    chance: Scalar | None = None
    worth: Scalar | None = None
    marked: bool = False
    children: list["Fork"] = field(default_factory=list)
    left_out: int = 0
    goes_on: bool = False

    def leaves(self) -> int:
        """How many lines the drawing needs."""
        return max(sum(child.leaves() for child in self.children) + bool(self.left_out), 1)

    def forks(self) -> Iterator["Fork"]:
        """This node and all below it."""
        yield self
        for child in self.children:
            yield from child.forks()


class Drawing(NamedTuple):
    """`kind` is "V" for values and "P" for probabilities. `query` is from the witness's formula."""

    kind: str
    query: dict[str, Any]
    root: Fork


def _shown(text: str | None) -> object:
    return ANY if text is None else BLANK if text == "_" else Rational(text)


def _history(query: dict[str, Any], more: Sequence[Sequence[Any]] = ()) -> History:
    steps = [Step(a, ANY if o is None else o, _shown(r)) for a, o, r in [*query["history"], *more]]
    return History(steps, ANY if query["opening"] is None else query["opening"])


def _environment(table: dict[str, Any]) -> Environment:
    """A row that the witness does not hold raises `KeyError`."""

    def step(state: str, action: str) -> list[tuple[Any, ...]]:
        return [(o, Rational(r), Rational(p), to, _shown(seen)) for o, r, p, to, seen in table["steps"][state][action]]

    start = [(state, Rational(weight), seen) for state, weight, seen in table["start"]]
    environment = Environment(table["actions"], start, step, signed=table["signed"])
    if table["after"] is not None:
        moves = {
            (state, action, o, _shown(seen)): to
            for state, rows in table["steps"].items()
            for action, row in rows.items()
            for o, _, _, to, seen in row
        }
        moves |= {(state, action, o, _shown(seen)): to for state, action, o, seen, to in table["after"]}
        environment.after = lambda *key: moves[key]
    return environment


def _policy(table: dict[str, Any]) -> Policy:
    updates = {(memory, action, o, _shown(seen)): to for memory, action, o, seen, to in table["update"]}
    return Policy(
        lambda memory: {action: Rational(p) for action, p in table["act"][memory].items()},
        lambda *key: updates.get(key),  # after the last step, where no row is asked of the memory
        table["start"].__getitem__,
    )


class _Grower:
    """Draws the branches of an environment. Subclasses put numbers on the nodes."""

    def __init__(self, environment: Environment, end: int) -> None:
        self.environment, self.end = environment, end

    def actions(self, history: History) -> Sequence[tuple[str, Scalar | None]]:
        """The actions to draw, each with its probability if it has one."""
        return [(action, None) for action in self.environment.actions]

    def worth(self, history: History, action: Action = ANY) -> Scalar | None:
        """The number on a node."""
        return None

    def percepts(self, history: History, action: str) -> list[Fork]:
        """The edges after an action, read from one layer of the history DAG."""
        dag = history_dag(self.environment, Policy(lambda _: action), len(history) + 1, history)
        edges = [
            (data["percepts"][0], data["probability"] * (share / sum(dag.graph["roots"].values())))
            for root, share in dag.graph["roots"].items()
            for choice in dag[root]
            for data in dag[choice].values()
        ]
        return [Fork("percept", percept, p) for percept, p in belief.gather(edges).items()]

    def follows(self, fork: Fork) -> bool:
        """Whether to draw what comes after a percept."""
        return True

    def grow(self, fork: Fork, history: History, depth: int, most: int) -> Fork:
        """Fill in `fork`, which stands for `history`, to `depth` more steps, with at `most` so many children a node."""
        fork.worth = self.worth(history)
        if len(history) == self.end or not (fork.kind != "percept" or self.follows(fork)):
            return fork
        if not depth:
            fork.goes_on = True
        elif history.opening is ANY and len(openings := belief.openings(self.environment)) > 1 and not history:
            _adopt(
                fork, [Fork("opening", (seen,), total(weights.values())) for seen, weights in openings.items()], most
            )
            for child in fork.children:
                self.grow(child, History((), child.label[0]), depth, most)
        else:
            _adopt(fork, [Fork("action", (a,), p) for a, p in self.actions(history)], most)
            for choice in fork.children:
                choice.worth = self.worth(history, choice.label[0])
                _adopt(choice, self.percepts(history, choice.label[0]), most)
                for child in choice.children:
                    self.grow(child, history.then(*choice.label, *child.label), depth - 1, most)
        return fork


def _adopt(fork: Fork, children: list[Fork], most: int) -> None:
    kept = sorted(children, key=lambda child: not child.marked)[:most]
    fork.children = [child for child in children if any(child is other for other in kept)]
    fork.left_out = len(children) - len(kept)


class _Values(_Grower):
    """V on each history and Q on each action, for one query."""

    def __init__(self, environment: Environment, policy: Policy | None, query: dict[str, Any]) -> None:
        self._policy, self._first, self._age = policy, query["action"], len(query["history"])
        super().__init__(environment, self._age + len(query["weights"]))
        self._discount = Discount(lambda time, _: query["weights"][time - self._age], ages=False)

    def actions(self, history: History) -> Sequence[tuple[str, Scalar | None]]:
        if self._first is not None and len(history) == self._age:
            return [(self._first, None)]
        if self._policy is None:
            return super().actions(history)
        (opening,) = belief.openings(self.environment, history.opening)
        memory = self._policy.start(opening)
        for step in history:
            memory = self._policy.update(memory, *step)
        return list(self._policy.act(memory))

    def worth(self, history: History, action: Action = ANY) -> Scalar | None:
        if len(history) == self.end:
            return None
        if action is ANY and self._first is not None and len(history) == self._age:
            action = self._first
        return value(self.environment, self._policy, self._discount, self.end, history, action)

    def percepts(self, history: History, action: str) -> list[Fork]:
        alive = belief.probability(self.environment, history) if not history and history.opening is ANY else ONE
        return [
            Fork(fork.kind, fork.label, None if fork.chance is None else fork.chance * alive)
            for fork in super().percepts(history, action)
        ]


class _Paths(_Grower):
    """The probability of each history along some paths, and of the percepts that branch off them.

    A path goes on past an impossible history only if the witness asks for a `conditional` probability.
    """

    def __init__(self, environment: Environment, paths: list[History], conditional: bool) -> None:
        super().__init__(environment, max(map(len, paths)))
        self._paths, self._conditional = paths, conditional

    def _next_steps(self, history: History) -> list[Step]:
        if not self._conditional and not belief.probability(self.environment, history):
            return []
        ahead = [path for path in self._paths if path[len(history) :] and all(map(_matches, path, history))]
        return list(dict.fromkeys(path[len(history)] for path in ahead))

    def actions(self, history: History) -> Sequence[tuple[str, Scalar | None]]:
        return [(action, None) for action in dict.fromkeys(step.action for step in self._next_steps(history))]

    def worth(self, history: History, action: Action = ANY) -> Scalar | None:
        return belief.probability(self.environment, history) if action is ANY else None

    def percepts(self, history: History, action: str) -> list[Fork]:
        wanted = [step for step in self._next_steps(history) if step.action == action]
        chances = {fork.label: fork.chance for fork in super().percepts(history, action)}
        chances |= {step[1:]: ZERO for step in wanted if ANY not in step and step[1:] not in chances}
        return [
            Fork("percept", percept, p, marked=any(_matches(step, Step(action, *percept)) for step in wanted))
            for percept, p in chances.items()
        ]

    def follows(self, fork: Fork) -> bool:
        return fork.marked


def _matches(pattern: Step, step: Step) -> bool:
    return all(wanted is ANY or wanted == given for wanted, given in zip(pattern, step, strict=True))


def _fitted(grower: _Grower, history: History) -> Fork | None:
    """The deepest tree that is small, and that the witness's rows reach. One step or one path only repeats a table."""
    for depth in range(min(MAX_DEPTH, grower.end - len(history)), 1, -1):
        try:
            root = grower.grow(Fork("root"), history, depth, MAX_CHILDREN)
        except (KeyError, ValueError, InputError):
            continue
        if root.leaves() <= MAX_LEAVES:
            return root if root.leaves() > 1 else None
    return None


def _requests(witness: Witness) -> Iterator[tuple[str, dict[str, Any], list[History]]]:
    """What to draw: each value once, and for each environment one tree of all the histories that are asked about."""
    paths: dict[tuple[str, str | None], list[History]] = {}
    asked = list(parts(witness["formula"], "V", "P", "chance", "dominates"))
    whole = [{**query, "action": None} for op, query, *_ in asked if op == "V" and query["action"] is None]
    done = []
    for op, *args in asked:
        if op == "V":
            query = general if (general := {**args[0], "action": None}) in whole else args[0]
            if query not in done and "weights" in query:
                done.append(query)
                yield "V", query, []
        else:
            for query in args[: 2 if op == "dominates" else 1]:
                more = [query["step"]] if op == "chance" else query.get("loop", [])
                paths.setdefault((query["environment"], query["opening"]), []).append(_history(query, more))
    for (name, opening), histories in paths.items():
        yield "P", {"environment": name, "opening": opening, "history": []}, histories


def drawings(witness: Witness) -> list[Drawing]:
    """The first few trees of `witness`."""
    drawn: list[Drawing] = []
    conditional = any(parts(witness["formula"], "chance"))
    for (kind, query, paths), _ in zip(_requests(witness), range(MAX_TREES), strict=False):
        if drawn[1:] and sum(drawing.root.leaves() for drawing in drawn) > MAX_LEAVES:
            break
        environment = _environment(witness["environments"][query["environment"]])
        policy = _policy(witness["policies"][query["policy"]]) if query.get("policy") else None
        grower = _Paths(environment, paths, conditional) if paths else _Values(environment, policy, query)
        if root := _fitted(grower, _history(query)):
            drawn.append(Drawing(kind, query, root))
    return drawn
