"""Docstrings as LaTeX: what reads as mathematics (μ̄, γᵗ, b₀, ⟨h⟩, q(h) ≥ 0) is set as such, and `code` as code."""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from verifier.report.symbols import ACCENTS, Line, Maths, is_letter, script
from verifier.report.tex import MATHS, Latex, escape
from verifier.report.text import printable

MAX_WORD = 18
"""A longer word may break anywhere, so that it fits a narrow column."""
MAX_FORMULA = 48
MAX_RUNS = 100
"""The most words and formulas on one line of the source, since TeX's line buffer is finite."""
_SIGNS = MATHS | {c: c for c in "=<>+()[]/|.;:!"} | {"{": r"\{", "}": r"\}", "…": r"\ldots", ",": r",\penalty900"}
_SIGNS |= {"Σ": r"\sum", "∑": r"\sum", "-": "-", "*": "*"}
_OPERATORS = set("=<>+|≤≥≠≈≡∼∝≪≫≺≻−±×÷·⋅∘∈∉⊂⊆⊃⊇∪∩∖→←↔↦⇒⇐⇔⟹⟺∣")
_FUNCTIONS = {"ln", "log", "exp", "max", "min", "sup", "inf", "lim"}


def code(text: str) -> Latex:
    """Typewriter text, which may break after punctuation, and anywhere in a long word."""
    return Latex(rf"\texttt{{{' '.join(_breakable(word, always=True) for word in text.split())}}}")


def _is_short(word: str) -> bool:
    """A character with no glyph is shown as its code point, which is wide."""
    return len(word) <= MAX_WORD and len(word) + 7 * escape(word).count("U+") <= MAX_WORD


@lru_cache(8192)
def _breakable(word: str, always: bool = False) -> str:
    """A word that may break after punctuation, if it is long or `always`; and anywhere in a long part."""
    word = printable(word)
    if _is_short(word) and not always:
        return escape(word)
    pieces = []
    for part in re.findall(r"[^._/-]*[._/-]?", word)[:-1]:
        pieces += [part] if _is_short(part) else re.findall(".[\u0300-\u036f]{0,2}", part)
    return "\\penalty300%\n{}".join(map(escape, pieces))


def _decomposed(text: str) -> str:
    """`text`, with the accents of mathematics apart from their letters."""
    apart = [unicodedata.normalize("NFD", c) for c in text]
    return "".join(d if len(d) == 2 and d[1] in ACCENTS else c for c, d in zip(text, apart, strict=True))


def _formula(text: str) -> str | None:
    """A word for maths mode; None if it has a character that does not belong there."""
    atoms: list[dict[str, str]] = []
    pattern = r"[_^](?:\((?:[^()]|\([^()]*\))+\)|\{[^{}]+\}|[A-Za-z0-9]+|[^\W_]|∞)|[A-Za-z]{3,}|[A-Z]{2}|ln|."
    for token in re.findall(pattern, _decomposed(text)):
        place, plain = (token[0], token[1:]) if token[0] in "_^" and token[1:] else script(token[0])
        if token in ("′", "'", "″") or (token == "*" and re.search(r"[A-Zα-ω\u0300-\u030c]\*(?!\w)", text)):
            place, plain = "^", "*" if token == "*" else r"\prime" * (1 + (token == "″"))
        elif place and (inner := _formula(plain[1:-1] if plain[2:] and plain[0] in "({" else plain)) is not None:
            plain = inner
        elif place:
            return None
        if place and atoms and token[0] in "_^" and atoms[-1].get(place, "").replace(r"\prime", "").strip("*"):
            return None  # x_a_b, which would read as x_ab
        if place and atoms:
            atoms[-1][place] = atoms[-1].get(place, "") + plain
        elif token in ACCENTS and atoms:
            atoms[-1][""] = rf"\{ACCENTS[token]}{{{atoms[-1]['']}}}"
        elif token.isascii() and token.isalnum():
            upright = rf"\{token} " if token in _FUNCTIONS else rf"\mathrm{{{token}}}"
            atoms.append({"": upright if token[1:] else token})
        elif token in _SIGNS:
            atoms.append({"": _SIGNS[token] + " " * (_SIGNS[token][-1].isalpha() or token == ",")})
        else:
            return None
    for atom in atoms:
        if len(atom) > 1 and (atom[""][0] in ",{" or atom[""].startswith(r"\sum")):
            atom[""] = f"{{{atom['']}}}"
    return "".join(f"{place}{{{part}}}" if place else part for atom in atoms for place, part in atom.items())


class _Word(NamedTuple):
    """A word, between its punctuation. `sure` is whether it is mathematics even with no operator beside it."""

    before: str
    core: str
    after: str
    tex: str | None
    sure: bool


