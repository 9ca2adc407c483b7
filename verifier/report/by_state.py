"""Each state's V and Q, as JSON and as CSV."""

import csv
import io
import re
from collections.abc import Sequence
from typing import Any

from verifier.analysis.by_state import StateValue, Worth
from verifier.errors import Endless
from verifier.report.numbers import decimal_text, exact_text
from verifier.report.valuation import Setting

COLUMNS = "state", "action", "V", "Q", "V_exact", "Q_exact"
_NO_LIMIT = {1: "infinity", -1: "minus infinity", 0: "no limit"}
_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_TEXT = re.compile(rf"(?!(?:true|false)\Z|(?:{_MONTHS})[a-z]*[\s/.,-]*\d)[^\W\d]", re.IGNORECASE)
"""The start of what a spreadsheet leaves as text, and does not take for a formula, a number or a date."""
_HIDDEN_CELL = re.compile(r"([;\t\r\n][\s\"]*)(?=[-+=@])")
"""Where a spreadsheet that splits on another separator would find a formula."""


def _spelt(x: Worth) -> tuple[str, str | None]:
    return (_NO_LIMIT[x.trend], None) if isinstance(x, Endless) else (exact_text(x), decimal_text(x))


def by_state_json(setting: Setting, rows: Sequence[StateValue], policy: str, sight: str) -> dict[str, Any]:
    """An entry for each state, and in it one for each action."""

    def worth(letter: str, x: Worth) -> dict[str, str | None]:
        return dict(zip((letter, "decimal"), _spelt(x), strict=True))

    states = [
        {"state": state, **worth("V", v), "actions": [{"action": a, **worth("Q", x)} for a, x in q.items()]}
        for state, v, q in rows
    ]
    return (
        {"format": 1, "holds": "V and Q by state"}
        | setting.json()
        | {"policy": policy, "sees": sight, "states": states}
    )


def _cell(name: object) -> str:
    """A name, with an apostrophe wherever a spreadsheet would make something else of it."""
    text = _HIDDEN_CELL.sub(r"\1'", str(name))
    return text if _TEXT.match(text) or (isinstance(name, int) and abs(name) < 10**11) else f"'{text}"


def by_state_csv(rows: Sequence[StateValue]) -> str:
    """A line for each state and action; for a state with no action, one line."""

    def cells(x: Worth) -> tuple[str, str]:
        text, decimal = _spelt(x)
        return (decimal, text) if decimal else ("", _cell(text))

    writer = csv.writer(out := io.StringIO())
    writer.writerow(COLUMNS)
    for state, v, q in rows:
        name, own = _cell(state), cells(v)
        for action, worth in [(_cell(a), cells(x)) for a, x in q.items()] or [("", ("", ""))]:
            writer.writerow([name, action, own[0], worth[0], own[1], worth[1]])
    text = out.getvalue()
    return text if text.isascii() else f"\N{BYTE ORDER MARK}{text}"  # without it Excel does not read UTF-8
