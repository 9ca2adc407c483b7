"""The difference between two states of a snapshot, which can be carried over to another snapshot of the same things."""

from collections.abc import Hashable, Iterator
from typing import Any

from verifier.core.frozen.answers import Unread, imprint, same
from verifier.core.frozen.kinds import ATOMS
from verifier.core.frozen.mutables import DICT, EVICTING_CACHE, UNBOUND, Container, Contents, entries, identical
from verifier.core.frozen.reach import Reach
from verifier.core.frozen.snapshot import Checkpoint, Saved, Snapshot
from verifier.provenance import class_owner

Place = tuple[Hashable, Hashable]
"""The origin of a binding or a container, and a key in it or `WHOLE`."""
Changes = dict[Place, tuple[str, Any]]
"""The name and the new value of what has changed."""
WHOLE = object()


def changes(snapshot: Reach, before: Saved, after: Saved) -> Changes:
    """What differs between two states of a snapshot. A value that was replaced by an equal one does not."""
    found: Changes = {}
    for binding, old, new in zip(snapshot.bindings, before.values, after.values, strict=False):
        if _differ(old, new):
            found[binding.origin, WHOLE] = binding.name, new
    for container, was, now in zip(snapshot.containers, before.contents, after.contents, strict=False):
        if not identical(was, now):
            found.update(_changed_entries(container, was, now))
    return found


def kept(reach: Reach, before: Saved, after: Saved, memos: bool) -> list[str]:
    """The names of all that is not the very same in two states; with `memos`, but for constants that a cache gained."""
    bindings = zip(reach.bindings, before.values, after.values, strict=False)
    names = [binding.name for binding, old, new in bindings if old is not new]
    for container, was, now in zip(reach.containers, before.contents, after.contents, strict=False):
        if not identical(was, now) and not (memos and _has_gained_memos(reach, container, was, now)):
            names.append(next((name for _, (name, _) in _changed_entries(container, was, now)), container.name))
    caches = (held for held in reach.containers if held.kind is EVICTING_CACHE)  # what is in these cannot be seen
    names += [held.name for held in caches if held.thing.cache_info().currsize]
    return names + ["cache_info"] * ("cache_info" in reach.attributes)


def since(start: Checkpoint, memos: bool = False) -> list[str]:
    """As `kept`, from `start` until now."""
    return kept(start, start.then, start.now, memos)


def _has_gained_memos(reach: Reach, container: Container, was: Any, now: Any) -> bool:
    if not container.kind.keyed or len(now) < len(was):
        return False
    old, new = list(entries(was)), list(entries(now))
    return all(map(identical, old, new)) and all(
        (is_hashable(value) or class_owner(type(value)) == "exactrl")
        and not reach.memos.isdisjoint((container.origin, key))
        for key, value in new[len(old) :]
    )


def is_hashable(thing: object) -> bool:
    """Whether `thing` is an atom, or is made of atoms by tuples alone."""
    if isinstance(thing, tuple):
        return ATOMS.issuperset(map(type, thing)) or all(map(is_hashable, thing))
    return type(thing) in ATOMS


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
