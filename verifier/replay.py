"""The witness checker. It shares no code with the rest of exactrl, and uses the standard library alone.

A witness is JSON: machines as finite tables, `assumptions` that must be true, and a `formula` that must be false.
Numbers are strings such as "-1/3". States, memories, actions and observations are strings too. In a step of a history,
null matches anything, and "_" is a reward that is not shown. The keys "claim", "drawn", "shown", "sides" and "label"
are for readers, and are not checked.

    environment  {"signed", "actions", "start": [[state, weight, observation]],
                  "steps": {state: {action: [[observation, reward, probability, next state, reward shown]]}},
                  "after": null or [[state, action, observation, reward shown, next state]]}
    policy       {"start": {observation: memory}, "act": {memory: {action: probability}},
                  "update": [[memory, action, observation, reward shown, next memory]]}

Terms and formulas are lists that start with their operation; see `Checker`. A table need hold only the rows that the
formula reaches, and a row that is missing rejects the witness. Run it alone with `python replay.py FILE ...`.
"""

import json
import math
import re
import sys
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import cache
from itertools import pairwise, product, zip_longest
from pathlib import Path
from typing import Any

FORMAT = 1
MAX_EXPONENT, MAX_POWER = 10_000, 64
Json = Any
Weights = dict[str, Fraction]
Interval = tuple[Fraction, Fraction]
Step = tuple[str, str | None, str | None]
Pair = tuple[str, str]
QUERIES = ("P", "chance", "V", "errors", "expected_errors", "mean_time", "chance_by")
"""The terms [operation, query, value]. The method of `Checker` with that name computes the value afresh."""


class Rejected(Exception):
    """The witness does not show what it says."""


def need(condition: object, otherwise: str) -> None:
    if not condition:
        raise Rejected(otherwise)


def number(text: Json) -> Fraction:
    need(isinstance(text, str) and re.fullmatch(r"-?[0-9]+(/[0-9]+)?", text), "a number is not written as p/q")
    return Fraction(text)


def add_up(pairs: Iterable[tuple[Any, Fraction]]) -> dict[Any, Fraction]:
    sums: dict[Any, Fraction] = {}
    for key, weight in pairs:
        sums[key] = sums.get(key, 0) + weight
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
            actions = [first] if time == 0 and first is not None else pi.act[z] if pi else mu.actions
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
            values[node] = sum(pi.act[node[1]][a] * q[a] for a in q) if pi and not forced else max(q.values())  # type: ignore[assignment]
    return values.get(root, Fraction(0))


class Vector:
    """Values with no horizon, by (state, memory). Bellman's equation has one solution, so checking it is enough."""

    def __init__(self, mu: Environment, pi: Policy | None, rate: Json, entries: Json) -> None:
        self.mu, self.pi, self.rate = mu, pi, number(rate)
        self.values = {(state, memory): number(value) for state, memory, value in entries}
        need(0 <= self.rate < 1 and not mu.signed, "a value with no horizon needs an environment, and a rate below 1")
        for (state, z), value in self.values.items():
            if pi:
                expected = sum(p * self.q(state, z, a) for a, p in pi.act[z].items())
            else:
                expected = max(self.q(state, z, a) for a in mu.actions)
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
    moves = [(a, p, branch) for a, p in pi.act[z].items() for branch in mu.steps[state, a]]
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


