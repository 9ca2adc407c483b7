"""The shape of a proof, from which it is decided what to tell of it."""

from collections.abc import Iterator, Sequence

from verifier.prove.unbounded.algebra import Tree
from verifier.prove.unbounded.context import subproofs
from verifier.prove.written.glossary import size

ROUTINE = ("condition", "divisor", "sign", "successor", "selection")
"""The stems of the lemmas that are cited without their proofs."""
REDUCTIONS = ("attained", "multiplied")
"""The stems of the lemmas that are the goal in another form."""
MAX_ALL_CASES, MAX_WEIGHT, MAX_SLIGHT = 4, 24, 26
"""So many cases are all written if their proofs have so many terms in all. A slight lemma has so many symbols."""


def stem(step: Tree) -> str:
    """The part of a step's name that says its role."""
    return str(step.get("name", "")).partition("@")[0]


def weight(proof: Tree) -> int:
    """How many terms the sums of `proof` have, but for those of routine lemmas."""
    told = (step for step in proof if step["rule"] != "apply" and stem(step) not in ROUTINE)
    return sum(len(step.get("terms", ())) + sum(map(weight, subproofs(step))) for step in told)


def rules(proof: Tree) -> Iterator[str]:
    """The rule of each step, at any depth."""
    for step in proof:
        yield step["rule"]
        for inner in subproofs(step):
            yield from rules(inner)


def is_plain(proof: Tree) -> bool:
    """Whether the definitions, and equations that are known, are all that `proof` uses."""
    return (
        not weight(proof)
        and {"fix", "sum", "both", "rewrite", "have", "known"}.issuperset(rules(proof))
        and ("known" not in rules(proof) or "have" in rules(proof))
    )


def restates(step: Tree) -> bool:
    """Whether a lemma follows at once from what is known, so that it is cited as what it follows from."""
    most = 2 if size(step["formula"]) < MAX_SLIGHT else 1
    direct = {"induction", "cases", "either"}.isdisjoint(one["rule"] for one in step["proof"])
    alone = all(one["rule"] != "have" or stem(one) in ROUTINE or restates(one) for one in step["proof"])
    is_short = stem(step) in ("lemma", "solved") and weight(step["proof"]) <= most
    return direct and alone and (is_short or stem(step) == "cleared")


def shortest(weights: Sequence[int]) -> int:
    """The shortest proof that is not slight beside the longest."""
    return min((at for at, x in enumerate(weights) if 3 * x >= max(weights)), key=weights.__getitem__)


def telling(proofs: Sequence[Tree]) -> list[int]:
    """Which of some parallel proofs to write: all if they are short and differ in length, or else one."""
    weights = list(map(weight, proofs))
    alike = len(set(weights)) == 1 and weights[0] > 2
    if len(proofs) <= MAX_ALL_CASES and sum(weights) <= MAX_WEIGHT and not alike:
        return list(range(len(proofs)))
    return [shortest(weights)]
