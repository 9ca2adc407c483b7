"""Each kind of definition and each rule of proof, in certificates that the checker accepts."""

import json
import re

import pytest

from verifier import kernel
from verifier.kernel import proofs
from verifier.lean.certificate import theorems
from verifier.lean.proofs import Branch
from verifier.lean.text import NotExported


def tree(text):
    """A term written as (op part ...), where $x is a variable and @f a constant."""
    text = re.sub(r"@([\w.']+)", r"(app \1)", re.sub(r"\$([\w']+)", r"(var \1)", text))
    text = re.sub(r"[^\s()]+", lambda word: json.dumps(word[0]), text).replace("(", "[").replace(")", "]")
    text = re.sub(r'(?<=["\]])\s+(?=["\[])', ",", text)
    return json.loads(re.sub(r'"function","(\d)"', r'"function",\1', text))


def certificate(draws, definitions, assumptions, goal, proof, machines=None):
    statement = {"draws": draws, "definitions": definitions, "machines": machines or {}}
    statement |= {"assumptions": [{"formula": tree(x)} for x in assumptions], "goals": [{"formula": tree(goal)}]}
    made = {"format": 1, "statements": [statement], "proof": [[{"rule": "both", "proofs": [proof]}]]}
    kernel.check(made)
    return made


def step(rule, **keys):
    trees = {key: tree(keys[key]) for key in keys.keys() & {"formula", "term", "over", "with_"}}
    return {"rule": rule} | {key.rstrip("_"): value for key, value in (keys | trees).items()}


def adding(*uses, over="()"):
    return step("sum", terms=[{"over": tree(over), "times": "1", "facts": [tree(use)]} for use in uses])


def function(name, *domains, **keys):
    return {"name": name, "is": "function", "of": list(map(tree, domains))} | keys


def define(name, *clauses, kind="function"):
    return {"name": name, "is": kind, "clauses": [[tree(left), tree(right)] for left, right in clauses]}


