"""Verdicts and explanations for the terminal. All text goes in as `Text`, so none of it is read as markup."""

from collections.abc import Sequence

from rich import box
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.padding import Padding
from rich.segment import Segment
from rich.table import Table as Grid
from rich.text import Text

from verifier.prove.result import Result
from verifier.report.account import Block, Command, Formula, account
from verifier.report.drawn import Diagram
from verifier.report.notation import Notation
from verifier.report.symbols import Line, Maths
from verifier.report.tables import Table
from verifier.report.text import printable
from verifier.report.verdicts import counted, qualifier, surprises, tally

STYLES = {"proved": "green", "refuted": "magenta", "undecided": "yellow", "error": "red"}
ALARM = "bold red"
MAX_MARGIN = 12


class _Uncut(Segment):
    """Text that claims no width, so that Rich does not crop it. A narrow terminal wraps it by itself."""

    @property
    def cell_length(self) -> int:
        return 0


class _Whole:
    """A line that is never wrapped or cut, so that an id or a command can be copied and searched for."""

    def __init__(self, *parts: tuple[str, str]) -> None:
        self._parts = parts

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for text, style in self._parts:
            yield _Uncut(printable(text), console.get_style(style))
        yield Segment.line()


def _text(line: Line, style: str = "") -> Text:
    return Text(printable("".join(p.text if isinstance(p, Maths) else p for p in line)), style, overflow="fold")


def _indented(inner: RenderableType, by: int = 2) -> RenderableType:
    return Padding(inner, (0, 0, 0, by), expand=False)


def _verdict_line(result: Result) -> _Whole:
    style = STYLES[result.verdict] if result.as_expected else ALARM
    mark = "  " if result.as_expected else "! "
    return _Whole((f"{mark}{result.verdict:11}", style), (f"{qualifier(result):20}", "none"), (result.id, "none"))


def verdict_table(results: Sequence[Result]) -> RenderableType:
    """A line for each claim; then each surprise with its reasons, and a closing count."""
    shown: list[RenderableType] = [_Whole((f"  {'Verdict':11}{'How':20}Claim", "bold"))] if results else []
    shown += map(_verdict_line, results)
    for result in results:
        if reasons := surprises(result):
            shown += [Text(), _Whole(("SURPRISE ", ALARM), (result.id, "bold"))]
            shown += [_indented(_text([reason])) for reason in reasons]
    passed = results and all(result.as_expected for result in results)
    return Group(*shown, *[Text()] * bool(results), _text([tally(results)], "bold green" if passed else ALARM))


def _table(table: Table) -> RenderableType:
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in table.head:
        grid.add_column(Text(column), overflow="fold")
    for row in table.rows:
        grid.add_row(*map(_text, row))
    note = [Text(f"and {counted(table.left_out, 'more row')} in the witness")] * bool(table.left_out)
    return Group(_text(table.title), _indented(Group(grid, *note)))


def _block(block: Block) -> RenderableType:
    assert not isinstance(block, Command)
    if isinstance(block, Table | Diagram):
        return _indented(_table(block if isinstance(block, Table) else block.table))
    if isinstance(block, Formula):
        return _indented(_text([block.maths], "cyan"))
    margin = len(text := _text(block)) - len(text.plain.lstrip(" "))  # a wrapped line of a proof keeps its depth
    return _indented(text[margin:], 2 + min(margin, MAX_MARGIN))


def explanation(result: Result) -> RenderableType:
    """One claim's statement, verdict, formula, scope and witness."""
    shown: list[RenderableType] = [_Whole((result.id, "bold"))]
    if source := result.source:
        shown.append(_text([f"{source['item']} of “{source['paper']}”"]))
    for paragraph in filter(None, result.statement.split("\n\n")):
        shown += [Text(), _text([paragraph], "italic")]
    verdict = result.verdict + f" ({qualifier(result)})" * bool(qualifier(result))
    shown += [Text(), Text.assemble(("Verdict: ", "bold"), (verdict, STYLES[result.verdict]))]
    for label, blocks in account(result, Notation(result)):
        shown += [Text(), Text(label, ALARM if label == "Surprise" else "bold"), *map(_block, blocks)]
    for label, ids in ("Repairs", result.repairs), ("Cites", result.cites):
        if ids:
            shown += [Text(), Text(label, "bold"), *(_Whole(("  " + other, "none")) for other in ids)]
    return Group(*shown, Text())
