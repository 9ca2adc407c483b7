"""Writing a file so that a reader finds the old content or the new, never a part."""

import os
import secrets
from pathlib import Path


def replace(path: Path, content: str | bytes) -> None:
    """Write `content` beside `path`, then move it into place. Text is written as UTF-8."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)
