"""The witness checker. It shares no code with the rest of exactrl, and uses the standard library alone.

A witness is JSON: the `draws`, machines as finite tables, `assumptions` that must be true, and a `formula` that must be
false. Numbers are strings such as "-1/3". States, memories, letters and arguments are strings too. In a step of a
history, null matches anything, and "_" is a reward that is not shown. The keys "claim", "drawn", "shown", "sides",
"reasons", "inputs" and "label" are for readers, and are not checked. Format 1 has no `draws`, `systems` or `terms`.

    environment  {"signed", "actions", "start": [[state, weight, observation]],
                  "steps": {state: {action: [[observation, reward, probability, next state, reward shown]]}},
                  "after": null or [[state, action, observation, reward shown, next state]],
                  "allowed": left out, or {state: [action]} for the states that lack some; with none, the run ends,
                  "urn": left out, or {reward: weight} for an estimator (see `Environment.check_urn`)}
    policy       {"start": {observation: memory}, "act": {memory: {action: probability}},
                  "update": [[memory, action, observation, reward shown, next memory]]}
    draw         {"kind", its domain, and its value}; `Draws` has a method for each kind
    system       {"rate": term, "options": for each state [[reward term, [[next state, probability term]]]], "values"}

Terms and formulas are lists that start with their operation; see `Checker`. A table need hold only the rows that the
formula reaches, and a row that is missing rejects the witness. Run it alone with `python replay.py FILE ...`.
"""

import json
import math
import operator
import re
import sys
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import cache, lru_cache
from itertools import pairwise, product
from pathlib import Path
from typing import Any

FORMAT = 2
MAX_EXPONENT = 10_000
Json = Any
Weights = dict[str, Fraction]
Interval = tuple[Fraction, Fraction]
Step = tuple[str, str | None, str | None]
Pair = tuple[str, str]
QUERIES = ("draw", "solution", "P", "chance", "act", "V", "errors", "expected_errors", "mean_time", "chance_by")
"""The terms [operation, query, value]. The method of `Checker` with that name computes the value afresh."""


class Rejected(Exception):
    """The witness does not show what it says."""


class Unchecked(Rejected):
    """The witness may be right, but does not hold enough to tell."""


def need(condition: object, otherwise: str) -> None:
    if not condition:
        raise Rejected(otherwise)


def number(text: Json) -> Fraction:
    need(isinstance(text, str), "a number is not written as p/q")
    return _parsed(text)


@lru_cache(4096)
def _parsed(text: str) -> Fraction:
    need(re.fullmatch(r"-?[0-9]+(/[0-9]+)?", text), "a number is not written as p/q")
    return Fraction(text)


def add_up(pairs: Iterable[tuple[Any, Fraction]]) -> dict[Any, Fraction]:
    sums: dict[Any, Fraction] = {}
    for key, weight in pairs:
        sums[key] = sums[key] + weight if key in sums else weight
    return {key: weight for key, weight in sums.items() if weight}


def is_row(weights: list[Fraction]) -> bool:
    return all(weight >= 0 for weight in weights) and sum(weights) <= 1


