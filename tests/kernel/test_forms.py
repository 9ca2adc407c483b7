"""Normal forms, against direct evaluation on small tables. The prover's must agree with the kernel's too."""

from fractions import Fraction
from math import prod

from hypothesis import given, settings
from hypothesis import strategies as st

from verifier import kernel
from verifier.kernel.forms import Forms
from verifier.prove.unbounded import algebra
from verifier.prove.unbounded import forms as search

S, LETTERS = ("set", "S"), (0, 2, 5)
THEORY = kernel.Theory(
    {
        "draws": [
            {"name": "S", "is": "set", "holds": ["0"]},
            {"name": "f", "is": "function", "of": ["any", "any"]},
            {"name": "s", "is": "function", "values": S},
            {"name": "c", "is": "function"},
        ],
        "definitions": [],
        "assumptions": [],
        "goals": [{"formula": ["and"]}],
    }
)
OPERATIONS = {
    "+": sum,
    "*": prod,
    "max": max,
    "min": min,
    "-": lambda xs: xs[0] - xs[1],
    "==": lambda xs: xs[0] == xs[1],
    "<": lambda xs: xs[0] < xs[1],
    ">=": lambda xs: xs[0] >= xs[1],
    "if": lambda xs: xs[1] if xs[0] else xs[2],
}


def value(term, scope):
    if isinstance(term, str):
        return Fraction(term)
    op, *args = term
    if op == "var":
        return scope[args[0]]
    if op == "app":
        xs = [value(arg, scope) for arg in args[1:]]
        return {"s": 2, "c": 3}.get(args[0]) or Fraction(hash((*xs, 1)) % 7 - 3)
    if op in ("sum", "sup"):
        return (sum if op == "sum" else max)(value(args[1], {**scope, args[0][0][0]: x}) for x in LETTERS)
    return OPERATIONS[op]([value(arg, scope) for arg in args])


@st.composite
def terms(draw, bound=(), depth=4):
    leaves = st.sampled_from(["0", "1", "-1/2", ("app", "s"), ("app", "c"), *[("var", x) for x in bound] * 3])
    op = (
        draw(st.sampled_from(["sum", "sum", "sup", "f", "+", "*", "*", "-", "max", "min", "if", "if"])) if depth else ""
    )
    inner = terms(bound, depth - 1)
    if op in ("sum", "sup"):
        x = draw(st.sampled_from("xyz"))
        return op, ((x, S),), draw(terms((*bound, x), depth - 1))
    if op == "if":
        return (
            op,
            (draw(st.sampled_from(["==", "==", "<", ">="])), draw(leaves), draw(leaves)),
            draw(inner),
            draw(inner),
        )
    return (*(("app", "f") if op == "f" else (op,)), draw(inner), draw(inner)) if op else draw(leaves)


@settings(max_examples=150)
@given(terms())
def test_a_normal_form_has_the_value_of_its_term(term):
    table = algebra.Table(lambda _: None)
    quoted = table.quote(search.Forms(THEORY, table, THEORY.values, {}).term(term, {}))
    assert value(quoted, {}) == value(term, {})
    forms = Forms(THEORY)
    assert forms.term(quoted, {}) == forms.term(term, {})
