"""Text that a spreadsheet would run as a formula, and the apostrophe that keeps it text.

Text that starts with apostrophes and then a formula gets one too. Otherwise `=a` and `'=a` would
be written alike, and reading could not tell them apart.
"""

import re

_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@])")
_NEGATIVE_NUMBER = re.compile(r"'*-[0-9]+(\.[0-9]+)?")


def escape(text: str) -> str:
    """A cell of a CSV file, with one more apostrophe if it looks like a formula."""
    return f"'{text}" if _looks_like_formula(text) else text


def unescape(text: str) -> str:
    """The text that `escape` was given."""
    return text[1:] if text.startswith("'") and _looks_like_formula(text) else text


def _looks_like_formula(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _NEGATIVE_NUMBER.fullmatch(text)