class Environment:
    def __init__(self, table: Json) -> None:
        self.signed, self.actions = table["signed"], table["actions"]
        self.start = [(state, number(weight), seen) for state, weight, seen in table["start"]]
        self.steps = {
            (state, action): [(o, number(r), number(p), to, shown) for o, r, p, to, shown in row]
            for state, rows in table["steps"].items()
            for action, row in rows.items()
        }
        self.after = table["after"] and {tuple(entry[:4]): entry[4] for entry in table["after"]}
        need(self.actions and all(action in self.actions for _, action in self.steps), "an action is not listed")
        rows = [[branch[2] for branch in row] for row in self.steps.values()]
        need(self.signed or all(map(is_row, [[w for _, w, _ in self.start], *rows])), "a row is not a semimeasure")
        for (state, action), row in self.steps.items() if self.after else ():
            agrees = all(self.after.get((state, action, o, shown), to) == to for o, _, _, to, shown in row)
            need(agrees, "`after` disagrees with a branch")
        self.allowed = table.get("allowed", {})
        self.urn = {reward: number(weight) for reward, weight in table["urn"].items()} if "urn" in table else None
        if self.urn is not None:
            self.check_urn(self.urn)

    def check_urn(self, urn: Weights) -> None:
        """An urn has rows without end: it pays each reward in proportion to its weight, and then adds 1 to that weight.

        The rows that the table lists must be the urn's.
        """
        need(min(urn.values()) > 0 and [w for _, w, _ in self.start] == [1], "an urn needs weights, and one start")
        need(len({branch[0] for row in self.steps.values() for branch in row}) <= 1, "an urn has one observation")
        weights, waiting = {self.start[0][0]: urn}, [self.start[0][0]]
        for state in waiting:
            now = weights[state]
            for row in (self.steps[state, a] for a in self.actions if (state, a) in self.steps):
                expected = {(number(r), r): w / sum(now.values()) for r, w in now.items()}
                need(add_up(((r, shown), p) for _, r, p, _, shown in row) == expected, "a row is not the urn's")
                for _, _, _, to, shown in row:
                    waiting += [to] * (to not in weights)
                    later = {**now, shown: now[shown] + 1}
                    need(weights.setdefault(to, later) == later, "a state stands for two contents of the urn")
        need(all(state in weights for state, _ in self.steps), "a row is not the urn's")

    def choices(self, states: list[str], pi: "Policy | None", memory: Any) -> Iterable[str]:
        """The actions that `pi` may take in one of `states`, or with no policy those that an optimum ranges over."""
        allowed = self.allowed.get(states[0], self.actions) if len(states) == 1 else self.actions
        return pi.act[memory] if pi and allowed else allowed

    def openings(self, opening: str | None) -> dict[str, Weights]:
        """The start weights, for each first observation."""
        seen = dict.fromkeys(o for _, _, o in self.start if opening in (None, o))
        return {first: add_up((state, w) for state, w, o in self.start if o == first) for first in seen}

    def advance(self, weights: Weights, step: Step) -> Weights:
        """The weights of the next states, jointly with the percept of `step`."""
        action, observation, reward = step
        return add_up(
            (to, weight * p)
            for state, weight in weights.items()
            for o, _, p, to, shown in self.steps[state, action]
            if observation in (None, o) and reward in (None, shown)
        )

    def joint(self, opening: str | None, steps: list[Step]) -> Weights:
        weights = add_up(pair for part in self.openings(opening).values() for pair in part.items())
        for step in steps:
            weights = self.advance(weights, step)
        return weights

    def believe(self, opening: str | None, steps: list[Step]) -> dict[str, Weights]:
        """The weights given a history. An impossible percept is read by `after`, or as its observation, or as any."""
        parts = self.openings(opening)
        if not steps and opening is None:
            return parts
        if self.after is not None and len(parts) == 1:
            ((first, (state,)),) = parts.items()
            for step in steps:
                state = self.after[(state, *step)]
            return {first: {state: Fraction(1)}}
        for a, o, r in steps:
            for step in (a, o, r), (a, o, None), (a, None, None):
                following = {first: new for first, part in parts.items() if (new := self.advance(part, step))}
                if following:
                    break
            parts = following
        mass = sum(sum(part.values()) for part in parts.values())
        return {first: {state: w / mass for state, w in part.items()} for first, part in parts.items()}

    def well_formed(self, horizon: int) -> bool:
        rows = layer = [add_up(((state, seen), weight) for state, weight, seen in self.start)]
        for _ in range(horizon):
            steps = [self.steps[at] for at in product({key[0] for row in layer for key in row}, self.actions)]
            layer = [add_up(((to, o, r, shown), p) for o, r, p, to, shown in row) for row in steps]
            rows = rows + layer
        return all(is_row(list(row.values())) for row in rows)


class Policy:
    def __init__(self, table: Json) -> None:
        self.start = table["start"]
        self.act = {z: {a: number(p) for a, p in row.items()} for z, row in table["act"].items()}
        self.update = {tuple(entry[:4]): entry[4] for entry in table["update"]}
        need(all(min(row.values()) > 0 and sum(row.values()) == 1 for row in self.act.values()), "a policy is none")

    def memory(self, opening: str, steps: list[Step]) -> str:
        memory = self.start[opening]
        for step in steps:
            memory = self.update[(memory, *step)]
        return memory


