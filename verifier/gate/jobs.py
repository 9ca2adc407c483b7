"""The two jobs of a worker: to list the claims of a module, and to check one. Each gives plain data."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from verifier.errors import InputError
from verifier.gate.catalogue import Entry, Module
from verifier.gate.clipping import clip, clipped
from verifier.gate.loading import PRIVATE, loading
from verifier.prove.result import Finding, Result


@dataclass
class Listing:
    """The claims of a module, each with the result to report if its check is cut short; and errors in finding them."""

    claims: dict[Entry, Result] = field(default_factory=dict)
    errors: list[Result] = field(default_factory=list)


def list_claims(module: Module, root: Path) -> Listing:
    """Import `module`. Whatever goes wrong is an error in the listing."""
    try:
        with loading(root) as loader:
            claims = loader.claims(module)
        listing = Listing({loader.entry(claim): clip(Result.of(claim, Finding())) for claim in claims})
    except MemoryError:
        raise
    except BaseException as error:
        return unimportable(module, _cause(error))
    for id, count in Counter(claim.id for claim in claims).items():
        if count > 1:
            del listing.claims[Entry(module, id)]
            listing.errors.append(duplicate(id))
    return listing


def check_claim(entry: Entry, root: Path, sizes: Mapping[str, int]) -> tuple[Result, list[Entry]]:
    """The result of a claim before its citations are settled, and where the claims that it cites are."""
    from verifier.gate.check import check_alone

    try:
        with loading(root) as loader:
            claims = [claim for claim in loader.claims(entry.module) if claim.id == entry.id]
            if len(claims) != 1:
                raise InputError(f"{entry.module.path.name} made {len(claims)} claims with this id when imported again")
            result, cited = check_alone(claims[0], sizes)
        for finding in result, *result.near_misses:
            finding.reason = _steady(finding.reason)
        return result, [loader.entry(claim) for claim in cited]
    except MemoryError:
        raise
    except BaseException as error:
        return Result(id=entry.id, expected=entry.expected, statement=entry.statement, reason=_cause(error)), []


def unimportable(module: Module, cause: str) -> Listing:
    """The listing of a module that does not import."""
    return Listing(errors=[Result(id=module.prefix, reason=f"{module.path.name} does not import: {cause}")])


def duplicate(id: str) -> Result:
    """What stands in for all the claims that share an id."""
    return Result(id=id, reason="more than one claim has this id; give each a name of its own")


def _cause(error: BaseException) -> str:
    from verifier.gate.check import explain

    if isinstance(error, SyntaxError) and error.filename:
        return clipped(f"{type(error).__name__}: {error.msg} ({Path(error.filename).name}, line {error.lineno})")
    return _steady(explain(error))


def _steady(message: str) -> str:
    """`message` without the private package's name, or addresses, which differ from run to run."""
    return re.sub(rf"\b{PRIVATE}\.| at 0x[0-9a-f]+", "", message)
