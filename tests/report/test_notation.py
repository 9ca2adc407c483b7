import pytest

from verifier.prove.result import Finding
from verifier.report.notation import MAX_LENGTH, Notation
from verifier.report.prose import prose
from verifier.report.symbols import number

x, y, z, h, m, mu, pi, gamma = (["name", name] for name in ("x", "y", "z", "h", "m", "mu", "pi", "gamma"))


def n(text):
    return ["number", str(text)]


def shown(tree, **draws):
    return Notation(Finding(draws=draws, formulas=[tree]))(tree)


@pytest.mark.parametrize(
    ("tree", "text"),
    [
        (["-", x, ["-", y, z]], "x − (y − z)"),
        (["-", ["-", x, y], z], "x − y − z"),
        (["*", ["+", x, y], z], "(x + y)·z"),
        (["+", n(0), x, ["*", n(1), y, z]], "x + y·z"),
        (["/", x, ["*", y, z]], "x/(y·z)"),
        (["*", ["/", x, y], z], "(x/y)·z"),
        (["/", n("2/3"), ["-", n(1), gamma]], "(2/3)/(1 − γ)"),
        (["^", n(-2), n(2)], "(−2)^2"),
        (["^", ["^", x, y], ["-", z, n(1)]], "(x^y)^(z − 1)"),
        (["*", n(-1), ["+", x, y]], "−(x + y)"),
        (["+", x, n(-1)], "x + (−1)"),
        (["and", ["or", ["<", x, y], ["<", y, z]], ["not", ["==", x, z]]], "(x < y ∨ y < z) ∧ ¬(x = z)"),
        (["implies", ["implies", [">", x, y], [">", y, z]], ["!=", x, z]], "(x > y ⟹ y > z) ⟹ x ≠ z"),
        (["V", ["apply", "multi_bit", mu, ["name", "d"]], pi, gamma, m, h, None], "V^{π,m}_{μ̂,γ}(h)"),
        (["V", mu, None, ["apply", "geometric", n("1/2")], None, ["history"], n(0)], "Q^{*,∞}_{μ,1/2}(ϵ, 0)"),
        (["chance", ["apply", "action_bits", ["name", "mu_1"]], h, ["tuple", x, None, y]], "μ̌₁(·, y | h, x)"),
        (["never_heard_of", x, None, n(3)], "never_heard_of(x, ·, 3)"),
        (["apply", "errors", x], "errors(x)"),
    ],
)
def test_formulas_have_just_the_brackets_they_need(tree, text):
    assert shown(tree).text == text


def test_a_reward_map_is_an_angle_and_single_bit_a_bar():
    maths = shown(["P", ["apply", "single_bit", mu], ["apply", "code", h]], code="map from rewards to bits")
    assert (maths.text, maths.tex) == ("μ̄(⟨h⟩)", r"{\bar{\mu}}(\langle {h}\rangle )")


def test_a_long_machine_gets_a_letter_that_the_claim_does_not_use():
    tree = ["==", ["P", ["apply", "channel", ["name", "nu"]], h], ["P", ["apply", "channel", mu], h]]
    notation = Notation(Finding(formulas=[tree]))
    assert notation(tree).text == "ρ(h) = ν′(h)"
    assert [definition.text for definition in notation.where()] == ["ρ = channel(ν)", "ν′ = channel(μ)"]


def test_what_is_shortened_says_so():
    wide = ["+", *(["*", *[["+", x, y, z]] * 12] for _ in range(12))]
    deep = x
    for _ in range(2_000):
        deep = ["abs", deep]
    for tree in wide, deep:
        maths = Notation(Finding())(tree)
        assert maths.cut and "⋯" in maths.text and maths.width <= MAX_LENGTH
    long = number(f"1/{3**500}")
    assert long.cut and long.tex == r"{\approx}2.750253{\times}10^{-239}" and long.text == f"1/{3**500}"


@pytest.mark.parametrize(
    ("text", "tex"),
    [
        ("μ̄ and ξ̌", r"$\bar{\mu }$ and $\check{\xi }$"),
        ("γᵗ⁻¹, b₀.", r"$\gamma ^{t-1}$, $b_{0}$."),
        ("μ's ⟨h⟩", r"$\mu $\textquoteright{}s $\langle h\rangle $"),
        ("a k-MDP is in M*", "a $k$-MDP is in $M^{*}$"),
        ("so q(h) ≥ 0 here", r"so $q(h) \geq 0$ here"),
        ("γ^((d−1)/d)", r"$\gamma ^{(d-1)/d}$"),
        ("I call `f_x` (a step)", r"I call \texttt{f\_\penalty300% {}x} (a step)"),
        ("Gödel's 50% & more", r"G\"{o}del\textquoteright{}s 50\% \& more"),
    ],
)
def test_mathematics_in_prose_is_set_as_mathematics(text, tex):
    assert " ".join(prose(text).split()) == tex


def test_two_subscripts_are_not_run_together():
    assert r"x\_a\_b" in prose("y = x_a_b")