def finite_value(
    mu: Environment, pi: Policy | None, belief: Weights, memory: Any, weights: list[list[Fraction]], first: str | None
) -> Fraction:
    """The sum over all paths, one time step after another. `weights` has (c, k) for V = c·r + k·V′ at each."""
    Node = tuple[frozenset[tuple[str, Fraction]], Any]
    root: Node = frozenset(belief.items()), memory
    layers: list[dict[Node, dict[str, tuple[Fraction, dict[Node, Fraction]]]]] = []
    nodes = {root}
    for time in range(len(weights)):
        layers.append({})
        for states, z in nodes:
            actions = [first] if time == 0 and first is not None else mu.choices([s for s, _ in states], pi, z)
            moves = layers[-1][states, z] = {}
            for a in actions:
                branches = [(o, r, w * p, to, shown) for s, w in states for o, r, p, to, shown in mu.steps[s, a]]
                children = []
                for o, shown in {(b[0], b[4]) for b in branches} if time + 1 < len(weights) else ():
                    part = add_up((b[3], b[2]) for b in branches if (b[0], b[4]) == (o, shown))
                    # A fixed policy's value is linear in the weights, so its states can be followed one by one.
                    for group in [{s: w} for s, w in part.items()] if pi else [part] * bool(part):
                        mass = sum(group.values()) or Fraction(1)
                        scaled = frozenset((s, w / mass) for s, w in group.items())
                        children.append(((scaled, pi and pi.update[z, a, o, shown]), mass))
                moves[a] = sum((b[1] * b[2] for b in branches), Fraction(0)), add_up(children)
        nodes = {child for moves in layers[-1].values() for _, children in moves.values() for child in children}
    values: dict[Node, Fraction] = {}
    for time in reversed(range(len(weights))):
        (c, k), later, values = weights[time], values, {}
        for node, moves in layers[time].items():
            q = {a: c * r + k * sum(w * later[child] for child, w in nexts.items()) for a, (r, nexts) in moves.items()}
            forced = time == 0 and first is not None
            mean = sum(pi.act[node[1]][a] * q[a] for a in q) if pi and not forced else None
            values[node] = Fraction(max(q.values(), default=0) if mean is None else mean)
    return values.get(root, Fraction(0))


class Vector:
    """Values with no horizon, by (state, memory). Bellman's equation has one solution, so checking it is enough."""

    def __init__(self, mu: Environment, pi: Policy | None, rate: Json, entries: Json) -> None:
        self.mu, self.pi, self.rate = mu, pi, number(rate)
        self.values = {(state, memory): number(value) for state, memory, value in entries}
        need(0 <= self.rate < 1 and not mu.signed, "a value with no horizon needs an environment, and a rate below 1")
        for (state, z), value in self.values.items():
            q = {a: self.q(state, z, a) for a in mu.choices([state], pi, z)}
            expected = sum(pi.act[z][a] * q[a] for a in q) if pi else max(q.values(), default=0)
            need(value == expected, f"the vector fails Bellman's equation at {state}")

    def q(self, state: str, memory: Any, action: str) -> Fraction:
        row, pi = self.mu.steps[state, action], self.pi
        percepts, outcomes = {(b[0], b[4]) for b in row}, {(b[0], b[4], b[3]) for b in row}
        need(pi or len(percepts) == len(outcomes), "a maximum is taken over a state that the agent does not know")
        later = [self.values[to, pi and pi.update[memory, action, o, shown]] for o, _, _, to, shown in row]
        return sum((b[2] * (b[1] + self.rate * v) for b, v in zip(row, later, strict=True)), Fraction(0))


def closure(roots: Iterable[Pair], following: Callable[[Pair], Iterable[Pair]]) -> set[Pair]:
    found, waiting = set(), list(roots)
    while waiting:
        if (pair := waiting.pop()) not in found:
            found.add(pair)
            waiting += following(pair)
    return found


def first_pairs(mu: Environment, pi: Policy) -> dict[Pair, Fraction]:
    need(not mu.signed, "a run needs an environment")
    return add_up(((state, pi.start[seen]), weight) for state, weight, seen in mu.start)


def next_pairs(mu: Environment, pi: Policy, pair: Pair) -> dict[Pair, Fraction]:
    state, z = pair
    moves = [(a, pi.act[z][a], branch) for a in mu.choices([state], pi, z) for branch in mu.steps[state, a]]
    return add_up(((to, pi.update[z, a, o, shown]), p * q) for a, p, (o, _, q, to, shown) in moves)


