"""The one way in for a model of any format."""

import os
from pathlib import Path
from typing import Any

from verifier.errors import InputError
from verifier.formats.cassandra import read_cassandra
from verifier.formats.gym import make_gym, read_gym
from verifier.formats.json_model import read_json_model
from verifier.formats.model import Model
from verifier.formats.source import MAX_SIZE, read_text


def load_model(source: Any, *, start: Any = None, max_size: int = MAX_SIZE) -> Model:
    """The model in `source`: a path, "gym:NAME", a Gymnasium environment, or its table `P` with a `start`.

    A file whose name ends in .json is in exactrl's format, and any other in Cassandra's.
    """
    if not isinstance(source, str | os.PathLike):
        return read_gym(source, start, max_size)
    if start is not None:
        raise InputError("start= is for a Gymnasium environment or table given as an object")
    if isinstance(source, str) and source.startswith("gym:"):
        return make_gym(source.removeprefix("gym:"), max_size)
    path = Path(source)
    read = read_json_model if path.suffix.lower() == ".json" else read_cassandra
    return read(read_text(path, max_size), str(path), max_size)
