"""What a statement's terms come to at one concrete point, by the definitions that the kernel derives."""

import math
import operator
import re
from fractions import Fraction
from functools import cache
from itertools import product

from gmpy2 import mpq

from verifier import digits, exact_rewards
from verifier.kernel import Theory
from verifier.kernel.syntax import read
from verifier.language import domains
from verifier.language.cases import SizeOf
from verifier.language.drawn import reward_alphabet
from verifier.tracing.generic.sequences import argument_term
from verifier.tracing.generic.stand_ins import letter_term

RELATIONS = {
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
    "<=": operator.le,
    "<": operator.lt,
}
ITERATIONS = 14


def decoded(value):
    if not isinstance(value, tuple):
        return value
    tag, *parts = value
    if tag == "then":
        return (*decoded(parts[0]), tuple(map(decoded, parts[1:])) if parts[2:] else decoded(parts[1]))
    return None if tag == "blank" else tag[1:-1] if tag[0] == "'" else tuple(map(decoded, parts))


class Meaning:
    """`run` is a concrete run of the body that `statement` was traced from."""

    def __init__(self, statement, run):
        self.theory, self.run, self.statement = Theory(statement), run, read(statement)
        self.draws = {draw["name"]: draw for draw in self.statement["draws"]}
        fixed = [one for one in self.statement["definitions"] if "members" in one]
        self.members = {member["name"]: (one["rate"], member) for one in fixed for member in one["members"]}
        self.call, self.backup, self.depth = cache(self.call), cache(self.backup), ITERATIONS

    def elements(self, domain):
        if domain[0] == "list":
            return [self.term(x, {}) for x in domain[1:]]
        if domain[0] != "set":
            raise NotImplementedError
        kind = self.draws[domain[1]]["says"].removeprefix("hidden ")
        size = 2 if kind == "digits" else self.run.case.picks[SizeOf(kind, "", 2 if kind == "rewards" else 1)] + 1
        return reward_alphabet(size + 1) if kind == "rewards" else [mpq(x) for x in range(size)]

    def scopes(self, binders, scope):
        for values in product(*(self.elements(domain) for _, domain in binders)):
            yield scope | {name: x for (name, _), x in zip(binders, values, strict=True)}

    def drawn(self, symbol, args):
        if re.fullmatch(r"a_\d", symbol):
            return mpq(self.run.record.values["a"][int(symbol[-1]) - 1])
        name, part = re.fullmatch(r"(.*?)(?:\.(initial|action|observation|reward))?(?:_\d+)?", symbol).groups()
        store = self.run.store
        draw, domain, given = self.draws[symbol], self.run.record.domains[name], tuple(map(decoded, args))
        if isinstance(domain, domains.Reals):
            return domain.value(store.numbers(name, given, domain.shape))
        if draw["is"] == "function" and part:
            alphabets = [domain.actions] if part == "action" else domain.alphabets[1:]
            context = (tuple((x,) for x in given[0]),) if getattr(domain, "stationary", False) else given
            ((outcome, _),) = store.row(name, context, alphabets, False, True)
            return mpq(outcome[part == "reward"])
        if draw["is"] == "function":
            value = self.run.record.values[name]
            if name == "h" and (extra := len(draw["values"]) - 4):
                has_digits = ("set", "B") in draw["values"]
                value = tuple((a, o, *digits(r, extra + 1)) if has_digits else (*a, o, r) for a, o, r in value)
            return value(*given) if given else self.term((argument_term if name == "h" else letter_term)(value), {})
        at = len(draw["of"])
        if isinstance(domain, domains.Distributions):
            outcome = given[at] if len(given) == at + 1 else given[at:]
            return store.numbers(name, given[:at], domain.shape)[list(domain.outcomes).index(outcome)]
        alphabets = [[decoded(x) for x in self.elements(one)] for one in draw["over"]]
        context = given[:at]
        if width := draw["over"].count(("set", "B")):
            alphabets = [alphabets[0], exact_rewards(width)]
            given = (*given[:-width], sum(b / 2**j for j, b in enumerate(given[-width:])))
        row = store.row(name, context, alphabets, bool(draw.get("semimeasure")), bool(draw.get("deterministic")))
        return dict(row).get(given[at:], mpq(0))

    def fits(self, pattern, value, scope):
        if isinstance(pattern, str):
            return value == mpq(pattern)
        if pattern[0] == "var":
            scope[pattern[1]] = value
            return True
        if pattern[0] in ("done", "more"):
            return value <= 0 if pattern[0] == "done" else value > 0 and self.fits(pattern[1], value - 1, scope)
        same = isinstance(value, tuple) and (value[0], len(value)) == (pattern[1], len(pattern) - 1)
        return same and all(self.fits(*pair, scope) for pair in zip(pattern[2:], value[1:], strict=True))

    def call(self, name, args):
        for patterns, body in self.theory.clauses[name]:
            scope = {}
            if all(self.fits(*pair, scope) for pair in zip(patterns, args, strict=True)):
                return (self.row if name in self.theory.rows else self.term)(body, scope)
        raise AssertionError(f"no clause of {name} fits {args}")

    def backup(self, name, args, depth):
        """Value iteration, so a value with no horizon is right to within the rate to the power ITERATIONS."""
        if not depth:
            return mpq(0)
        rate, member = self.members[name]
        self.depth, options = depth - 1, []
        for scope in self.scopes(
            member.get("choose", ()), {x: v for (x, _), v in zip(member["over"], args, strict=True)}
        ):
            later = sum(weight * value for weight, (value,) in self.row(member["next"], scope))
            options.append(self.term(member["reward"], scope) + self.term(rate, {}) * later)
        self.depth = depth
        return max(options)

    def row(self, row, scope):
        match row:
            case "just", *parts:
                return [(mpq(1), tuple(self.term(part, scope) for part in parts))]
            case "+", *rows:
                return [entry for one in rows for entry in self.row(one, scope)]
            case "*", *factors, rest:
                weight = math.prod(self.term(factor, scope) for factor in factors)
                return [(weight * w, outcome) for w, outcome in self.row(rest, scope)] if weight else []
            case "sum", binders, rest:
                return [entry for inner in self.scopes(binders, scope) for entry in self.row(rest, inner)]
            case "if", condition, yes, no:
                return self.row(yes if self.holds(condition, scope) else no, scope)
            case "mean", binders, first, rest:
                inner = self.outcomes(binders, first, scope)
                return [(w * v, outcome) for w, wider in inner for v, outcome in self.row(rest, wider)]
        return self.call(row[1], tuple(self.term(arg, scope) for arg in row[2:]))

    def outcomes(self, binders, row, scope):
        return [(w, scope | {x: v for (x, _), v in zip(binders, xs, strict=True)}) for w, xs in self.row(row, scope)]

    def term(self, term, scope):
        match term:
            case str():
                return mpq(Fraction(term))
            case "var", name:
                return scope[name]
            case "sum" | "sup" as op, binders, body:
                return (sum if op == "sum" else max)(self.term(body, inner) for inner in self.scopes(binders, scope))
            case "mean", binders, row, body:
                return sum(weight * self.term(body, inner) for weight, inner in self.outcomes(binders, row, scope))
            case "if", condition, yes, no:
                return self.term(yes if self.holds(condition, scope) else no, scope)
            case "make" | "app" as op, name, *args:
                values = tuple(self.term(arg, scope) for arg in args)
                if op == "make":
                    return name, *values
                if name in self.members:
                    return self.backup(name, values, self.depth)
                return self.drawn(name, values) if name in self.draws else self.call(name, values)
        op, *xs = term[0], *(self.term(arg, scope) for arg in term[1:])
        if op == "length":
            return mpq(len(decoded(xs[0])))
        several = {"+": sum, "*": math.prod, "max": max, "min": min}
        others = {"-": operator.sub, "/": operator.truediv, "div": operator.floordiv, "abs": abs}
        return several[op](xs) if op in several else xs[0] ** int(xs[1]) if op == "^" else mpq(others[op](*xs))

    def holds(self, formula, scope):
        op, *parts = formula
        if op in RELATIONS:
            return RELATIONS[op](*(self.term(part, scope) for part in parts))
        if op == "forall":
            return all(self.holds(parts[1], inner) for inner in self.scopes(parts[0], scope))
        if op in ("not", "implies"):
            return not self.holds(parts[0], scope) or (op == "implies" and self.holds(parts[1], scope))
        return (all if op == "and" else any)(self.holds(part, scope) for part in parts)

    def applies(self):
        """Whether the assumptions hold here, and the side conditions that speak of finitely many things."""
        for entry in (
            *self.statement["assumptions"],
            *(x for x in self.statement["goals"] if x["kind"] == "condition"),
        ):
            try:
                if not self.holds(entry["formula"], {}):
                    return False
            except NotImplementedError:
                continue
        return True
