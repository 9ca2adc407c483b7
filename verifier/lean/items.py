"""The type `Item K` of one statement: numbers, and the tuples and histories that it makes."""

from collections.abc import Sequence

from verifier.lean.sorts import ITEM, Sorts, argument
from verifier.lean.text import BUILT_IN, Names


class Items:
    """Collects what a statement uses while it is printed."""

    def __init__(self, sorts: Sorts) -> None:
        self._sorts, self._names = sorts, Names([*BUILT_IN, "number", "value", "length", "steps"])
        self._constructors: dict[tuple[str, int], str] = {}
        self._histories: dict[tuple[str | None, ...], str] = {}
        self.needed = self.has_length = self.has_steps = False

    def constructor(self, tag: str, arity: int) -> tuple[str, str]:
        """The text of the constructor of tuples with this tag, and the name that `Sorts` knows it by."""
        self.needed = True
        name = self._constructors[tag, arity] = self._names((tag, arity), "step" if tag == "then" else tag)
        key = f"make\0{tag}\0{arity}"
        if tag == "then":
            self._sorts.flow([ITEM], argument(key, 0))
        return f"Item.{name}", key

    def history(self, parts: Sequence[list[str] | None]) -> str:
        """The predicate on histories whose steps have parts from these places; None stands for anything."""
        self.constructor("empty", 0)
        step = self.constructor("then", len(parts) + 1)[1]
        for i, places in enumerate(parts, 1):
            self._sorts.flow(places or (), argument(step, i))
        types = tuple(None if places is None else self._sorts.type(*places) for places in parts)
        return self._histories.setdefault(types, "History" + "'" * len(self._histories))

    def declarations(self) -> list[str]:
        """The type and the functions on it, if the statement needs them."""
        if not self.needed and not self.has_length:
            return []
        lines = ["inductive Item (K : Type) where", "  | number : K → Item K"]
        for (tag, arity), name in self._constructors.items():
            lines.append(f"  | {name} : {' → '.join([*self._types(tag, arity), 'Item K'])}")
        made = [
            "/-- A number, a tuple or a history. -/\n" + "\n".join(lines),
            "instance : Inhabited (Item K) := ⟨.number 0⟩",
            "def Item.value : Item K → K\n  | .number x => x\n  | _ => 0",
        ]
        if self.has_length:
            steps = [(name, arity) for (tag, arity), name in self._constructors.items() if tag == "then"]
            arms = "".join(f"\n  | .{name} h{' _' * (arity - 1)} => h.length + 1" for name, arity in steps)
            made.append(f"def Item.length : Item K → K{arms}\n  | _ => 0")
        if self.has_steps:
            step, types = self._constructors["then", 4], " × ".join(self._types("then", 4)[1:])
            arms = f"\n  | .{step} h a o r => h.steps ++ [(a, o, r)]\n  | _ => []"
            made.append(f"def Item.steps : Item K → List ({types}){arms}")
        return made + [self._predicate(name, types) for types, name in self._histories.items()]

    def lemmas(self) -> list[str]:
        """What proofs need to know of them."""
        lemma = (
            "theorem Item.length_natural (h : Item K) : Natural h.length := by\n"
            "  induction h <;> first | exact .numeral 0 | exact .add ‹_› (.numeral 1)"
        )
        return [lemma] * self.has_length

    def _types(self, tag: str, arity: int) -> list[str]:
        step = self.constructor(tag, arity)[1]
        return [self._sorts.type(argument(step, i)) for i in range(arity)]

    def _predicate(self, name: str, types: tuple[str | None, ...]) -> str:
        parts = list(enumerate(zip(types, self._types("then", len(types) + 1)[1:], strict=True)))
        sets = [f"(X{i} : List ({own}))" for i, (own, _) in parts if own]
        whole = " ".join([name, *(f"X{i}" for i, (own, _) in parts if own)])
        given = "".join(f" (x{i} : {own or wanted})" + f" (_ : x{i} ∈ X{i})" * bool(own) for i, (own, wanted) in parts)
        step = " ".join(f"x{i}" if own in (None, wanted) else f"(.number x{i})" for i, (own, wanted) in parts)
        longer = self._constructors["then", len(types) + 1]
        return (
            f"/-- The histories whose steps have their parts in these sets. -/\n"
            f"inductive {' '.join([name, *sets])} : Item K → Prop where\n"
            f"  | empty : {whole} .{self._constructors['empty', 0]}\n"
            f"  | step (h : Item K) (_ : {whole} h){given} :\n      {whole} (.{longer} h {step})"
        )
