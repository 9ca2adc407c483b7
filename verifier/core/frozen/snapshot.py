"""A version of all that some functions read, which can be put in place for a call, saved, and restored."""

from collections.abc import Callable, Iterator
from operator import call, is_
from typing import Any, NamedTuple

from verifier.core.frozen.mutables import UNBOUND, Contents, identical
from verifier.core.frozen.reach import Reach
from verifier.errors import Exhausted


class Saved(NamedTuple):
    """The values of a snapshot's bindings, and the contents of its containers, at one time."""

    values: tuple[Any, ...]
    contents: list[Contents]

    def is_identical(self, other: "Saved") -> bool:
        """Whether nothing differs, as far as both go."""
        return identical(self.values, other.values) and all(map(identical, self.contents, other.contents))


class Snapshot(Reach):
    """A private version of what its roots read. What they write while it is in place stays in it."""

    def __init__(self) -> None:
        super().__init__(copying=True)
        self._getters: list[Callable[[], object]] = []

    def run(self, function: Callable[..., object], args: tuple[object, ...]) -> Any:
        """`function(*args)`, with this version in place. An iterator that it gives is run to its end."""
        if len(self._getters) < len(self.bindings):
            self._getters = [binding.get for binding in self.bindings]
        live = list(map(call, self._getters))
        self._put(self.values, live)
        try:
            answer = function(*args)
            return list(answer) if isinstance(answer, Iterator) else answer
        except StopIteration as error:  # not through `calling`: the watch knows a user's function by this frame
            raise Exhausted from error
        finally:
            self.values = list(map(call, self._getters))
            self._put(live, self.values)

    def _put(self, wanted: list[object], present: list[object]) -> None:
        if not all(map(is_, wanted, present)):
            for binding, new, old in zip(self.bindings, wanted, present, strict=True):
                if new is not old:
                    binding.set(new)

    def save(self, nearest: int | None = None) -> Saved:
        """The state now: of every container, or of the `nearest` few."""
        return Saved(tuple(self.values), [container.read() for container in self.containers[:nearest]])

    def restore(self, saved: Saved) -> None:
        """Go back to `saved`."""
        self.values[: len(saved.values)] = saved.values
        for container, contents in zip(self.containers, saved.contents, strict=False):
            container.restore(contents)


class Checkpoint(Reach):
    """What `roots` lead to, left where it is, with a record of its state to go back to."""

    def __init__(self, roots: dict[str, Any]) -> None:
        super().__init__(copying=False)
        for name, root in roots.items():
            self.add(root, name)
        self._held = [*self.containers, *self.generators]
        self._contents = [container.read() for container in self._held]

    @property
    def then(self) -> Saved:
        """The state at the checkpoint."""
        return Saved(tuple(self.values), self._contents)

    @property
    def now(self) -> Saved:
        """The state of the same things at present."""
        return Saved(tuple(binding.get() for binding in self.bindings), [held.read() for held in self._held])

    def restore(self) -> None:
        """Undo every change since the checkpoint."""
        for binding, value in zip(self.bindings, self.values, strict=True):
            if binding.get() is not value:
                binding.set(value)
        for container, contents in zip(self._held, self._contents, strict=True):
            container.restore(contents)

    def is_like(self, other: "Checkpoint") -> bool:
        """Whether the two found the very same things, and no name that may yet be bound."""
        if any(value is UNBOUND for value in self.values):
            return False
        mine, theirs = self.then, other.then
        return len(mine.contents) == len(theirs.contents) and mine.is_identical(theirs)