S, A, F = {"name": "S", "is": "set"}, {"name": "A", "is": "set", "holds": ["0"]}, function("f", "any", "any")
P = {"name": "p", "is": "row", "of": ["any", "any"], "over": [["set", "S"]]}
HIDDEN = [
    define("start", ("()", "(sum ((s (set S))) (* (app f 0 $s) (just (make blank) $s)))"), kind="row"),
    define("move", ("($s $a)", "(sum ((t (set S))) (* (app p $s $a $t) (just $a (app f $s $t) 0 $t)))"), kind="row"),
    define("percepts", ("()", "(sum ((o (set A))) (just $o 0))"), kind="row"),
    {"name": "b", "is": "belief", "machine": "mu"},
]
MU = {"mu": {"actions": ["set", "A"], "start": "start", "step": "move", "after": None, "percepts": "percepts"}}
OPTIMUM = {"machine": "mu", "policy": None, "belief": "b", "discount": {"rate": "1/2"}}
PAID = "(mean ((o any) (r any) (x any) (t any)) (app move $s 0) $r)"
CASES = {
    "a function from a fact that something exists": lambda: certificate(
        [S, A, F],
        [],
        ["(forall ((s (set S))) (exists ((a (set A)) (x any)) (> (app f $s $a) $x)))"],
        "(forall ((t (set S))) (exists ((y any) (b (set A))) (or (< 1 0) (< $y (app f $t $b)))))",
        [
            step("obtain", fact="assumption.0", names=["g", "k"], name="h"),
            step("fix", names=["t"]),
            step("witness", with_="((app k @t) (app g @t))"),
            step("choose", place=1),
            adding("(h @t)"),
        ],
    ),
    "sums that change places": lambda: certificate(
        [S, A, F],
        [],
        [],
        "(== (sum ((s (set S)) (a (set A))) (sum ((t (set S))) (app f (+ $s $t) $a)))"
        " (sum ((t (set S)) (s (set S)) (a (set A))) (app f (+ $t $s) $a)))",
        [
            step("swap", name="h", term="(sum ((s (set S)) (a (set A))) (sum ((t (set S))) (app f (+ $s $t) $a)))"),
            adding("(h)"),
        ],
    ),
    "a sum against a test, a floor and a power": lambda: certificate(
        [A, F, function("n", values="nat")],
        [define("power", ("((done) $x)", "1"), ("((more $k) $x)", "(* $x (app power $k $x))"))],
        [],
        "(== (sum ((a (set A))) (if (and (== 0 $a) (not (< (div (+ (* 2 @n) 3) 2) @n))) (app power (+ @n 2) $a) 0))"
        " (* (min 0 1) (^ @n 2)))",
        [adding()],
    ),
    "rows with the same means": lambda: certificate(
        [F, function("h", values="any")],
        [define("row", ("((make empty))", "(just 0 0)"), kind="row")],
        [
            "(forall ((g (function 2))) (== (mean ((x any) (y any)) (app row @h) (apply $g $x $y))"
            " (mean ((x any) (y any)) (* 2 (just 1 (make pair 3 4))) (apply $g $x $y))))"
        ],
        "(== (mean ((x any) (y any)) (app row @h) (app f $x $y)) (* 2 (app f 1 (make pair 3 4))))",
        [step("rewrite", fact="assumption.0"), adding()],
    ),
    "a chain of equal tuples": lambda: certificate(
        [function(name, values=["history", "any"]) for name in "gh"],
        [],
        ["(== @g (make then @h 1))", "(== (make then @h 1) @h)"],
        "(== @g @h)",
        [adding("(assumption.0)", "(assumption.1)")],
    ),
    "the optimum over hidden states": lambda: certificate(
        [S, A, F, P, function("h", values=["history", ["set", "A"], "any", "any"])],
        [
            *HIDDEN,
            {"name": "V", "is": "value", **OPTIMUM},
            {"name": "Q", "is": "action value", "value": "V", **OPTIMUM},
        ],
        [],
        "(== (app Q 1 (make then @h 0 0 0) 0) (mean ((first any) (u any)) (app b @h)"
        f" (sum ((s (set S))) (* (app p $u 0 $s) {PAID}))))",
        [adding()],
        MU,
    ),
    "Bellman's equations for a function of two variables and a constant": lambda: certificate(
        [S, A, P],
        [
            {
                "name": "Q",
                "is": "fixed point",
                "rate": "1/2",
                "members": [
                    {
                        "name": "Q",
                        "over": tree("((s (set S)) (a (list 0 1)))"),
                        "choose": tree("((b (set A)))"),
                        "reward": "1",
                        "next": tree("(sum ((t (set S))) (* (app p $s $b $t) (just (app Q $t 0))))"),
                    },
                    {"name": "W", "over": [], "reward": "0", "next": tree("(+ (* 0 (just @W)) (just (app Q 0 1)))")},
                ],
            }
        ],
        [],
        "(>= 1 0)",
        [step("sum", terms=[{"times": "1", "facts": []}])],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_lean_accepts(objection, case):
    assert objection(theorems(CASES[case]())) == ""


def test_every_rule_of_the_checker_has_tactics():
    assert not [rule for rule in (*proofs.STEPS, *proofs.ENDS) if not hasattr(Branch, f"_{rule}")]


def test_a_logarithm_says_why_it_is_not_exported():
    made = certificate([function("x")], [], [], "(== (ln @x) (ln @x))", [adding()])
    with pytest.raises(NotExported, match="logarithm"):
        theorems(made)


def test_numerals_are_members_of_the_field_and_not_natural_numbers(objection):
    made = certificate([], [], [], "(> (- (/ 1 2) (- 1 2)) 1)", [step("sum", terms=[{"times": "1/2", "facts": []}])])
    assert objection(theorems(made)) == ""
