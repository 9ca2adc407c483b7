"""The witness checker. It shares no code with the rest of exactrl, and uses the standard library alone.

A witness is JSON: machines as finite tables, `assumptions` that must be true, and a `formula` that must be false.
Numbers are strings such as "-1/3". States, memories, actions and observations are strings too. In a step of a history,
null matches anything, and "_" is a reward that is not shown. The keys "claim", "drawn", "shown", "sides" and "label" are
for readers, and are not checked.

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
from collections.abc import Iterable
from fractions import Fraction
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

FORMAT = 1
MAX_EXPONENT = 10_000
Json = Any
Weights = dict[str, Fraction]
Interval = tuple[Fraction, Fraction]
Step = tuple[str, str | None, str | None]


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
        states, rows = {state for state, _, _ in self.start}, [[weight for _, weight, _ in self.start]]
        for _ in range(horizon):
            steps = [self.steps[state, action] for state in states for action in self.actions]
            rows += [[branch[2] for branch in row] for row in steps]
            states = {branch[3] for row in steps for branch in row}
        return all(map(is_row, rows))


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
        if op in ("P", "chance", "V"):
            value = {"P": self.probability, "chance": self.chance, "V": self.value}[op](args[0])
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

    def probability(self, query: Json) -> Fraction:
        weights = self.environments[query["environment"]].joint(query["opening"], query["history"])
        return sum(weights.values(), Fraction(0))

    def chance(self, query: Json) -> Fraction:
        mu = self.environments[query["environment"]]
        parts = mu.believe(query["opening"], query["history"]).values()
        return sum((sum(mu.advance(part, query["step"]).values()) for part in parts), Fraction(0))

    def value(self, query: Json) -> Fraction:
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
        certificates = {"dominates": self.no_constant, "exists_prior": self.no_prior}
        need(op in certificates, f"the operation {op} is unknown")
        certificates[op](*args)  # type: ignore[operator]
        return False

    def gap(self, comparison: Json) -> Interval:
        """The greater side less the smaller."""
        op, left, right = comparison
        return self.term(["-", right, left] if "<" in op else ["-", left, right])

    def no_constant(self, upper: Json, lower: Json, factor: Json) -> None:
        """A loop multiplies each weight of ξ by at most `most` and each of μ by at least `least`, so ξ/μ tends to 0."""
        runs, rewards = [], {}
        for side in upper, lower:
            mu = self.environments[side["environment"]]
            need(not mu.signed, "dominance is between environments")
            runs += [mu.joint(side["opening"], side["history"] + steps) for steps in ([], side["loop"])]
        need(upper["opening"] == lower["opening"] and len(upper["loop"]) == len(lower["loop"]), "two different loops")
        for x, y in zip(upper["history"] + upper["loop"], lower["history"] + lower["loop"], strict=True):
            need(x[:2] == y[:2] and rewards.setdefault(y[2], x[2]) == x[2], "two different histories")
        xi, xi_later, mu_now, mu_later = runs
        need(mu_now and xi_later.keys() <= xi.keys(), "the history is impossible, or the loop does not close")
        most = max((weight / xi[state] for state, weight in xi_later.items()), default=Fraction(0))
        least = min(mu_later.get(state, 0) / weight for state, weight in mu_now.items())
        need(most < least and most / least == number(factor), "the ratio does not shrink round the loop as stated")

    def no_prior(self, size: int, comparisons: Json, given: Json) -> None:
        """Farkas: a sum of the linear comparisons fails at every vertex of the simplex, and so at every prior."""
        multipliers = [number(y) for y in given]
        pairs = list(zip(multipliers, comparisons, strict=True))
        need(size > 0 and self.vertex is None, "a prior with no weights, or inside another")
        need(all(c[0] == "==" or (y >= 0 and c[0] in (">=", ">", "<=", "<")) for y, c in pairs), "a wrong multiplier")
        need(all(degree(side) <= 1 for c in comparisons for side in c[1:]), "a comparison is not linear")
        strict = any(y > 0 and c[0] in "<>" for y, c in pairs)
        for self.vertex in range(size):
            highest = sum(max(y * end for end in self.gap(c)) for y, c in pairs)
            need(highest < 0 or (strict and highest == 0), "the multipliers do not rule out every prior")
        self.vertex = None


def degree(term: Json) -> float:
    """The degree of a term in the unknowns; infinite if it is no polynomial in them."""
    if isinstance(term, str) or term[0] in ("P", "chance", "V", "unknown"):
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
