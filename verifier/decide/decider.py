"""Proving a fact for all values of its variables: cheap certificates first, then z3."""

from collections.abc import Sequence

from verifier.decide import logic
from verifier.decide.identities import Identities
from verifier.decide.logic import Fact, Open
from verifier.decide.signs import NON_NEGATIVE, POSITIVE, Signs
from verifier.decide.smt import Model, Solver
from verifier.decide.stepwise import Stepwise
from verifier.scalars.symbolic import Scalar, Variable, cone, substitute

MAX_ASSUMPTIONS_TRIED = 8
IDENTITY = "polynomial identity, node by node"


class Decider:
    """Proves facts, and collects in `methods` the names of the methods that did it."""

    def __init__(self, solver: Solver | None = None) -> None:
        self.methods: dict[str, None] = {}
        self.solver = solver or Solver()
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
        return self._identities.equal(*substitute([left, right], lambda v: images.get(v.serial, v)))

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
        """Try induction over the history graph, on an inequality."""
        if not isinstance(fact, Open) or fact.op != ">=":
            return False
        lemmas = Decider(self.solver)
        stepwise = Stepwise(lambda lemma: lemmas.certify(lemma) or lemmas.relax(lemma, True), self._signs, assumed)
        return stepwise.prove(*fact.args) and self._used("one-step lemmas, node by node")

    def relax(self, fact: Fact, assumed: Fact) -> bool:
        """Try linear arithmetic over monomials."""
        doubt = logic.every([assumed, logic.negate(fact)])
        if not isinstance(doubt, Open):
            return not doubt
        self._identities.admit(logic.scalars(doubt))
        return self.solver.linearly_impossible(doubt, self._signs) and self._used("z3, linear in the monomials")

    def settle(self, fact: Fact, assumed: Fact) -> Model | bool | None:
        """Try real arithmetic: True if `fact` follows, a likely counterexample, or None."""
        answer = self.solver.solve(logic.every([logic.negate(fact), assumed]))
        return self._used("z3, real arithmetic") if answer is False else answer

    def prove(self, fact: Fact, assumed: Fact = True) -> bool:
        """Try every method in turn."""
        return all(
            self.certify(part, assumed) or self.relax(part, assumed) or self.settle(part, assumed) is True
            for part in logic.conjuncts(fact)
        )

    def truth(self, fact: Fact) -> bool | None:
        """Whether `fact` holds for all values, or for none. It is for facts whose only variables enclose logarithms."""
        return True if self.prove(fact) else False if self.prove(logic.negate(fact)) else None
