import shutil
import subprocess

import pytest

from verifier.report.tex import TexFailed, compile_pdf, escape, render

needs_tex = pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="TeX is absent")


def document(path, body):
    path.write_text(render("preamble.tex") + f"\\begin{{document}}\n{body}\n\\end{{document}}\n")
    return path


def shown(pdf):
    return "".join(subprocess.run(["pdftotext", pdf, "-"], capture_output=True, text=True, check=True).stdout.split())


def test_greek_and_signs_become_maths():
    assert escape("γ ≤ μ̄") == r"\ensuremath{\gamma} \ensuremath{\leq} \ensuremath{\bar{\mu}}"
    assert escape("2ᵈ é 語") == r"2\textsuperscript{d} \'{e} {[}U+8A9E{]}"


@needs_tex
def test_any_text_compiles_and_ascii_shows_as_typed(tmp_path):
    typed = "a_b 50% & #1 $x^^41$ ~{}\\input{x} [*] a--b ,, <<|>> \"'` " + "/long" * 40
    everything = " ".join(map(chr, [*range(0x500), *range(0x1D00, 0x2800), 0xD800, 0x1D49C, 0x1F600]))
    assert typed.replace(" ", "") in shown(compile_pdf(document(tmp_path / "t.tex", escape(f"{typed} {everything}"))))


@needs_tex
def test_references_are_resolved_and_nothing_else_is_left(tmp_path):
    path = document(tmp_path / "t.tex", r"\tableofcontents See \ref{s}.\section{Apples}\label{s}")
    text = shown(compile_pdf(path))
    assert "See1." in text and text.count("Apples") == 2
    assert sorted(p.name for p in tmp_path.iterdir()) == ["t.pdf", "t.tex"]


@needs_tex
def test_a_failure_gives_its_cause_and_keeps_the_earlier_pdf(tmp_path):
    (tmp_path / "t.pdf").write_text("earlier")
    with pytest.raises(TexFailed, match=r"Undefined control sequence.*nonsense"):
        compile_pdf(document(tmp_path / "t.tex", r"\nonsense"))
    assert (tmp_path / "t.pdf").read_text() == "earlier"


@needs_tex
def test_the_audit_shows_names_and_paths_as_typed(exactrl, fixtures, write, tmp_path):
    path, out = write((fixtures / "pump.pomdp").read_text().replace("worn", "a_b"), "50% & up.pomdp"), tmp_path / "%&"
    assert exactrl.json("audit", path, "--horizon", 4, "--out", out)["witness"]
    text = shown(out / "audit.pdf")
    assert "as_new,a_b,broken" in text and "50%&up.pomdp" in text and "917899161/125000000" in text


def test_without_tex_the_audit_still_writes_its_source(exactrl, fixtures, tmp_path, monkeypatch):
    exactrl("audit", fixtures / "pump.pomdp", "--horizon", 1, "--out", tmp_path)  # with TeX, it leaves a stale PDF
    monkeypatch.setenv("PATH", str(tmp_path))
    run = exactrl("audit", fixtures / "harvest.mdp", "--out", tmp_path)
    assert run.code == 0 and "not installed" in run.err
    assert sorted(p.name for p in tmp_path.iterdir()) == ["audit.json", "audit.tex", "exactrl-audit-files.json"]
