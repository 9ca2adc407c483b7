"""Users' text, made safe to show."""


def printable(text: str) -> str:
    """`text` on one line, with each control character spelt out so that it cannot steer a terminal or break XML."""
    return "".join(c if c.isprintable() else " " if c == "\n" else c.encode("unicode_escape").decode() for c in text)