class Chain:
    """The pairs (state, memory) that a policy can reach, with their `edges`. A run stops at the memories `until`."""

    def __init__(self, mu: Environment, pi: Policy, until: list[str]) -> None:
        def following(pair: Pair) -> dict[Pair, Fraction]:
            return {} if pair[1] in until else next_pairs(mu, pi, pair)

        self.mu, self.pi, self.until, self.start = mu, pi, until, first_pairs(mu, pi)
        self.edges = {pair: following(pair) for pair in closure(self.start, following)}

    def leading_to(self, targets: Iterable[Pair]) -> set[Pair]:
        sources: dict[Pair, list[Pair]] = {pair: [] for pair in self.edges}
        for pair, edges in self.edges.items():
            for to in edges:
                sources[to].append(pair)
        return closure(targets, sources.__getitem__)

    def errors(self, query: Json) -> set[Pair]:
        """The pairs where V* − V exceeds "epsilon"; V* is the vector "optimal", and V the one called "vector"."""
        need(all(len(part) <= 1 for part in self.mu.openings(None).values()), "the agent does not know the first state")
        best = Vector(self.mu, None, query["rate"], query["optimal"]).values
        own = Vector(self.mu, self.pi, query["rate"], query["vector"]).values
        return {pair for pair in self.edges if best[pair[0], None] - own[pair] > number(query["epsilon"])}

    def most_visits(self, marked: set[Pair]) -> int:
        """The most visits to `marked` pairs on paths of 1, 2, … steps, until longer paths add nothing."""
        most = dict.fromkeys(self.edges, 0)
        while True:
            longer = {x: (x in marked) + max(map(most.__getitem__, out), default=0) for x, out in self.edges.items()}
            if longer == most:
                return max(most[pair] for pair in self.start)
            need(max(longer.values()) <= len(marked), "the errors have no bound")
            most = longer

    def mean_visits(self, marked: set[Pair], entries: Json) -> Fraction:
        """Visits = [marked] + the mean of the next visits. Just one solution is 0 where no marked pair lies ahead."""
        visits, live = {(state, z): number(x) for state, z, x in entries}, self.leading_to(marked)
        for pair, edges in self.edges.items():
            expected = (pair in marked) + sum(p * visits[to] for to, p in edges.items()) if pair in live else 0
            need(visits[pair] == expected, f"the expected visits fail their equation at {pair[0]}")
        return sum((weight * visits[pair] for pair, weight in self.start.items()), Fraction(0))

    def recurring_error(self, query: Json) -> Pair:
        """The error at the end of a possible "path" of pairs, to which a possible "cycle" leads back."""
        path, cycle = ([(state, z) for state, z in query[part]] for part in ("path", "cycle"))
        need(path[0] in self.start and all(y in self.edges[x] for x, y in pairwise(path + cycle)), "an impossible path")
        need(cycle[-1] == path[-1], "the cycle does not close")
        need(path[-1] in self.errors(query), "the cycle does not start at an error")
        return path[-1]


def is_function(pairs: Iterable[tuple[Any, Any]]) -> bool:
    """Whether no key comes with two values."""
    seen: dict[Any, Any] = {}
    return all(seen.setdefault(key, value) == value for key, value in pairs)


class Draws:
    """Holds each drawn object against its domain. The method with the name of a kind says whether it lies there.

    A function lists "rows" of [arguments, value], and a plain value has one row, with no arguments. A machine is the
    "table" of that name. Rows that the claim never asked for are left out: any value of the domain would do for them.
    """

    KINDS = ("real", "distribution", "option", "horizon", "history", "environment", "policy", "mdp")

    def __init__(self, draws: Json, environments: dict[str, Environment], policies: dict[str, Policy]) -> None:
        self.draws, self.environments, self.policies = draws, environments, policies
        self.rows = {name: {tuple(at): x for at, x in draw.get("rows", ())} for name, draw in draws.items()}
        for name, draw in draws.items():
            need(draw["kind"] in self.KINDS, f"the kind of {name} is unknown")
            need(len(self.rows[name]) == len(draw.get("rows", ())), f"{name} has two rows for the same arguments")
            need(getattr(self, draw["kind"])(draw), f"{name} is not in its domain")

    def entry(self, name: str, at: Iterable[str], outcome: str | None = None) -> Fraction:
        """The value of a function at some arguments, or the probability that a distribution there gives an outcome."""
        value = self.rows[name][tuple(at)]
        return number(value if outcome is None else value[self.draws[name]["outcomes"].index(outcome)])

    def real(self, draw: Json) -> bool:
        bounds = {"at_least": operator.ge, "above": operator.gt, "at_most": operator.le, "below": operator.lt}
        values = [number(x) for _, x in draw["rows"]]
        return all(within(x, number(draw[key])) for key, within in bounds.items() if key in draw for x in values)

    def distribution(self, draw: Json) -> bool:
        """Each value lists the probabilities of the "outcomes"."""
        rows, outcomes = [[number(p) for p in row] for _, row in draw["rows"]], draw["outcomes"]
        return all(
            len(row) == len(outcomes) == len(set(outcomes))
            and is_row(row)
            and (draw["semimeasure"] or sum(row) == 1)
            and (not draw["positive"] or min(row) > 0)
            for row in rows
        )

    def option(self, draw: Json) -> bool:
        return all(x in draw["options"] for _, x in draw["rows"])

    def horizon(self, draw: Json) -> bool:
        return type(draw["value"]) is int and draw["value"] >= draw["at_least"]

    def history(self, draw: Json) -> bool:
        short = draw["before"] is None or len(draw["steps"]) < draw["before"]
        return short and all(
            a in draw["actions"] and o in draw["observations"] and r in draw["rewards"] for a, o, r in draw["steps"]
        )

    def environment(self, draw: Json) -> bool:
        """With no number of hidden "states", the state must be a function of what the environment reads."""
        mu = self.environments[draw["table"]]
        branches = [(s, a, *branch) for (s, a), row in mu.steps.items() for branch in row]
        first, rows = [w for _, w, _ in mu.start], [[b[2] for b in row] for row in mu.steps.values()]
        moves = [*((mu.after or {}).items()), *(((s, a, o, shown), to) for s, a, o, _, _, to, shown in branches)]
        if draw["states"] is None:
            read = 4 if draw["reads_rewards"] else 3
            states_fit = len(mu.start) == 1 and is_function((key[:read], to) for key, to in moves)
        else:
            states = {*(s for s, _, _ in mu.start), *(s for s, _ in mu.steps), *(to for _, to in moves)}
            states_fit = len(states) <= draw["states"]
        rewards = set(map(number, draw["rewards"]))
        return (
            states_fit
            and not (mu.signed or mu.allowed)
            and mu.actions == draw["actions"]
            and all(seen == "_" for _, _, seen in mu.start)
            and all(o in draw["observations"] and number(shown) == r in rewards for _, _, o, r, _, _, shown in branches)
            and all(sum(row) == 1 for row in [first, *(() if draw["semimeasure"] else rows)])
            and (not draw["deterministic"] or all(p in (0, 1) for row in [first, *rows] for p in row))
        )

    def policy(self, draw: Json) -> bool:
        """The next memory must be a function of what the policy reads. With no first observation it reads "opening"."""
        pi = self.policies[draw["table"]]
        starts = [(draw["opening"] if seen == "_" else seen, memory) for seen, memory in pi.start.items()]
        if draw["stationary"]:
            reads_no_more = is_function([*starts, *((key[2], to) for key, to in pi.update.items())])
        else:
            read = 4 if draw["reads_rewards"] else 3
            reads_no_more = is_function(starts) and is_function((key[:read], to) for key, to in pi.update.items())
        return reads_no_more and all(
            row.keys() <= set(draw["actions"]) and (len(row) == 1 or not draw["deterministic"])
            for row in pi.act.values()
        )

    def mdp(self, draw: Json) -> bool:
        """Its "transitions", "rewards" and "discount" are the draws of those names. A fixed discount is null."""
        pairs, kernel = list(product(draw["states"], draw["actions"])), self.draws[draw["transitions"]]
        return (
            bool(pairs)
            and (kernel["kind"], kernel["outcomes"], kernel["semimeasure"]) == ("distribution", draw["states"], False)
            and all(at in self.rows[draw["transitions"]] and 0 <= self.entry(draw["rewards"], at) <= 1 for at in pairs)
            and (draw["discount"] is None or 0 <= self.entry(draw["discount"], ()) < 1)
        )