def _word(text: str) -> _Word:
    found = re.fullmatch(r"([\"“‘']*)(.*?)((?:['’]s|(?<=[^-])-[A-Za-z]{2,}[-A-Za-z]*)?[\"”’.,;:!?]*)", text[:200])
    if found is None or len(text) > MAX_FORMULA:
        return _Word("", text, "", None, False)
    before, core, after = found.groups()
    bare = core.strip("()[].,;:")
    letters = _decomposed(bare)
    words = re.findall(r"[^\W\d_]{2,}", "".join(c for c in bare if not script(c)[0]))
    foreign = any(len(w) > 3 and not w.isascii() for w in words) or any(not is_letter(c) for w in words for c in w)
    marked = any(c in MATHS or script(c)[0] or (c in ACCENTS and not words) for c in letters)
    shaped = re.fullmatch(
        r"[A-Za-z]([*']|_\w{1,2})|[-+*/\d()]*[A-Za-z]{1,2}\*?\((?!s\)).*|\d+[a-z]|[A-Z]{2}/.*|\{.*|.*\}", bare
    )
    single = is_letter(bare) and (bare not in "aAI" or (bare == "a" and bool(after)))
    interval = re.fullmatch(r"\[[\d/]+|[\d/]+\]", core)
    sure = marked or single or bool(shaped or interval) or bool(_OPERATORS & set(bare))
    possible = sure or not words or (len(bare) <= 2 and core != bare) or bare in _FUNCTIONS
    return _Word(before, core, after, _formula(core) if possible and core and not foreign else None, sure)


def _linked(left: _Word, right: _Word, depth: int) -> bool:
    """Whether two neighbours belong to one formula."""
    if left.tex is None or right.tex is None or right.before or left.after not in ("", ","):
        return False
    if left.after:
        return depth > 0
    return depth > 0 or left.core[-1] in _OPERATORS or right.core[0] in _OPERATORS or left.core in _FUNCTIONS


def _depth(text: str) -> int:
    return sum(map(text.count, "([{")) - sum(map(text.count, ")]}"))


def _words(text: str) -> list[_Word]:
    """The words of `text`. A short word beside an operator, or a word inside a set, is mathematics too."""
    words, in_set = list(map(_word, text.split())), False
    for at, word in enumerate(words):
        neighbours = words[max(at - 1, 0) : at + 2]
        bare = word.core.strip("()")
        beside = (len(bare) <= 2 or bare != word.core) and any(
            other.core in _OPERATORS - set("<>") for other in neighbours
        )
        if word.tex is None and bare.isascii() and bare.isalpha() and len(word.core) <= MAX_WORD:
            english = word.core.lower() in ("as", "by", "if", "in", "is", "of", "on", "or", "so", "to")
            words[at] = word._replace(tex=_formula(word.core)) if in_set or (beside and not english) else word
        in_set = (in_set or "{" in word.core) and "}" not in word.core and word.after == ","
    return words


def _sentence(text: str) -> str:
    runs: list[list[_Word]] = []
    depth = 0
    for word in _words(text):
        if runs and _linked(runs[-1][-1], word, depth):
            runs[-1].append(word)
            depth += _depth(word.core)
        else:
            runs.append([word])
            depth = _depth(word.core)
    pieces = list(map(_run, runs))
    return "\n".join(" ".join(pieces[at : at + MAX_RUNS]) for at in range(0, len(pieces), MAX_RUNS))


def _plain(text: str) -> str:
    return _breakable(re.sub('"', "”", re.sub(r'^(\(?)"', r"\1“", re.sub(r"(?<=\w)'", "’", text)))) if text else ""


def _run(run: list[_Word]) -> str:
    if run[0].tex is None or not any(word.sure for word in run):
        return " ".join(_plain(word.before + word.core + word.after) for word in run)
    pieces = []
    for word, following in pairwise(run):
        glued = word.after or word.core[-1] in _OPERATORS or following.core[0] in _OPERATORS
        pieces += [r"\mid " if word.core == "|" else word.tex, r",\penalty900 " * len(word.after)]
        pieces.append("\n" if glued or word.core in _FUNCTIONS else "\\,\\penalty900\n")
    after = run[-1].after.replace("'", "’").replace('"', "”")
    return f"{_plain(run[0].before)}${''.join(map(str, pieces))}{run[-1].tex}${_plain(after)}"


def prose(text: str) -> Latex:
    """One paragraph."""
    parts = re.split(r"`([^`]+)`", text)
    return Latex("".join(code(part) if at % 2 else _spaced(part) for at, part in enumerate(parts)))


def _spaced(text: str) -> str:
    inner = re.sub(
        r"\b(Theorems?|Lemmas?|Definitions?|Corollary|Proposition|[Ss]ection|Example)\s(?=\d)", r"\1~", _sentence(text)
    )
    return " " * text[:1].isspace() + inner + " " * bool(inner and text[-1].isspace())


def paragraphs(text: str) -> Latex:
    """Text in which a blank line ends a paragraph."""
    return Latex("\n\n".join(prose(part.strip()) for part in re.split(r"\n\s*\n", text)))


def line(parts: Line | Maths | str) -> Latex:
    """Prose and mathematics, one after the other."""
    listed = parts if isinstance(parts, list) else [parts]
    return Latex("".join(f"${part.tex}{{}}$" if isinstance(part, Maths) else prose(part) for part in listed))
