"""The one way in for a model of any format."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from verifier.core.discount import DiscountLike
from verifier.errors import IllFormed, InputError
from verifier.formats.cassandra import read_cassandra
from verifier.formats.floats import Floats
from verifier.formats.foreign import refuse_foreign
from verifier.formats.gym import make_gym, read_gym
from verifier.formats.json_model import read_json_model
from verifier.formats.model import Model
from verifier.formats.source import MAX_SIZE, FormatError, read_text
from verifier.scalars.symbolic import is_number


def load_model(
    source: object,
    *,
    start: object = None,
    discount: DiscountLike | None = None,
    layout: str | None = None,
    max_size: int = MAX_SIZE,
) -> Model:
    """The model in `source`: a path, "gym:NAME", a Gymnasium environment, its table `P`, or arrays `(P, R)`.

    A file whose name ends in .json is in exactrl's format, one in .npz holds arrays, and any other is in Cassandra's.
    `start` is a state, or weights by state. `discount` replaces the model's own. `layout` is "mdptoolbox" or
    "quantecon", for arrays with as many actions as states.
    """
    model = _read(source, start, layout, max_size)
    if discount is not None:
        model = replace(model, written_discount=Floats(model.name).number(discount))
    if is_number(model.written_discount) and not 0 <= model.written_discount <= 1:
        raise IllFormed(f"the discount {model.written_discount} is not between 0 and 1")
    return model


def _read(source: Any, start: object, layout: str | None, max_size: int) -> Model:
    if all(hasattr(source, field) for field in ("R", "Q", "beta", "s_indices", "a_indices")):  # QuantEcon's DiscreteDP
        from verifier.formats.arrays import Arrays, read_arrays

        pairs = (source.s_indices, source.a_indices) if source.Q.ndim == 2 else ()
        return read_arrays(Arrays(source.Q, source.R, *pairs), start, source.beta, "quantecon", max_size)
    if isinstance(source, tuple | list) and len(source) in (2, 4) and not all(map(_is_gym_state, source)):
        from verifier.formats.arrays import Arrays, read_arrays

        return read_arrays(Arrays(*source), start, None, layout, max_size)
    if layout is not None:
        raise InputError("layout= is for arrays, given as (P, R)")
    if not isinstance(source, str | os.PathLike):
        return read_gym(source, start, max_size)
    if start is not None:
        raise InputError("start= is for arrays, or a Gymnasium environment or table given as an object")
    if isinstance(source, str) and source.startswith("gym:"):
        return make_gym(source.removeprefix("gym:"), max_size)
    path = Path(source)
    if path.suffix.lower() == ".npz":
        from verifier.formats.arrays import read_npz

        return read_npz(path, max_size)
    text = read_text(path, max_size)
    try:
        return (read_json_model if path.suffix.lower() == ".json" else read_cassandra)(text, str(path), max_size)
    except FormatError:
        refuse_foreign(text, str(path))
        raise


def _is_gym_state(rows: object) -> bool:
    """Whether `rows` could be one state of a Gymnasium table: lists of (probability, state, reward, terminated)."""
    if isinstance(rows, Mapping):
        return True
    return isinstance(rows, Sequence) and all(
        isinstance(row, Sequence)
        and all(isinstance(entry, tuple) or (isinstance(entry, list) and bool in map(type, entry)) for entry in row)
        for row in rows
    )