@cache
def logarithm(x: Fraction) -> Interval:
    """ln x = 2(z + z³/3 + …), with z = (x − 1)/(x + 1), and a geometric bound on the tail."""
    need(x > 0, "a logarithm of a number that is not positive")
    if not Fraction(1, 2) <= x <= 2:
        twos = x.numerator.bit_length() - x.denominator.bit_length()
        (low, high), shift = logarithm(x / Fraction(2) ** twos), [twos * end for end in logarithm(Fraction(2))]
        return low + min(shift), high + max(shift)
    z, n = (x - 1) / (x + 1), 40
    near = 2 * sum(z ** (2 * k + 1) / (2 * k + 1) for k in range(n))
    tail = 2 * abs(z) ** (2 * n + 1) / (1 - z * z)
    return near - tail, near + tail


def hull(ends: Iterable[Fraction]) -> Interval:
    listed = list(ends)
    return min(listed), max(listed)


class Checker:
    """Evaluates the terms of one witness to intervals, which are points unless they hold a logarithm."""

    def __init__(self, witness: Json) -> None:
        self.environments = {name: Environment(table) for name, table in witness["environments"].items()}
        self.policies = {name: Policy(table) for name, table in witness["policies"].items()}
        draws = witness["draws"] if witness["format"] > 1 else witness.get("draws", {})
        self.draws = Draws(draws, self.environments, self.policies)
        self.vertex: int | None = None
        self.known: dict[int, tuple[Json, Interval]] = {}
        self.systems: list[Json] = witness.get("systems", [])
        self.solutions: dict[int, list[Fraction]] = {}
        self.terms: list[Interval] = []
        for term in witness.get("terms", ()):
            self.terms.append(self.term(term))
        for place in range(len(self.systems)):
            self.solution({"system": place, "state": 0})

    def solved(self, system: Json) -> list[Fraction]:
        """The "values" x, where x[i] is the greatest r + rate·Σ p[j]·x[j] among the options of state i.

        That is a contraction, so it has no other solution. Its terms may read other systems, but not in a circle.
        """
        rate, values = self.exact(system["rate"]), [number(x) for x in system["values"]]
        need(0 <= rate < 1, "a value with no horizon needs a rate below 1")
        for value, options in zip(values, system["options"], strict=True):
            rows = [(self.exact(r), [(self.exact(p), values[j]) for j, p in chances]) for r, chances in options]
            need(all(is_row([p for p, _ in row]) for _, row in rows), "a row is not a semimeasure")
            best = max(r + rate * sum(p * later for p, later in row) for r, row in rows)
            need(value == best, "a solution fails Bellman's equation")
        return values

    def term(self, term: Json) -> Interval:
        if isinstance(term, str):
            return (value := number(term)), value
        if self.vertex is not None:
            return self.afresh(term)
        if id(term) not in self.known:  # in a witness that was never written out, equal terms are one list
            self.known[id(term)] = term, self.afresh(term)
        return self.known[id(term)][1]

    def afresh(self, term: Json) -> Interval:
        op, *args = term
        if op in QUERIES:
            value = Fraction(getattr(self, op)(args[0]))
            need(value == number(args[1]), f"{op} is {value}, and the witness says {args[1]}")
            return value, value
        if op == "unknown":
            need(self.vertex is not None, "an unknown outside exists_prior")
            return hull([Fraction(args[0] == self.vertex)])
        if op == "term":  # a long term, which "terms" lists once, after those that it refers to
            return self.terms[args[0]]
        if op == "if":  # the term that does not apply may be null
            return self.term(args[1] if self.holds(args[0]) else args[2])
        return self.arithmetic(op, [self.term(arg) for arg in args])

    def exact(self, term: Json) -> Fraction:
        low, high = self.term(term)
        need(low == high, "a logarithm stands where a rational number must")
        return low

    def arithmetic(self, op: str, xs: list[Interval]) -> Interval:
        if op in ("+", "*") and all(low is high for low, high in xs):
            value = (
                sum((x for x, _ in xs), Fraction(0)) if op == "+" else math.prod((x for x, _ in xs), start=Fraction(1))
            )
            return value, value
        lows, highs = [low for low, _ in xs], [high for _, high in xs]
        if op == "+":
            return sum(lows, Fraction(0)), sum(highs, Fraction(0))
        if op in ("max", "min"):
            return (max(lows), max(highs)) if op == "max" else (min(lows), min(highs))
        if op == "*":
            result = hull([Fraction(1)])
            for x in xs:
                result = hull(a * b for a in result for b in x)
            return result
        if op in ("abs", "log"):
            ((low, high),) = xs
            return (
                (max(low, -high, Fraction(0)), max(-low, high))
                if op == "abs"
                else (logarithm(low)[0], logarithm(high)[1])
            )
        (a, b), (c, d) = xs
        if op == "-":
            return a - d, b - c
        if op == "/":
            need(c > 0 or d < 0, "a divisor may be 0")
            return hull(x / y for x in (a, b) for y in (c, d))
        need(op == "^" and c == d and c.denominator == 1 and abs(c) <= MAX_EXPONENT, f"the operation {op} is unknown")
        need(a == b or a > 0, "a power of an interval that may not be positive")
        return hull([a ** int(c), b ** int(c)])

    def draw(self, query: Json) -> Fraction:
        return self.draws.entry(query["name"], query["at"], query.get("outcome"))

    def solution(self, query: Json) -> Fraction:
        if (place := query["system"]) not in self.solutions:
            self.solutions[place] = self.solved(self.systems[place])
        return self.solutions[place][query["state"]]

    def P(self, query: Json) -> Fraction:
        weights = self.environments[query["environment"]].joint(query["opening"], query["history"])
        return sum(weights.values(), Fraction(0))

    def chance(self, query: Json) -> Fraction:
        mu = self.environments[query["environment"]]
        parts = mu.believe(query["opening"], query["history"]).values()
        return sum((w for part in parts for w in mu.advance(part, query["step"]).values()), Fraction(0))

    def act(self, query: Json) -> Fraction:
        pi = self.policies[query["policy"]]
        return pi.act[pi.memory(query["opening"], query["history"])].get(query["action"], Fraction(0))

    def V(self, query: Json) -> Fraction:
        """V or Q, of a policy or with none the optimal one; to a horizon ("weights"), or without ("rate", "vector")."""
        mu, first = self.environments[query["environment"]], query["action"]
        pi = None if query["policy"] is None else self.policies[query["policy"]]
        vector = Vector(mu, pi, query["rate"], query["vector"]) if "vector" in query else None
        self.check_discount(query)
        total = Fraction(0)
        for opening, belief in mu.believe(query["opening"], query["history"]).items():
            memory = pi and pi.memory(opening, query["history"])
            if vector is None:
                weights = [[number(c), number(k)] for c, k in query["weights"]]
                need(all(c >= 0 and k >= 0 for c, k in weights), "a discount is negative")
                total += finite_value(mu, pi, belief, memory, weights, first)
                continue
            need(pi or len(belief) == 1, "a maximum is taken over a state that the agent does not know")
            for s, w in belief.items():
                total += w * (vector.values[s, memory] if first is None else vector.q(s, memory, first))
        return total

    def check_discount(self, query: Json) -> None:
        """A discount that comes from the draws is also given as terms: its rate "gamma", or its "sequence"."""
        if "gamma" in query:
            gamma = self.exact(query["gamma"])
            given = [["1", query["rate"]]] if "vector" in query else query["weights"]
            need(all(number(c) == 1 and number(k) == gamma for c, k in given), "the discount is not the one drawn")
        if "sequence" in query:
            drawn = [(self.exact(term), Fraction(1)) for term in query["sequence"]]
            need([(number(c), number(k)) for c, k in query["weights"]] == drawn, "the discount is not the one drawn")

    def chain(self, query: Json, until: Iterable[str] = ()) -> Chain:
        return Chain(self.environments[query["environment"]], self.policies[query["policy"]], list(until))

    def errors(self, query: Json) -> int:
        chain = self.chain(query)
        return chain.most_visits(chain.errors(query))

    def expected_errors(self, query: Json) -> Fraction:
        chain = self.chain(query)
        return chain.mean_visits(chain.errors(query), query["visits"])

    def mean_time(self, query: Json) -> Fraction:
        chain = self.chain(query, query["until"])
        acting = {(s, z) for s, z in chain.edges if z not in chain.until and chain.mu.allowed.get(s, True)}
        return chain.mean_visits(acting, query["visits"])

    def chance_by(self, query: Json) -> Fraction:
        """The probability of meeting a memory of "until" within "steps" steps."""
        mu, pi, met = self.environments[query["environment"]], self.policies[query["policy"]], Fraction(0)
        weights = first_pairs(mu, pi)
        for time in range(query["steps"] + 1):
            if time:
                weights = add_up((to, w * p) for x, w in weights.items() for to, p in next_pairs(mu, pi, x).items())
            met += sum(weights.pop(pair) for pair in list(weights) if pair[1] in query["until"])
        return met

    def holds(self, formula: Json) -> bool:
        op, *args = formula
        if op in ("==", "!=", ">=", ">", "<=", "<"):
            low, high = self.gap(formula)
            if low != high and low <= 0 <= high:
                raise Unchecked("the enclosures of logarithms are too wide to compare")
            return low == 0 if op == "==" else low != 0 if op == "!=" else low >= 0 if "=" in op else low > 0
        if op == "implies" and args[1] is None:  # a conclusion need not be defined where its premise fails
            need(not self.holds(args[0]), "a premise holds, and its conclusion is left out")
            return True
        if op in ("and", "or", "not", "implies"):
            truths = [self.holds(arg) for arg in args]
            if op == "implies":
                return truths[1] or not truths[0]
            return all(truths) if op == "and" else any(truths) if op == "or" else not truths[0]
        if op == "is_environment":
            return self.environments[args[0]].well_formed(args[1])
        if op == "dominates_repeating":
            return self.dominates_repeating(args[0])
        if op == "cases":
            domain, codomain, cases = args
            maps = [list(images) for images in product(range(len(codomain)), repeat=len(domain))]
            need([images for images, _ in cases] == maps, "the list of cases is not complete")
            return any([self.holds(case) for _, case in cases])  # noqa: C419 (every case is checked)
        # What is left can only be shown false, by a certificate.
        certificates = {
            "dominates": self.no_constant,
            "errors_bounded": lambda query: self.chain(query).recurring_error(query),
            "errors_end": self.errors_for_ever,
            "exists_prior": self.no_prior,
        }
        need(op in certificates, f"the operation {op} is unknown")
        certificates[op](*args)  # type: ignore[operator]
        return False

    def gap(self, comparison: Json) -> Interval:
        """The greater side less the smaller."""
        op, left, right = comparison
        return self.term(["-", right, left] if "<" in op else ["-", left, right])

    def no_constant(self, upper: Json, lower: Json, factor: Json) -> None:
        """A loop multiplies each weight of ξ by at most `most` and each of μ by at least `least`, so ξ/μ tends to 0."""
        runs: list[Weights] = []
        rewards: dict[Json, Json] = {}
        for side in upper, lower:
            mu = self.environments[side["environment"]]
            need(not mu.signed, "dominance is between environments")
            runs += [mu.joint(side["opening"], steps) for steps in (side["history"], side["history"] + side["loop"])]
        need(upper["opening"] == lower["opening"] and len(upper["loop"]) == len(lower["loop"]), "two different loops")
        for x, y in zip(upper["history"] + upper["loop"], lower["history"] + lower["loop"], strict=True):
            need(x[:2] == y[:2] and rewards.setdefault(y[2], x[2]) == x[2], "two different histories")
        xi, xi_later, mu_now, mu_later = runs
        need(mu_now and xi_later.keys() <= xi.keys(), "the history is impossible, or the loop does not close")
        most = max((weight / xi[state] for state, weight in xi_later.items()), default=Fraction(0))
        least = least_growth(mu_now, mu_later)
        need(most < least and most / least == number(factor), "the ratio does not shrink round the loop as stated")

    def dominates_repeating(self, query: Json) -> bool:
        """Whether an urn ξ gives n repeats of "step" at least a constant times what μ does, where μ never moves.

        After n repeats ξ gives the step (w + n)/(W + n), which tends to 1 and so passes any rate of μ below 1. If μ is
        sure of the step and w < W, the shortfalls (W − w)/(W + n) have an infinite sum, so their product tends to 0.
        """
        xi, mu, step = self.environments[query["upper"]], self.environments[query["lower"]], query["step"]
        if xi.urn is None:
            raise Unchecked(
                f"it cannot be checked what {query['upper']} predicts past the rows of its table, which the witness"
                " only states; run the claim again for a witness that can be checked"
            )
        before, after = mu.joint(None, []), mu.joint(None, [step])
        need(not mu.signed and list(before.values()) == [1] and after.keys() <= before.keys(), "the step moves μ")
        need(sum(xi.joint(None, [step]).values()) > 0, "the estimator never gives the step")
        return sum(after.values()) < 1 or xi.urn[step[2]] == sum(xi.urn.values())

    def errors_for_ever(self, query: Json) -> None:
        """From a possible error no run ends, and every run can come back; so it comes back for ever, almost surely."""
        chain = self.chain(query)
        error = chain.recurring_error(query)
        ahead = closure([error], chain.edges.__getitem__)
        need(all(sum(chain.edges[pair].values()) == 1 for pair in ahead), "a run can end")
        need(ahead <= chain.leading_to([error]), "a run can leave the error for good")

    def no_prior(self, size: int, comparisons: Json, given: Json) -> None:
        """Farkas: a sum of the linear comparisons fails at every vertex of the simplex, and so at every prior."""
        multipliers = [number(y) for y in given]
        pairs = list(zip(multipliers, comparisons, strict=True))
        need(size > 0, "a prior with no weights")
        need(all(c[0] == "==" or (y >= 0 and c[0] in (">=", ">", "<=", "<")) for y, c in pairs), "a wrong multiplier")
        need(all(degree(side) <= 1 for c in comparisons for side in c[1:]), "a comparison is not linear")
        strict = any(y > 0 and c[0] in "<>" for y, c in pairs)
        for self.vertex in range(size):
            highest = sum(max(y * end for end in self.gap(c)) for y, c in pairs)
            need(highest < 0 or (strict and highest == 0), "the multipliers do not rule out every prior")
        self.vertex = None


