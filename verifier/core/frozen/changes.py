"""The difference between two states of a snapshot, which can be carried over to another snapshot of the same things."""

from collections.abc import Hashable, Iterator
from typing import Any

from verifier.core.frozen.answers import Unread, imprint, same
from verifier.core.frozen.mutables import DICT, UNBOUND, Container, Contents, entries, identical
from verifier.core.frozen.snapshot import Saved, Snapshot

Place = tuple[Hashable, Hashable]
"""The origin of a binding or a container, and a key in it or `WHOLE`."""
Changes = dict[Place, tuple[str, Any]]
"""The name and the new value of what has changed."""
WHOLE = object()


def changes(snapshot: Snapshot, before: Saved, after: Saved) -> Changes:
    """What differs between two states of a snapshot. A value that was replaced by an equal one does not."""
    found: Changes = {}
    for binding, old, new in zip(snapshot.bindings, before.values, after.values, strict=False):
        if _differ(old, new):
            found[binding.origin, WHOLE] = binding.name, new
    for container, was, now in zip(snapshot.containers, before.contents, after.contents, strict=False):
        if not identical(was, now):
            found.update(_changed_entries(container, was, now))
    return found


def _changed_entries(container: Container, was: Contents, now: Contents) -> Iterator[tuple[Place, tuple[str, object]]]:
    if not container.kind.keyed:
        if _differ(was, now):
            yield (container.origin, WHOLE), (container.name, now)
        return
    assert isinstance(was, tuple) and isinstance(now, tuple)
    old, new = dict(entries(was)), dict(entries(now))
    for key in old | new:
        if _differ(old.get(key, UNBOUND), new.get(key, UNBOUND)):
            yield (container.origin, key), (container.name or key, new.get(key, UNBOUND))


def _differ(old: object, new: object) -> bool:
    return old is not new and not same(imprint(old), imprint(new))


def apply(snapshot: Snapshot, wanted: Changes) -> bool:
    """Make those of `wanted` that are to things in the snapshot, and say whether there were any."""
    containers: dict[Hashable, Container] = {container.origin: container for container in snapshot.containers}
    bindings = {binding.origin: i for i, binding in enumerate(snapshot.bindings)}
    for (origin, key), (_, value) in wanted.items():
        if key is WHOLE and origin in bindings:
            snapshot.values[bindings[origin]] = value
        elif (container := containers.get(origin)) is None:
            continue
        elif key is not WHOLE:
            table = {**dict(entries(tuple(container.read()))), key: value}
            container.restore(DICT.read({k: v for k, v in table.items() if v is not UNBOUND}))
        elif isinstance(value, Unread):
            _replace(snapshot, container.thing, value)
        else:
            container.restore(value)
    return any(origin in containers or origin in bindings for origin, _ in wanted)


def _replace(snapshot: Snapshot, old: object, new: object) -> None:
    """Put `new` wherever the snapshot refers to the container `old`."""
    snapshot.values = [new if value is old else value for value in snapshot.values]
    for container in snapshot.containers:
        if isinstance(contents := container.read(), tuple):
            container.restore(tuple(new if part is old else part for part in contents))
