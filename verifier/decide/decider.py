"""Proving a fact for all values of its variables: cheap certificates first, then z3."""

from collections.abc import Hashable, Sequence
from contextlib import suppress

from verifier.decide import logic, unknowns
from verifier.decide.encodings import Relaxed
from verifier.decide.floors import Floors
from verifier.decide.identities import Identities
from verifier.decide.logic import Fact, Open
from verifier.decide.products import Products
from verifier.decide.signs import NON_NEGATIVE, POSITIVE, Signs
from verifier.decide.smt import Model, Solver, has_quantifier
from verifier.errors import InputError
from verifier.scalars import tape
from verifier.scalars.fixed_points import Bellman
from verifier.scalars.polynomials import Ring
from verifier.scalars.symbolic import ONE, ZERO, Scalar, Variable, cone, substitute, variables

FEW_SYMBOLS = 24
MAX_ASSUMPTIONS_TRIED = 8
IDENTITY = "polynomial identity, node by node"


class Decider:
    """Proves facts, and collects in `methods` the names of the methods that did it."""

    def __init__(self, solver: Solver | None = None) -> None:
        self.methods: dict[str, None] = {}
        self.solver = solver or Solver()
        self._relaxed: dict[Hashable, str | None] = {}
        self._settled: dict[Hashable, bool | None] = {}
        self.forget()

    def forget(self) -> None:
        """Drop what is remembered about expressions that will not be met again."""
        self._identities, self._signs = Identities(), Signs()

    def _used(self, method: str | None) -> bool:
        if method:
            self.methods[method] = None
        return bool(method)

    def certify(self, fact: Fact, assumed: Fact = True) -> bool:
        """Try the certificates that need no solver."""
        if not isinstance(fact, Open):
            return fact
        if fact.op == "and":
            return all(self.certify(part, assumed) for part in fact.args)
        if fact.op == "or":
            *others, last = fact.args
            if any(self.certify(part, assumed) for part in others):
                return True
            return self.certify(last, logic.every([*map(logic.negate, others), assumed]))
        if fact.op in ("exists", "forall"):
            return False
        left, right = fact.args
        if fact.op in ("==", ">=") and self._identities.equal(left, right, thorough=fact.op == "=="):
            return self._used(IDENTITY)
        if fact.op == "==":
            return self._equal_after_substitution(left, right, assumed) and self._used(IDENTITY)
        self._identities.admit(fact.args)
        gaps = [left - right, right - left] if fact.op == "!=" else [left - right]
        needed = NON_NEGATIVE if fact.op == ">=" else POSITIVE
        return self._follows(fact, gaps, assumed) or any(self._used(self._signs.certify(gap, needed)) for gap in gaps)

    def _equal_after_substitution(self, left: Scalar, right: Scalar, assumed: Fact) -> bool:
        """Whether the two are equal once each variable that is assumed equal to something is replaced by it."""
        equations = [known.args for known in logic.conjuncts(assumed) if isinstance(known, Open) and known.op == "=="]
        images = {x.serial: image for pair in equations if isinstance((x := pair[0]), Variable) for image in pair[1:]}
        if not images or any(node.op == "1/" for node in cone([left, right])):
            return False
        left, right = substitute([left, right], lambda v: images.get(v.serial, v))
        return self._identities.equal(left, right)

    def _follows(self, fact: Open, gaps: Sequence[Scalar], assumed: Fact) -> bool:
        """Whether an assumption says the same of the same quantity, or more."""
        enough = {">=": (">=", ">", "=="), ">": (">",), "!=": (">", "!=")}[fact.op]
        return any(
            self._identities.equal(gap, known.args[0] - known.args[1])
            for known in logic.conjuncts(assumed)[:MAX_ASSUMPTIONS_TRIED]
            if isinstance(known, Open) and known.op in enough
            for gap in gaps
        )

    def evident(self, relation: str, quantity: Scalar) -> bool:
        """Whether `quantity relation 0` shows in its shape alone."""
        return relation != "==" and self._signs.shape(quantity) >= (NON_NEGATIVE if relation == ">=" else POSITIVE)

    def induct(self, fact: Fact, assumed: Fact) -> bool:
        """Try going over the history graph node by node, on an inequality."""
        if not isinstance(fact, Open) or fact.op not in (">=", ">"):
            return False
        lemmas = Decider(self.solver)
        floors = Floors(lambda lemma: lemmas.certify(lemma, assumed) or lemmas.relax(lemma, assumed), self._signs)
        return floors.prove(fact.op, fact.args[0], fact.args[1], assumed) and self._used(
            "bounds on values, from the last step back"
        )

    def relax(self, fact: Fact, assumed: Fact, thorough: bool = True) -> bool:
        """Try linear arithmetic over monomials, with values as atoms. With few symbols, closed forms come first."""
        doubt = logic.every([assumed, logic.negate(fact)])
        if not isinstance(doubt, Open):
            return not doubt
        if has_quantifier(doubt):
            return False
        self._identities.admit(logic.scalars(doubt))
        if len(variables(logic.scalars(fact))) <= FEW_SYMBOLS and self._certify_closed(fact, assumed):
            return True
        if _is_univariate(doubt):
            return self.settle(fact, assumed) is True
        assumed = logic.every([assumed, self._equations(doubt)])
        key = thorough, _signature(logic.every([assumed, logic.negate(fact)]))
        if key not in self._relaxed:
            self._relaxed[key] = self._relaxation(logic.negate(fact), assumed, thorough)
        return self._used(self._relaxed[key])

    def at_every_state(self, fact: Fact, assumed: Fact) -> bool:
        """Try a conjunction about values with no horizon as a whole: the state where it fails most may show it."""
        solved = any(isinstance(node, Bellman) for node in cone(logic.scalars(fact)))
        return solved and self.relax(fact, assumed, thorough=False)

    def _equations(self, fact: Fact) -> Fact:
        methods, known = dict(self.methods), unknowns.equations(fact, self.certify)
        self.methods = methods
        return known

    def _relaxation(self, doubt: Fact, assumed: Fact, thorough: bool) -> str | None:
        both, impossible = logic.every([assumed, doubt]), self.solver.linearly_impossible
        if not isinstance(both, Open):
            return None if both else IDENTITY
        nodes = cone(logic.scalars(both))
        plain = not any(node.op in ("1/", "bellman") for node in nodes)
        if plain and impossible(lambda: Relaxed(both, self._signs).lines):
            return "z3, linear in the monomials"
        for effort in (False, True)[: 1 + thorough]:
            if impossible(lambda effort=effort: Products(doubt, assumed, self._signs, effort).lines):  # type: ignore[misc]
                return "z3, linear in products of the assumptions"
        return None

    def _certify_closed(self, fact: Fact, assumed: Fact) -> bool:
        return (closed := unknowns.closed_forms([fact, assumed])) is not None and self.certify(*closed)

    def settle(self, fact: Fact, assumed: Fact) -> Model | bool | None:
        """Try real arithmetic: True if `fact` follows, a likely counterexample, or None."""
        if (closed := unknowns.closed_forms([fact, assumed])) is not None:
            if self.certify(*closed):
                return True
            fact, assumed = closed
        answer = self.solve(logic.every([logic.negate(fact), assumed]))
        return self._used("z3, real arithmetic") if answer is False else answer

    def has_plain_example(self, fact: Fact) -> bool:
        """Whether `fact` can hold with each row at a corner, or in its middle. What is left is then often linear."""
        sides = logic.scalars(fact)
        rows = {x.row[0].serial: x.row for x in variables(sides) if x.row and not x.args}.values()
        for corner in (None, 0, -1) if rows and not has_quantifier(fact) else ():
            point = {x.serial: _plain(x, corner) for row in rows for x in row}
            with suppress(InputError), tape.recording() as recorded:
                images = dict(zip(map(id, sides), substitute(sides, lambda x: x, point), strict=True))
                rest = logic.mapped(fact, lambda side: images[id(side)])  # noqa: B023
                defined = (logic.compare(c.relation, c.quantity, ZERO) for c in recorded.conditions)
                if isinstance(self.solve(logic.every([rest, *defined])), dict):
                    return True
        return False

    def solve(self, fact: Fact) -> Model | bool | None:
        """A likely model of `fact`, in which its unknowns meet their equations; False if there is none; or None."""
        if unknowns.varies_inside(fact):
            return None
        fact = logic.every([fact, self._equations(fact)])
        if not isinstance(fact, Open) or has_quantifier(fact):
            return self.solver.solve(fact)
        if (key := _signature(fact)) in self._settled:
            return self._settled[key]
        if not isinstance(answer := self.solver.solve(fact), dict):
            self._settled[key] = answer
        return answer

    def prove(self, fact: Fact, assumed: Fact = True) -> bool:
        """Try every method in turn."""
        return all(
            self.certify(part, assumed) or self.relax(part, assumed) or self.settle(part, assumed) is True
            for part in logic.conjuncts(fact)
        )

    def truth(self, fact: Fact) -> bool | None:
        """Whether `fact` holds for all values, or for none. It is for facts whose only variables enclose logarithms."""
        return True if self.prove(fact) else False if self.prove(logic.negate(fact)) else None


def _plain(member: Variable, corner: int | None) -> Scalar:
    """Its value at a corner of its row; or in the middle, if there is none or the row must be positive there."""
    row = member.row
    if (corner is None and not member.vertex) or any(x.sign == ">" for x in row if x is not row[corner or 0]):
        return ONE / len(row)
    return ONE * (member is row[corner or 0])


def _signature(fact: Fact) -> Hashable:
    """Equal for two facts with no quantifier only if they are the same but for the names of their variables."""
    shape = tuple((part.op, len(part.args)) for part in logic.parts(fact))
    return (shape, Ring(logic.scalars(fact), whole_rows=True).signature()) if shape else fact


def _is_univariate(fact: Fact) -> bool:
    """Whether `fact` is about one real in a range. Real arithmetic is then quicker than any relaxation."""
    nodes = cone(logic.scalars(fact))
    found = [node for node in nodes if isinstance(node, Variable)]
    ranges = {x.row[0].serial if len(x.row) == 2 else x.serial for x in found}
    return (
        len(ranges) == 1 and all(type(x) is Variable for x in found) and not any(isinstance(x, Bellman) for x in nodes)
    )