def least_growth(now: Weights, later: Weights) -> Fraction:
    return min(later.get(state, 0) / weight for state, weight in now.items())


def degree(term: Json) -> float:
    """The degree of a term in the unknowns; infinite if it is no polynomial in them."""
    if isinstance(term, str) or term[0] in (*QUERIES, "unknown", "term"):
        return term[0] == "unknown"
    if term[0] == "if":
        return math.inf
    degrees = [degree(arg) for arg in term[1:]]
    if term[0] in ("+", "-", "*"):
        return sum(degrees) if term[0] == "*" else max(degrees, default=0)
    return math.inf if any(degrees[1:] if term[0] == "/" else degrees) else degrees[0]


def truth(witness: Json) -> bool:
    """Whether the formula holds. Raises `Rejected` unless every draw is in its domain and every assumption is true."""
    try:
        need(witness["format"] in range(1, FORMAT + 1), f"the format is not a number from 1 to {FORMAT}")
        checker = Checker(witness)
        need(all(map(checker.holds, witness["assumptions"])), "an assumption is false")
        return checker.holds(witness["formula"])
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError) as error:
        raise Rejected(f"an entry is missing or malformed ({type(error).__name__}: {error})") from error


def check(witness: Json) -> None:
    """Raise `Rejected` unless the witness is a counterexample."""
    need(not truth(witness), "the formula holds")


if __name__ == "__main__":
    sys.set_int_max_str_digits(0)
    for path in sys.argv[1:]:
        try:
            check(json.loads(Path(path).read_bytes()))
        except Rejected as reason:
            sys.exit(f"{path}: does not hold: {reason}")
        print(f"{path}: holds")
