"""The atoms of mathematics, each written twice: for LaTeX and for the terminal."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

from verifier.report.numbers import decimal_text
from verifier.report.tex import MATHS, escape
from verifier.report.text import printable
from verifier.scalars.symbolic import Rational

IMPLIES, OR, AND, RELATION, SUM, PRODUCT, POWER, ATOM = range(8)
MAX_NAME, MAX_NUMBER = 30, 21
NUMBER = re.compile(r"-?[0-9]+(/0*[1-9][0-9]*)?")
ACCENTS = {"\u0302": "hat", "\u0303": "tilde", "\u0304": "bar", "\u0305": "bar", "\u030c": "check"}
GREEK = {tex[1:].removeprefix("var"): letter for letter, tex in reversed(MATHS.items()) if "Α" <= letter <= "ω"}
"""Letters by their names."""
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


@dataclass(frozen=True)
class Maths:
    """`tex` is for maths mode, and `text` for the terminal. `binding` says how tightly it holds together.

    `letter` is whether it starts with a single letter, which can take an accent. `cut` is whether it was shortened.
    """

    tex: str
    text: str
    binding: int = ATOM
    letter: bool = False
    cut: bool = False

    @property
    def width(self) -> int:
        """About how many characters it takes on paper, where a long number is rounded and a long word is cut."""
        return len(
            re.sub(rf"(\w{{{MAX_NAME}}})\w+", r"\1", re.sub(rf"[\d/]{{{MAX_NUMBER + 1},}}", "0" * 18, self.text))
        )

    def tighter_than(self, binding: int) -> Maths:
        """This, in brackets unless it holds together more tightly than `binding`."""
        return self if self.binding > binding else fill("(#)", "(#)", self)


Line = list[str | Maths]
"""A sentence or a cell: prose, with mathematics in it."""


def fill(tex: str, text: str, *parts: Maths, binding: int = ATOM) -> Maths:
    """The two patterns, with the next of `parts` in place of each #."""

    def filled(pattern: str, pieces: list[str]) -> str:
        return "".join(around + piece for around, piece in zip(pattern.split("#"), [*pieces, ""], strict=True))

    texs, texts = [part.tex for part in parts], [part.text for part in parts]
    return Maths(filled(tex, texs), filled(text, texts), binding, cut=any(part.cut for part in parts))


def join(tex: str, text: str, parts: Iterable[Maths], binding: int = ATOM) -> Maths:
    """`parts`, with a separator between each two."""
    listed = list(parts)
    if len(listed) == 1:
        return listed[0]
    return fill(tex.join("#" * len(listed)), text.join("#" * len(listed)), *listed, binding=binding)


def commas(parts: Iterable[Maths]) -> Maths:
    """A list, which may break after any comma, though TeX prefers a relation or an operation."""
    return join(r",\penalty900 ", ", ", parts)


def is_letter(c: str) -> bool:
    """Whether `c` is one letter that maths mode can set."""
    return len(c) == 1 and c.isalpha() and (c.isascii() or c in MATHS)


def word(text: str) -> Maths:
    """A label, upright; or, if it is a number, that."""
    if NUMBER.fullmatch(text):
        return number(text)
    shown = printable(text)
    room = (
        MAX_NAME if all(c.isascii() or c in MATHS or c in "“”" for c in shown) else MAX_NAME // 4
    )  # a code point is wide
    fitted = shown if len(shown) <= room else shown[: room - 1] + "…"
    return Maths(rf"\textnormal{{{escape(fitted)}}}", shown, cut=fitted != shown)


@lru_cache(8192)
def name(given: str) -> Maths:
    """An identifier as a symbol: mu_1 is μ₁, gamma' is γ′, and a word stays a word."""
    found = re.fullmatch(r"([^\W\d_]+)_?(\d{1,4}|(?<=_)[A-Za-z]{1,8})?('{0,3})", given)
    if not found or not is_letter(letter := GREEK.get(found[1], found[1])):
        return word(f"“{given}”" if " " in given else given)
    index, primes = found[2] or "", found[3]
    subscript = index and (f"_{{{index}}}" if index.isdigit() or len(index) == 1 else rf"_{{\mathrm{{{index}}}}}")
    if not index.isascii():
        return word(given)
    plain = index.translate(_SUBSCRIPTS) if index.isdigit() else index and f"_{index}"
    return Maths(f"{{{MATHS.get(letter, letter)}}}{primes}{subscript}", letter + "′" * len(primes) + plain, letter=True)


def accented(symbol: Maths, mark: str) -> Maths:
    """A symbol that starts with a letter, with the combining `mark` on that letter."""
    base, _, scripts = re.split(r"(})(?=$|['_])", symbol.tex, maxsplit=1)
    text = symbol.text[0] + mark + symbol.text[1:]
    return replace(symbol, tex=rf"{{\{ACCENTS[mark]}{base}}}}}{scripts}", text=text)


def number(text: str) -> Maths:
    """An exact number. On paper a long one is rounded, and marked so."""
    plain = text.replace("-", "−")
    if len(text) <= MAX_NUMBER:
        return Maths(text, plain, SUM if text[0] == "-" else PRODUCT if "/" in text else ATOM)
    digits, _, exponent = (decimal_text(Rational(text), 8) or "").partition("e")
    scale = exponent and rf"{{\times}}10^{{{int(exponent)}}}"
    return Maths(rf"{{\approx}}{digits}{scale}", plain, SUM, cut=True)


def figure(text: str) -> Maths:
    """A value from a witness, which is exact or is a decimal after ≈."""
    if near := re.fullmatch(r"≈ (-?[0-9]{1,12}\.[0-9]+)", text):
        return Maths(rf"{{\approx}}{near[1]}", text.replace("-", "−"), SUM)
    return word(text)


def script(c: str) -> tuple[str, str]:
    """("^" or "_", the plain character) for a raised or lowered one; otherwise ("", `c`)."""
    kind, *codes = unicodedata.decomposition(c).split() or [""]
    if kind not in ("<super>", "<sub>") or len(codes) != 1:
        return "", c
    return "^" if kind == "<super>" else "_", chr(int(codes[0], 16))
