"""LaTeX: users' text made safe, the templates, and pdflatex."""

import os
import re
import shutil
import subprocess
import tempfile
import unicodedata
from functools import cache
from pathlib import Path

import jinja2

from verifier import files
from verifier.errors import InputError
from verifier.report.text import printable

MAX_RUNS = 5
MAX_SECONDS = 300
LONG_WORD = 40
"""A line may break inside a longer word, such as a path or an exact number."""
_READ = (".aux", ".toc", ".lof", ".lot")
_PAGE = re.compile(rb"^(\\newlabel\{[^{}]*\}\{\{[^{}]*\})\{[0-9]+\}")


class TexFailed(InputError):
    """pdflatex did not make a PDF."""


class Latex(str):
    """Text that is LaTeX already, which a template leaves as it is."""


def _table(entries: str) -> dict[str, str]:
    """Each word is a character, then its LaTeX."""
    return {word[0]: word[1:] for word in entries.split()}


_TEXT = {c: "\\" + c for c in "#$%&_{}"} | _table(r"""
    \\textbackslash{} ^\textasciicircum{} ~\textasciitilde{} '\textquotesingle{} `\textasciigrave{} "\textquotedbl{}
    <\textless{} >\textgreater{} |\textbar{} [{[} ]{]} *{*} –\textendash{} —\textemdash{} ‐-{} ‑-{} ‘\textquoteleft{}
    ’\textquoteright{} “\textquotedblleft{} ”\textquotedblright{} „\quotedblbase{} «\guillemotleft{} »\guillemotright{}
    …\dots{} §\S{} ¶\P{} †\dag{} •\textbullet{} °\textdegree{} ©\textcopyright{} ®\textregistered{} €\texteuro{}
    £\pounds{} ¥\textyen{} ¿\textquestiondown{} ¡\textexclamdown{} ß\ss{} æ\ae{} Æ\AE{} œ\oe{} Œ\OE{} ø\o{} Ø\O{} ł\l{}
    Ł\L{} ð\dh{} Ð\DH{} þ\th{} Þ\TH{} đ\dj{} Đ\DJ{} ı\i{} ⁄/
""")
MATHS = _table(r"""
    α\alpha β\beta γ\gamma δ\delta ε\varepsilon ϵ\epsilon ζ\zeta η\eta θ\theta ϑ\vartheta ι\iota κ\kappa λ\lambda μ\mu
    ν\nu ξ\xi οo π\pi ρ\rho σ\sigma ς\varsigma τ\tau υ\upsilon φ\varphi ϕ\phi χ\chi ψ\psi ω\omega Γ\Gamma Δ\Delta
    Θ\Theta Λ\Lambda Ξ\Xi Π\Pi Σ\Sigma Υ\Upsilon Φ\Phi Ψ\Psi Ω\Omega ≤\leq ≥\geq ≠\neq ≈\approx ≡\equiv ∼\sim ∝\propto
    ≪\ll ≫\gg ≺\prec ≻\succ ⟨\langle ⟩\rangle ⌊\lfloor ⌋\rfloor ⌈\lceil ⌉\rceil −- ±\pm ×\times ÷\div ·\cdot ⋅\cdot
    ∘\circ ∗\ast ⋆\star ⊕\oplus ⊗\otimes √\surd ∞\infty ∑\sum ∏\prod ∫\int ∂\partial ∇\nabla ∈\in ∉\notin ⊂\subset
    ⊆\subseteq ⊃\supset ⊇\supseteq ∪\cup ∩\cap ∖\setminus ∅\emptyset ∀\forall ∃\exists ¬\neg ∧\wedge ∨\vee ⊤\top ⊥\bot
    →\rightarrow ←\leftarrow ↑\uparrow ↓\downarrow ↔\leftrightarrow ↦\mapsto ⇒\Rightarrow ⇐\Leftarrow ⇔\Leftrightarrow
    ⟹\Longrightarrow ⟺\Longleftrightarrow ∣\mid ‖\| ′{}' ″{}'' ⋯\cdots ℓ\ell ✓\checkmark ∎\blacksquare □\square
    ℕ\mathbb{N} ℤ\mathbb{Z} ℚ\mathbb{Q} ℝ\mathbb{R} 𝔹\mathbb{B} 𝔼\mathbb{E} ℙ\mathbb{P} ℳ\mathcal{M} ℛ\mathcal{R}
    ℋ\mathcal{H} ℰ\mathcal{E} 𝒜\mathcal{A} 𝒪\mathcal{O} 𝒮\mathcal{S}
""") | {greek: rf"\mathrm{{{latin}}}" for greek, latin in zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧ", "ABEZHIKMNOPTX", strict=True)}
_MARKS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327\u0328"
_ACCENTS = dict(zip(_MARKS, "`'^~=u.\"rHvdck", strict=True))
_MATHS_ACCENTS = {"\u0301": "acute", "\u0302": "hat", "\u0303": "tilde", "\u0304": "bar", "\u0305": "bar"}
_SCRIPTS = {"<super>": "textsuperscript", "<sub>": "textsubscript"}


@cache
def _character(c: str) -> str:
    if c in MATHS:
        return rf"\ensuremath{{{MATHS[c]}}}"
    if c in _TEXT or c.isascii():
        return _TEXT.get(c, c)
    if not (parts := unicodedata.decomposition(c).split()):
        return rf"{{[}}U+{ord(c):04X}{{]}}"
    plain = "".join(_pieces("".join(chr(int(part, 16)) for part in parts if part[0] != "<")))
    return rf"\{_SCRIPTS[parts[0]]}{{{plain}}}" if parts[0] in _SCRIPTS else plain


def _pieces(word: str) -> list[str]:
    """The LaTeX of each character of `word`, with a combining accent put on the one before it."""
    pieces: list[str] = []
    for before, c in zip(" " + word, word, strict=False):
        if before in MATHS and c in _MATHS_ACCENTS:
            pieces[-1] = rf"\ensuremath{{\{_MATHS_ACCENTS[c]}{{{MATHS[before]}}}}}"
        elif c in _ACCENTS and before.isalpha() and before.isascii():
            pieces[-1] = rf"\{_ACCENTS[c]}{{{before}}}"
        else:
            pieces.append("{}" + c if c == before and c in "-," else _character(c))  # TeX would join -- and ,,
    return pieces


def _breakable(pieces: list[str]) -> str:
    """A long word, which may break after a slash and, as a last resort, inside a long stretch without one."""
    written, run = [], 0
    for piece in pieces:
        run = 0 if piece == "/" else run + 1
        written.append(piece)
        if run % 8 == 0 and (not run or run >= LONG_WORD):
            written.append(f"\\nobreak\\hfil\\penalty{5000 if run else 500}\\hfilneg%\n")  # the line is left ragged
    return "".join(written)


def escape(text: object) -> Latex:
    """`text` as one paragraph of ASCII LaTeX, for use outside maths. A character with no glyph shows its code point."""
    words = [_pieces(word) for word in map(printable, str(text).split())]
    written = [_breakable(word) if len(word) > LONG_WORD else "".join(word) for word in words]
    lines = [" ".join(written[at : at + 100]) for at in range(0, len(written), 100)]  # TeX's line buffer is finite
    return Latex(" " * str(text)[:1].isspace() + "\n".join(lines) + " " * bool(words and str(text)[-1].isspace()))


@cache
def templates() -> jinja2.Environment:
    r"""The templates beside this file, with `\VAR{value}`, `\BLOCK{statement}` and `\#{comment}`.

    Every value is escaped unless it is `Latex` or goes through the filter `latex`, as the result of a macro must.
    """
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("verifier.report"),
        block_start_string=r"\BLOCK{",
        block_end_string="}",
        variable_start_string=r"\VAR{",
        variable_end_string="}",
        comment_start_string=r"\#{",
        comment_end_string="}",
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: value if isinstance(value, Latex) else escape(value),
    )
    environment.filters["latex"] = Latex
    return environment