def times(*factors: list[Fraction]) -> list[Fraction]:
    """The product of polynomials, each a list of coefficients from the constant up."""
    result = [Fraction(1)]
    for factor in factors:
        sums = add_up((i + j, a * b) for i, a in enumerate(result) for j, b in enumerate(factor))
        result = [sums.get(k, Fraction(0)) for k in range(len(result) + len(factor) - 1)]
    return result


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
        self.vertex: int | None = None

    def term(self, term: Json) -> Interval:
        if isinstance(term, str):
            return hull([number(term)])
        op, *args = term
        if op in QUERIES:
            value = Fraction(getattr(self, op)(args[0]))
            need(value == number(args[1]), f"{op} is {value}, and the witness says {args[1]}")
            return value, value
        if op == "unknown":
            need(self.vertex is not None, "an unknown outside exists_prior")
            return hull([Fraction(args[0] == self.vertex)])
        return self.arithmetic(op, [self.term(arg) for arg in args])

    def arithmetic(self, op: str, xs: list[Interval]) -> Interval:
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

    def P(self, query: Json) -> Fraction:
        weights = self.environments[query["environment"]].joint(query["opening"], query["history"])
        return sum(weights.values(), Fraction(0))

    def chance(self, query: Json) -> Fraction:
        mu = self.environments[query["environment"]]
        parts = mu.believe(query["opening"], query["history"]).values()
        return sum((w for part in parts for w in mu.advance(part, query["step"]).values()), Fraction(0))

    def V(self, query: Json) -> Fraction:
        """V or Q, of a policy or with none the optimal one; to a horizon ("weights"), or without ("rate", "vector")."""
        mu, first = self.environments[query["environment"]], query["action"]
        pi = None if query["policy"] is None else self.policies[query["policy"]]
        vector = Vector(mu, pi, query["rate"], query["vector"]) if "vector" in query else None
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
        return chain.mean_visits({pair for pair in chain.edges if pair[1] not in chain.until}, query["visits"])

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
            need(low == high or low > 0 or high < 0, "the enclosures of logarithms are too wide to compare")
            return low == 0 if op == "==" else low != 0 if op == "!=" else low >= 0 if "=" in op else low > 0
        if op in ("and", "or", "not", "implies"):
            truths = [self.holds(arg) for arg in args]
            if op == "implies":
                return truths[1] or not truths[0]
            return all(truths) if op == "and" else any(truths) if op == "or" else not truths[0]
        if op == "is_environment":
            return self.environments[args[0]].well_formed(args[1])
        if op == "cases":
            domain, codomain, cases = args
            maps = [list(images) for images in product(range(len(codomain)), repeat=len(domain))]
            need([images for images, _ in cases] == maps, "the list of cases is not complete")
            return any([self.holds(case) for _, case in cases])  # noqa: C419 (every case is checked)
        # What is left can only be shown false, by a certificate.
        certificates = {
            "dominates": self.no_constant,
            "dominates_repeating": self.vanishing_ratio,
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

    def vanishing_ratio(self, query: Json) -> None:
        """After n repeats of "step", ξ gives it top(n)/bottom(n), and μ at least `least`. So by induction on n,
        (ξ/μ)^power is at most a constant over slope·n + 1, if the one-step inequality holds coefficient by coefficient.

        The two polynomials are ξ's table for all n. They must agree with as many of its rows as determine them.
        """
        xi, mu, step = self.environments[query["upper"]], self.environments[query["lower"]], query["step"]
        top, bottom = ([number(c) for c in query[part]] for part in ("top", "bottom"))
        slope, power = number(query["slope"]), query["power"]
        need(not xi.signed and not mu.signed, "dominance is between environments")
        need(min(top + bottom) >= 0 and bottom[0] > 0, "the step's probability may be negative or undefined")
        need(slope > 0 and 0 < power <= MAX_POWER, "the bound does not tend to 0, or its power is too high")
        for n in range(len(top) + len(bottom)):
            before, after = (sum(xi.joint(None, [step] * k).values()) for k in (n, n + 1))
            above, below = (sum(c * n**i for i, c in enumerate(part)) for part in (top, bottom))
            need(after * below == before * above, "the polynomials disagree with the table")
        least = least_growth(mu.joint(None, []), mu.joint(None, [step]))
        need(least > 0, "the step may be impossible")
        greater = times(*[[least * c for c in bottom]] * power, [Fraction(1), slope])
        smaller = times(*[top] * power, [1 + slope, slope])
        need(all(a >= b for a, b in zip_longest(greater, smaller, fillvalue=0)), "the one-step inequality fails")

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
    if isinstance(term, str) or term[0] in (*QUERIES, "unknown"):
        return term[0] == "unknown"
    degrees = [degree(arg) for arg in term[1:]]
    if term[0] in ("+", "-", "*"):
        return sum(degrees) if term[0] == "*" else max(degrees, default=0)
    return math.inf if any(degrees[1:] if term[0] == "/" else degrees) else degrees[0]


def check(witness: Json) -> None:
    """Raise `Rejected` unless every assumption is true and the formula is false."""
    try:
        need(witness["format"] == FORMAT, f"the format is not {FORMAT}")
        checker = Checker(witness)
        need(all(map(checker.holds, witness["assumptions"])), "an assumption is false")
        need(not checker.holds(witness["formula"]), "the formula holds")
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError) as error:
        raise Rejected(f"an entry is missing or malformed ({type(error).__name__}: {error})") from error


if __name__ == "__main__":
    sys.set_int_max_str_digits(0)
    for path in sys.argv[1:]:
        check(json.loads(Path(path).read_bytes()))
        print(f"{path}: holds")
