"""The operations that print as one fixed pattern. Any operation that is not known prints as a function call."""

from typing import NamedTuple

from verifier.report.symbols import ATOM, IMPLIES, POWER, RELATION


class Phrase(NamedTuple):
    """`places` says what goes in each # of the patterns: the index of an argument, after a letter for its role.

    An argument in the role e (environment), p (policy) or d (discount) is given a symbol if it is long; x is as it is.
    """

    places: str
    tex: str
    text: str
    binding: int = ATOM


_COUNT = "N^{#}_{#,#}(#)"
_ERRORS = "p1 e0 d2 x3"
PHRASES = {
    "abs": Phrase("x0", r"\lvert #\rvert ", "|#|"),
    "log": Phrase("x0", r"\ln(#)", "ln(#)"),
    "P": Phrase("e0 x1", "#(#)", "#(#)"),
    "acts": Phrase("p0 x1", "#(#)", "#(#)"),
    "act": Phrase("p0 x2 x1", r"#(# \mid #)", "#(# | #)"),
    "next_action": Phrase("p0 x1", r"#({\cdot} \mid #)", "#(· | #)"),
    "next_percept": Phrase("e0 x1 x2", r"#({\cdot} \mid #, #)", "#(· | #, #)"),
    "next_step": Phrase("e0 p1 x2", r"#^{#}({\cdot} \mid #)", "#^#(· | #)"),
    "runs": Phrase("e0 p1 x2 x3", r"#^{#}_{#}({\cdot} \mid #)", "#^{#}_{#}(· | #)"),
    "missing": Phrase("x0", r"\Pr\nolimits_{#}(\bot)", "Pr_{#}(⊥)"),
    "entropy": Phrase("x0", "H(#)", "H(#)"),
    "kl": Phrase("x0 x1", r"\operatorname{KL}(# \,\Vert\penalty900\, #)", "KL(# ‖ #)"),
    "tv": Phrase("x0 x1", r"\operatorname{TV}(#,\penalty900 #)", "TV(#, #)"),
    "stationary": Phrase("p1 x0", "d^{#}_{#}", "d^{#}_{#}"),
    "unichain": Phrase("x0 p1", r"#\penalty900\textnormal{ is unichain under }#", "# is unichain under #", RELATION),
    "posterior": Phrase("e0 e1 x2", r"w_{#}(# \mid #)", "w_#(# | #)"),
    "reward_independent": Phrase("e0", r"# \in \mathcal{M}^*", "# ∈ M*", RELATION),
    "is_environment": Phrase(
        "e0 x1",
        r"#\penalty900\textnormal{ is an environment up to step }#",
        "# is an environment up to step #",
        RELATION,
    ),
    "within": Phrase("x3 e0 e1 x2", r"\operatorname{TV}_{#}(#, #) \leq #", "TV_#(#, #) ≤ #", RELATION),
    "gap": Phrase("p1 e0 x2", r"\operatorname{gap}^{#}_{#}(#)", "gap^{#}_{#}(#)"),
    "errors": Phrase(_ERRORS, r"\max " + _COUNT, "max " + _COUNT, POWER),
    "worst_errors": Phrase(_ERRORS, r"\max\nolimits_{\mathrm{ties}} " + _COUNT, "max_ties " + _COUNT, POWER),
    "expected_errors": Phrase(_ERRORS, rf"\mathbb{{E}}[{_COUNT}]", f"E[{_COUNT}]"),
    "errors_bounded": Phrase(_ERRORS, rf"\sup {_COUNT} < \infty ", f"sup {_COUNT} < ∞", RELATION),
    "errors_end": Phrase(_ERRORS, rf"\Pr({_COUNT} < \infty) = 1", f"Pr({_COUNT} < ∞) = 1", RELATION),
    "chance_by": Phrase("p1 e0 x2 x3", r"\Pr\nolimits^{#}_{#}(T[#] \leq #)", "Pr^{#}_{#}(T[#] ≤ #)"),
    "mean_time": Phrase("p1 e0 x2", r"\mathbb{E}^{#}_{#}\,T[#]", "E^{#}_{#} T[#]", POWER),
    "dominates_repeating": Phrase(
        "e0 x2 e1 x2",
        r"\exists\,c > 0\ \forall n\colon\penalty0\ #(#^n) \geq c\,#(#^n)",
        "∃c > 0 ∀n: #(#ⁿ) ≥ c·#(#ⁿ)",
        IMPLIES,
    ),
}
