"""Names, numbers and comments as Lean source. Whatever a user wrote stays text: it never becomes a command."""

import re
import textwrap
from collections.abc import Hashable, Iterable
from fractions import Fraction
from functools import cache
from importlib.resources import files
from typing import NamedTuple, Self

WIDTH = 116
MODULES = ("Definitions", "Tables", "Sums", "Bellman", "Ring", "Rules", "Forms", "Normalise", "Tactics")
RELATIONS = {"==": "=", "!=": "≠", ">=": "≥", "<=": "≤", "<": "<", ">": ">"}
NO_LOGARITHM = "it takes a logarithm, which an ordered field lacks"
GREEK = dict(
    zip(
        "alpha beta gamma delta epsilon eps eta theta kappa mu nu xi pi rho sigma tau phi chi psi omega Phi".split(),  # noqa: SIM905
        "αβγδεεηθκμνξπρστφχψωΦ",
        strict=True,
    )
)
KEYWORDS = frozenset(
    """abbrev at attribute axiom bif break by calc catch class coinductive continue def deriving do dsimproc else end
    example exists export extends finally for forall from fun generalizing have haveI hiding idbg if import in include
    inductive inferInstanceAs infix infixl infixr initialize instance let letI local logNamedError logNamedErrorAt
    logNamedWarning logNamedWarningAt macro match matches meta mut mutual namespace nofun nomatch noncomputable nonrec
    notation omit opaque open partial parts postfix prefix private Prop protected public renaming repeat reprove return
    scoped seal section show simproc sorry Sort StateRefT structure suffices syntax then theorem throwError
    throwErrorAt throwNamedError throwNamedErrorAt try Type universe unless unsafe unseal until using variable where
    while with elab""".split()  # noqa: SIM905
)
LONG_KEYWORD = re.compile(
    """(add|assert|binder|builtin|by|cbv|coinductive|dbg|declare|decreasing|def|deprecated|docs|dsimproc|elab|eval|grind
    |include|inductive|init|leading|let|macro|match|max|mod|nat|no|norm|partial|recommended|register|run|set|show|simproc
    |tactic|termination|test|trailing|unif|unlock|with|without)_[a-z]{2}""",
    re.VERBOSE,
)
"""How each of Lean's keywords with an underscore in it starts."""
BUILT_IN = frozenset(
    """K Rat Nat Int Bool List Option Unit Row True False And Or Not Eq Iff Classical some none true false rfl id
    absurd trivial claim refutation default congrArg mk rec recOn casesOn below brecOn noConfusion noConfusionType
    ctorIdx ctorElim ctorElimType""".split()  # noqa: SIM905
)


class NotExported(Exception):
    """A statement, proof or witness has no counterpart in the Lean library. The message is the reason."""


class Source(NamedTuple):
    """The declarations that a reader must check, those that only the kernel must, and the theorems that join them."""

    statement: list[str]
    proof: list[str]
    theorems: list[str]
    trusted: str = "Definitions"
    """The part of the library that the statement uses."""


@cache
def library() -> dict[str, str]:
    """The text of each module of the library, by its path in a project. Each imports only those before it."""
    folder = files("verifier.lean") / "library" / "Exactrl"
    return {f"Exactrl/{name}.lean": (folder / f"{name}.lean").read_text(encoding="utf-8") for name in MODULES}


@cache
def _declared(module: str) -> list[str]:
    return re.findall(r"\b(?:def|theorem|class|structure) ([A-Za-z_]+)", library()[f"Exactrl/{module}.lean"])


def comment(text: str, doc: bool = True) -> str:
    """`text` as a block comment that nothing in it can close or nest."""
    plain = "".join(c if c.isprintable() else " " for c in text)
    plain = re.sub(r"(?<=/)(?=-)|(?<=-)(?=/)", " ", plain)
    return f"{'/--' if doc else '/-'} {textwrap.fill(' '.join(plain.split()), WIDTH)} -/"


def plain_name(text: str) -> str:
    """`text` with only ASCII letters, digits and underscores, and a letter first."""
    name = re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_")[:80]
    return name if name[:1].isalpha() else f"x{name}"


class Names:
    """A distinct identifier for each key, close to the name that its author gave it and none of `reserved`."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._names: dict[Hashable, str] = {}
        self._taken = set(reserved)

    @classmethod
    def for_tables(cls, *others: str) -> Self:
        """Names that hide nothing that a refutation uses."""
        return cls([*_declared("Definitions"), *_declared("Tables"), *BUILT_IN, *others])

    @classmethod
    def for_proofs(cls, *others: str) -> Self:
        """Names that hide nothing that a statement or its proof uses."""
        declared = (name for module in ("Definitions", "Sums", "Bellman", "Rules") for name in _declared(module))
        return cls([*declared, *BUILT_IN, *others])

    def __call__(self, key: Hashable, wanted: str | None = None) -> str:
        if key not in self._names:
            self._names[key] = self.fresh(str(key) if wanted is None else wanted)
        return self._names[key]

    def fresh(self, wanted: str) -> str:
        """An identifier that has not been given out."""
        spelt = {letter: word for word, letter in GREEK.items()}
        words = plain_name("".join(spelt.get(c, c) for c in wanted.replace("*", "star"))).split("_")
        stem = "_".join(GREEK.get(word, word) for word in words) + "'" * (len(wanted) - len(wanted.rstrip("'′")))
        stem = f"x_{stem}" if LONG_KEYWORD.match(stem) else stem
        name, number = stem, 1
        while name in self._taken or name in KEYWORDS:
            number += 1
            name = f"{stem}_{number}"
        self._taken.add(name)
        return name


def numeral(value: Fraction | int) -> str:
    """A rational that can stand as a function's argument."""
    size = bracket(str(abs(value)).replace("/", " / "), value.denominator > 1)
    return f"(-{size})" if value < 0 else size


def bracket(text: str, needed: bool = True) -> str:
    """`text`, in brackets if they are needed."""
    return f"({text})" if needed else text


def listing(items: Iterable[str]) -> str:
    """A list."""
    return f"[{', '.join(items)}]"
