"""Written proofs: each printed line is true, and the page has what a reader needs."""

import json
import random
from dataclasses import replace
from fractions import Fraction
from itertools import product
from math import prod
from operator import eq, ge, gt, le, lt

import pytest

from theorems.binarisation import lemma_03, lemma_13, theorem_07, theorem_10
from theorems.laws import theorem_02
from theorems.textbook import bellman, difference, loss
from verifier import World, check, claim, kernel
from verifier.kernel.forms import Forms
from verifier.kernel.polynomials import single
from verifier.prove.unbounded.algebra import total
from verifier.prove.written import argument, chains, page, sums, tidy
from verifier.report.document import write_report
from verifier.report.proofs import sentences
from verifier.report.results import results_json

CLAIMS = [
    loss.singh_yee,
    theorem_07.repaired,
    bellman.contraction,
    difference.simulation,
    lemma_03.repaired,
    lemma_13.repaired,
    theorem_10.repaired,
]
RELATIONS = {"==": eq, "<=": le, "<": lt, ">=": ge, ">": gt}


@pytest.fixture(scope="module")
def results():
    return [check(replace(one, fails_if={}, dags=None)) for one in CLAIMS]


def text(result):
    return " ".join(sentences(result))


def test_singh_yee_reads_as_the_textbook_proof(results):
    said = text(results[0])
    order = ["Multiply by 1 − γ > 0", "Let Δ = max_{s} [V*(s) − V^π(s)]", "Δ ≤ 2 γ ‖v − V*‖ + γ Δ", "Let s* attain"]
    order += ["Bellman's equation for V^π", "(π is greedy)", "Hence (1 − γ) [V*(s) − V^π(s)] ≤ (1 − γ) Δ"]
    assert [said.index(part) for part in order] == sorted(said.index(part) for part in order)
    assert "Σ_{a} π(a | s*) [r(s*, a) + γ Σ_{s′} P(s′ | s*, a) V^π(s′)]" in said
    assert "@" not in said and "calculation is in the certificate" not in said


def test_theorem_7_defines_its_symbols_before_the_invariant(results):
    said = text(results[1])
    invariant = said.index("V^π_μ̄(n, t, x, x) = V^π_μ(n, t, x, x)")
    assert said.index("with n steps left") < invariant and said.index("(1 − r) δ(o, 0, 0,") < invariant
    assert said.index("By induction on n") > invariant and "(the induction hypothesis)" in said[invariant:]


def test_a_lemma_that_restates_the_goal_does_not_hide_the_induction(results):
    assert "By induction on n" in text(results[4])


def test_two_mdps_have_different_symbols(results):
    assert "V^π_M" in text(results[3]) and "V^π_L" in text(results[3])


def test_results_json_has_sentences_for_a_proof_alone(results):
    proved, doubted = json.loads(results_json([results[0], replace(results[0], verdict="undecided")]))["claims"]
    assert proved["proof"] == sentences(results[0]) and "argument" not in proved and doubted["proof"] is None


def test_each_link_adds_exactly_its_terms_and_every_chain_closes(results, monkeypatch):
    seen = []

    def checked(smaller, greater, addends, *limits):
        downwards, links = chains.chain(smaller, greater, addends, *limits)
        here, end = (greater, smaller) if downwards else (smaller, greater)
        for link in links:
            assert link.reached - here == total(one.gain for one in link.addends).scaled(-1 if downwards else 1)
            assert (link.relation == "==") == all(one.relation == "==" for one in link.addends)
            assert ("<" not in link.relation) if downwards else (">" not in link.relation)
            here = link.reached
        assert here == end and sum(len(link.addends) for link in links) == len(addends)
        seen.extend(links)
        return downwards, links

    monkeypatch.setattr(sums, "chain", checked)
    for result in results:
        assert argument(result.certificate) == result.argument
    assert len(seen) > 30


def unnamed(term):
    if isinstance(term, str):
        return term
    return unnamed(term[1]) if term[0] == "named" else tuple(map(unnamed, term))


def test_the_kernel_finds_each_tidied_term_equal_to_its_polynomial(results, monkeypatch):
    made, original = [], tidy.Tidy.__call__

    def recorded(self, poly):
        made.append((self._table, poly, term := original(self, poly)))
        return term

    monkeypatch.setattr(tidy.Tidy, "__call__", recorded)
    for result in results:
        made.clear()
        argument(result.certificate)
        forms = Forms(kernel.Theory(result.certificate["statements"][0]))
        for table, poly, term in made:
            scope = {x: single(forms.atoms.fresh(domain)) for x, domain in table.binders(poly.free)}
            assert forms.term(unnamed(term), scope) == forms.term(table.quote(poly), scope)
        assert len(made) > 10


