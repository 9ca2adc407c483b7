"""The reader of Cassandra's `.pomdp` and `.mdp` files."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import PurePath
from typing import Any

from verifier.formats.model import Entry, Model, Name
from verifier.formats.source import MAX_SIZE, ROW, quoted, too_large
from verifier.formats.tables import Index, Probabilities, Repairs, Rewards, Row
from verifier.formats.tokens import END, Tokens, is_numeric
from verifier.scalars.symbolic import ONE, Scalar, total

_NAME = re.compile(r"[^\W\d_][\w-]*")
_WHOLE = re.compile(r"[0-9]+")
_KINDS = {"states": "a state", "actions": "an action", "observations": "an observation"}
_PREAMBLE = ("discount", "values", "start", *_KINDS)
_AXES = {
    "T": ("actions", "states", "states"),
    "O": ("actions", "states", "observations"),
    "R": ("actions", "states", "states", "observations"),
}
_SHORTHANDS = {("T", 1): ("uniform", "identity"), ("T", 2): ("uniform", "reset"), ("O", 1): ("uniform",)}
_SHORTHANDS["O", 2] = ("uniform",)


def read_cassandra(text: str, file: str, max_size: int = MAX_SIZE) -> Model:
    """The model that `text` describes. `file` names it in errors."""
    return _Reader(Tokens(text, file), max_size).read()


def _whole(token: str) -> int:
    """The value of a string of digits, capped far above any size."""
    return int(token.lstrip("0")[:19] or 0)


class _Reader:
    def __init__(self, tokens: Tokens, max_size: int) -> None:
        self.tokens, self.max_size, self.size = tokens, max_size, 0
        self.given: dict[str, int] = {}
        """The line of each statement of the preamble."""
        self.doubtful: dict[str, int] = {}
        """The line of each name that stands where a statement would, had its colon been left out."""
        self.names: dict[str, Sequence[Name]] = {}
        self.indices: dict[str, dict[Name, int]] = {}
        self.discount: Scalar | None = None
        self.sign = 1
        self.start_words: tuple[str, list[str]] = "", ["uniform"]
        self.start: Row | None = None
        self.tables: dict[str, Probabilities] = {}
        self.rewards = Rewards(self.spend)
        self.repaired = Repairs()

    def spend(self, cells: int, what: str = "the tables") -> None:
        self.size += cells
        if self.size > self.max_size:
            raise too_large(f"{self.tokens.file}:{self.tokens.line}", what, self.max_size)

    def read(self) -> Model:
        tokens = self.tokens
        while (word := tokens.take()) != END:
            keyword = word.lower()
            mode = (
                tokens.take().lower() if keyword == "start" and tokens.peek().lower() in ("include", "exclude") else ""
            )
            if keyword == "oo":
                raise tokens.error(
                    "'OO:' (observations that depend on the state left) is an extension that is not read"
                )
            if keyword not in ("t", "o", "r", *_PREAMBLE):
                raise tokens.expected("discount, values, states, actions, observations, start, T, O or R", word)
            if (colon := tokens.take()) != ":":
                raise tokens.expected(f"':' after {word}", colon)
            if keyword in ("t", "o", "r"):
                self.table_statement(keyword.upper())
            else:
                self.preamble(keyword, mode)
        return self.model()

    def preamble(self, keyword: str, mode: str) -> None:
        tokens = self.tokens
        if keyword in self.given:
            raise tokens.error(f"'{keyword}:' was already given on line {self.given[keyword]}")
        if (keyword in _KINDS and self.tables) or (keyword == "start" and self.start is not None):
            raise tokens.error(f"'{keyword}:' must come before the T, O and R statements")
        self.given[keyword] = tokens.line
        if keyword == "discount":
            self.discount = tokens.number(word := tokens.take())
            if not 0 <= self.discount <= 1:
                raise tokens.error(f"the discount {quoted(word)} is not between 0 and 1")
        elif keyword == "values":
            if (word := tokens.take()).lower() not in ("reward", "rewards", "cost", "costs"):
                raise tokens.expected("reward or cost", word)
            self.sign = -1 if word.lower().startswith("cost") else 1
        elif keyword == "start":
            self.start_words = mode, list(self.words(keyword))
        elif _WHOLE.fullmatch(tokens.peek()):
            size = _whole(word := tokens.take())
            self.spend(ROW * size, f"{word[:40]} {keyword}")
            if not size or is_numeric(tokens.peek()):
                raise tokens.error(f"'{keyword}:' takes one count above 0, or names that start with a letter")
            self.names[keyword], self.indices[keyword] = range(size), {}
        else:
            indices = self.indices[keyword] = {}
            for word in self.words(keyword):
                if not _NAME.fullmatch(word):
                    raise tokens.expected("a name (a letter, then letters, digits, - or _)", word)
                if word in indices:
                    raise tokens.error(f"{quoted(word)} is listed twice in '{keyword}:'")
                indices[word] = len(indices)
            self.names[keyword] = tuple(indices)

    def words(self, keyword: str) -> Iterator[str]:
        if self.tokens.at_statement():
            raise self.tokens.error(f"'{keyword}:' has nothing after it")
        tokens, first = self.tokens, True
        while not tokens.at_statement():
            self.spend(ROW // 2)
            before, word = tokens.line, tokens.take()
            if not first and word.lower() in _PREAMBLE and before < tokens.line == tokens.next_line:
                self.doubtful.setdefault(word.lower(), tokens.line)
            first = False
            yield word

    def index(self, kind: str, word: str, line: int | None = None) -> Index:
        if word == "*":
            return None
        if (index := self.indices[kind].get(word)) is not None:
            return index
        size = len(self.names[kind])
        if not _WHOLE.fullmatch(word):
            found = "the end of the file" if word == END else quoted(word)
            raise self.tokens.error(f"expected {_KINDS[kind]} of this model, and found {found}", line)
        if (index := _whole(word)) >= size:
            raise self.tokens.error(f"{quoted(word)} is not {_KINDS[kind]}: indices run from 0 to {size - 1}", line)
        self.indices[kind][word] = index
        return index

    def open_tables(self) -> None:
        for kind in "states", "actions":
            if kind not in self.names:
                raise self.tokens.error(f"'{kind}:' is missing; it must come before the T, O and R statements")
        actions, states = len(self.names["actions"]), len(self.names["states"])
        for letter in "TO":
            if (kind := _AXES[letter][2]) in self.names:
                self.spend(ROW * actions * states, f"{states} states with {actions} actions")
                self.tables[letter] = Probabilities(actions, states, len(self.names[kind]), self.spend)

    def start_row(self) -> Row:
        """The start distribution, worked out when first needed, since `start:` may come before `states:`."""
        if self.start is None:
            (mode, words), line, size = self.start_words, self.given.get("start", 0), len(self.names["states"])
            listed = all(map(_WHOLE.fullmatch, words)) and sorted(map(_whole, words)) == list(range(size)) and size != 2
            if not mode and len(words) == size and all(map(is_numeric, words)) and not listed:
                here, self.tokens.line = self.tokens.line, line
                self.start = {i: p for i, p in enumerate(map(self.probability, words)) if p}
                self.tokens.line = here
                self.repair(self.start, "start", line)
            else:
                chosen = self.start_states(mode, words, line)
                self.start = dict.fromkeys(chosen, ONE / len(chosen))
        return self.start

    def start_states(self, mode: str, words: list[str], line: int) -> Sequence[int]:
        states = range(len(self.names["states"]))
        if not line or (len(words) == 1 and words[0].lower() == "uniform" and words[0] not in self.indices["states"]):
            words = ["*"]
        elif not mode and all(map(is_numeric, words)) and len(set(filter(_WHOLE.fullmatch, words))) < len(words):
            raise self.tokens.error(f"'start:' needs {len(states)} probabilities, and has {len(words)}", line)
        elif not mode and all(map(_WHOLE.fullmatch, words)) and len(words) > 1 and sum(map(_whole, words)) == 1:
            raise self.tokens.error(
                f"'start: {' '.join(words)}' is ambiguous: it may list states, or be a vector that is too short; give"
                f" {len(states)} probabilities, or the names or indices of states after 'start include:'",
                line,
            )
        named = {self.index("states", word, line) for word in words}
        if not (chosen := [s for s in states if (s in named or None in named) != (mode == "exclude")]):
            raise self.tokens.error("'start exclude:' leaves no state", line)
        return chosen

    def probability(self, word: str) -> Scalar:
        if (number := self.tokens.number(word)) < 0:
            raise self.tokens.error(f"the probability {quoted(word)} is negative")
        return number

    def table_statement(self, letter: str) -> None:
        tokens, line = self.tokens, self.tokens.line
        if not self.tables:
            self.open_tables()
        if letter == "O" and "O" not in self.tables:
            raise tokens.error("'O:' needs 'observations:' before it; a file without them is an MDP")
        axes = [kind for kind in _AXES[letter] if kind in self.names]
        header = [tokens.take()]
        place = [self.index(axes[0], header[0])]
        while tokens.peek() == ":":
            tokens.take()
            if len(place) == len(axes) == 3 and letter == "R" and tokens.peek() == "*":
                tokens.take()
            elif len(place) == len(axes) or self.starts_payload(axes[len(place)]):
                break
            else:
                header.append(tokens.take())
                place.append(self.index(axes[len(place)], header[-1]))
        title, free = f"'{letter}: {' : '.join(header)}'", [len(self.names[kind]) for kind in axes[len(place) :]]
        if len(free) > 2:
            raise tokens.error(f"{title} needs a state after the action")
        if letter == "R":
            padding = (None,) * (4 - len(axes))
            for reward, rest in zip(self.numbers(title, free, line, True), product(*map(range, free)), strict=True):
                self.rewards.set((*place, *rest, *padding), reward)
        else:
            self.probabilities(letter, place, title, free, line)

    def starts_payload(self, kind: str) -> bool:
        """Whether the colon just taken stands before the numbers, and not before one more part of the header."""
        word = self.tokens.peek()
        if word in self.indices[kind] or _WHOLE.fullmatch(word) or self.tokens.peek(1) == ":":
            return False
        return is_numeric(word) or word.lower() in ("uniform", "identity", "reset")

    def numbers(self, title: str, free: list[int], line: int, signed: bool = False) -> list[Scalar]:
        tokens, needed, numbers = self.tokens, math.prod(free), list[Scalar]()
        read = tokens.number if signed else self.probability
        while is_numeric(tokens.peek()) or (len(numbers) < needed and not tokens.at_statement()):
            numbers.append(read(tokens.take()))
        if len(numbers) != needed:
            raise tokens.error(f"{title} needs {needed} number{'s' * (needed > 1)}, and has {len(numbers)}", line)
        return numbers

    def probabilities(self, letter: str, place: list[Any], title: str, free: list[int], line: int) -> None:
        table, action = self.tables[letter], place[0]
        _, states, width = table.shape
        state = place[1] if len(place) > 1 else None
        if self.tokens.peek().lower() in _SHORTHANDS.get((letter, len(place)), ()):
            match self.tokens.take().lower():
                case "uniform":
                    table.set_cell(action, state, None, ONE / width, line)
                case "reset":
                    table.set_row(action, state, self.start_row(), line)
                case _:
                    for state in range(states):
                        table.set_row(action, state, {state: ONE}, line)
            return
        numbers = self.numbers(title, free, line)
        if not free:
            table.set_cell(action, state, place[2], numbers[0], line)
            return
        for at in range(0, len(numbers), width):
            row: dict[int, Scalar] = {column: p for column, p in enumerate(numbers[at : at + width]) if p}
            table.set_row(action, state if len(free) == 1 else at // width, row, line)

    def repair(self, row: Row, title: str, line: int | None) -> None:
        """Divide `row` by its sum if that misses 1 by rounding, and refuse it if it misses by more."""
        if (mass := total(row.values())) == 1:
            return
        if not self.repaired.allow(title, mass):
            fault = f"sums to {mass}, not to 1" if line else "is never given, so it sums to 0"
            raise self.tokens.error(f"the row '{title}' {fault}", line)
        row.update({column: p / mass for column, p in row.items()})

    def model(self) -> Model:
        for keyword, line in self.doubtful.items():
            if keyword not in self.given:
                raise self.tokens.error(f"expected ':' after {keyword}; if it is a name, start no line with it", line)
        if not self.tables:
            self.open_tables()
        states, actions, observations = self.names["states"], self.names["actions"], self.names.get("observations")
        start = {states[s]: p for s, p in self.start_row().items()}
        for letter, table in self.tables.items():
            for a, s in table.places(None, None):
                self.repair(
                    table.rows.get((a, s), {}), f"{letter}: {actions[a]} : {states[s]}", table.lines.get((a, s))
                )
        moves, rewards, sign, indices = self.tables["T"].rows, self.rewards, self.sign, self.indices
        emissions = self.tables["O"].rows if observations else {}
        if observations:
            branches = sum(len(emissions[a, to]) - 1 for (a, _), row in moves.items() for to in row)
            self.spend(branches, "the pairs of a transition and an observation")

        def row(state: Any, action: Any) -> Iterator[Entry]:
            a, s = indices["actions"].get(action, action), indices["states"].get(state, state)
            for to, p in sorted(moves[a, s].items()):
                for o, q in sorted(emissions[a, to].items()) if observations else ((to, ONE),):
                    yield (observations or states)[o], sign * rewards(a, s, to, o), p * q, states[to]

        repairs = self.repaired.summary()
        return Model(PurePath(self.tokens.file).stem, states, actions, observations, start, row, self.discount, repairs)