def render(template: str, **values: object) -> str:
    """The file `template` of `templates/`, filled in. A document starts by including `preamble.tex`."""
    return templates().get_template(template).render(values)


def compile_pdf(tex_path: Path) -> Path | None:
    """Make the PDF beside `tex_path` and return its path, or None if pdflatex is not installed.

    The document must be a single file. If TeX fails, `TexFailed` gives the cause, and an earlier PDF stays as it was.
    The first run only gathers the cross-references, so a document may leave out its bulk where `\\exactrloutline` is
    defined. One full run then suffices, unless the document prints page numbers. One with no label needs no first run.
    """
    if (pdflatex := shutil.which("pdflatex")) is None:
        return None
    command = [pdflatex, "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", "-jobname=document"]
    outline = ["-draftmode", r"\def\exactrloutline{}\input{document.tex}"]
    source = tex_path.read_bytes()
    paged, first = b"\\pageref" in source, [outline] * (b"\\label" in source)
    settings = {"SOURCE_DATE_EPOCH": "0", **os.environ, "max_print_line": "1000"}  # no clock in the PDF
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        shutil.copyfile(tex_path, scratch / "document.tex")
        for arguments in *first, *[["document.tex"]] * MAX_RUNS:
            before = _references(scratch, paged)
            try:
                run = subprocess.run(
                    command + arguments, cwd=scratch, env=settings, input=b"", capture_output=True, timeout=MAX_SECONDS
                )
            except subprocess.TimeoutExpired:
                raise TexFailed(f"pdflatex did not finish {tex_path} in {MAX_SECONDS} s") from None
            log = (run.stdout + run.stderr).decode(errors="replace")
            if run.returncode or not (arguments is outline or (scratch / "document.pdf").exists()):
                raise TexFailed(f"pdflatex failed on {tex_path}: {_cause(log)}")
            asks_again = re.search(r"Rerun (to get (?!cross-references)|LaTeX)", log)
            if arguments is not outline and _references(scratch, paged) == before and not asks_again:
                break
        files.replace(pdf := tex_path.with_suffix(".pdf"), (scratch / "document.pdf").read_bytes())
    return pdf


def _references(scratch: Path, paged: bool) -> list[bytes]:
    """The tables of contents and the labels that the next run will read; the labels' pages only if `paged`."""
    written = {path.suffix: path.read_bytes() for path in sorted(scratch.glob("document.*")) if path.suffix in _READ}
    labels = re.findall(rb"^\\newlabel.*", written.pop(".aux", b""), re.MULTILINE)
    return [*written.values(), *(label if paged else _PAGE.sub(rb"\1", label) for label in labels)]


def _cause(log: str) -> str:
    error, line = re.search(r"^! ?(.+)", log, re.MULTILINE), re.search(r"^l\.(\d+) ?(.*)", log, re.MULTILINE)
    if error is None:
        return log.strip()[-200:]
    return error[1] + (f" (line {line[1]}: {line[2].strip()})" if line else "")