class Mdp:
    """Evaluates the display trees of the proof of Singh and Yee's bound, in a random MDP with exact values."""

    def __init__(self, seed):
        rng = random.Random(seed)
        self.gamma, self.v = Fraction(rng.randrange(10), 10), [Fraction(rng.randrange(-9, 30), 3) for _ in range(2)]
        self.r = {x: Fraction(rng.randrange(8), 7) for x in product(range(2), repeat=2)}
        self.p = {x: [p := Fraction(rng.randrange(6), 5), 1 - p] for x in self.r}
        self.pi = [self.greedy(self.v, s) for s in range(2)]
        self.best = max((self.value(pi) for pi in product(range(2), repeat=2)), key=sum)
        self.losses = [x - y for x, y in zip(self.best, self.value(self.pi), strict=True)]

    def greedy(self, v, s):
        return max(
            range(2), key=lambda a: self.r[s, a] + self.gamma * sum(map(prod, zip(self.p[s, a], v, strict=True)))
        )

    def value(self, pi):
        (a, b), (c, d) = ([(s == t) - self.gamma * self.p[s, pi[s]][t] for t in range(2)] for s in range(2))
        x, y = (self.r[s, pi[s]] for s in range(2))
        return [(d * x - b * y) / (a * d - b * c), (a * y - c * x) / (a * d - b * c)]

    def __call__(self, tree, scope):
        match tree:
            case ["number", text]:
                return Fraction(text)
            case ["name", name]:
                return {"M.gamma": self.gamma, **scope}[name]
            case ["+" | "*" | "-" as op, *parts]:
                xs = [self(part, scope) for part in parts]
                return sum(xs) if op == "+" else prod(xs) if op == "*" else xs[0] - xs[1]
            case ["between", "abs", x]:
                return abs(self(x, scope))
            case ["bound", "sum" | "max" as op, [["name", x]], body]:
                return {"sum": sum, "max": max}[op](self(body, scope | {x: i}) for i in range(2))
            case ["symbol", "Δ" | "s" as letter, *_]:
                return max(self.losses) if letter == "Δ" else self.losses.index(max(self.losses))
            case ["shown", ["apply", "mdp.norm", _]]:
                return max(abs(x - y) for x, y in zip(self.v, self.best, strict=True))
        head, xs = (tree[1], tree[2:]) if tree[0] == "apply" else (tree[1], tree[2] + tree[3])
        xs = [self(x, scope) for x in xs]
        match head:
            case "v" | "M.r":
                return self.v[xs[0]] if head == "v" else self.r[xs[0], xs[1]]
            case ["name", "M.P" | "pi" as row]:
                return self.p[xs[1], xs[2]][xs[0]] if row == "M.P" else xs[0] == self.pi[xs[1]]
            case ["shown", ["apply", "mdp.V", _, *policy]]:
                return (self.value(self.pi) if policy else self.best)[xs[0]]
        assert head[:2] == ["symbol", "a"]
        return self.greedy(self.best, xs[0])


def test_every_printed_line_of_singh_yee_is_true_in_random_mdps(results):
    strict = 0
    for mdp, s, line in product(map(Mdp, range(25)), range(2), results[0].argument):
        before = mdp(line["first"], {"s": s}) if "first" in line else None
        for relation, term, _ in line.get("links", ()):
            after = mdp(term, {"s": s})
            assert RELATIONS[relation](before, after)
            strict, before = strict + (before != after), after
    assert strict > 50


def test_a_proof_that_is_cut_short_says_so(results, monkeypatch):
    monkeypatch.setattr(page, "ROOM", 0)
    outline = text(replace(results[0], argument=argument(results[0].certificate)))
    assert "The certificate shows Δ ≤" in outline and "the calculation is in the certificate" in outline
    monkeypatch.setattr(page, "FULL", 30)
    assert "The rest of the proof is in the certificate." in text(
        replace(results[0], argument=argument(results[0].certificate))
    )


@claim
def hostile(w: World):
    """Names that TeX would act on."""
    x, y = w.real("\\input{a}$", 0, 1), w.real("b_%#", 0, 1)
    M = w.mdp("M&}")
    w.assume(x <= y, "\\bye {50%")
    yield x * M.Vstar <= y / (1 - M.gamma)


def test_proofs_fit_the_page_and_names_stay_text(results, typeset, tmp_path):
    result = check(hostile)
    assert result.strength == "universal" and "\\bye {50%" in text(result)
    pages = " ".join(typeset(write_report([*results, result], tmp_path)))
    assert "the induction hypothesis" in pages and "50%" in pages


def test_an_endless_sum_is_not_called_a_value():
    said = text(check(replace(theorem_02.gap_bound, fails_if={})))
    assert "S(h′) is the expected discounted sum of TV(h′)" in said and "(the bound on the residual)" in said
