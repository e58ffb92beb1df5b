"""One error for a damaged file, whichever library decodes it."""

from collections.abc import Iterator
from contextlib import contextmanager
from errno import EINVAL


@contextmanager
def as_damage(verdict: str) -> Iterator[None]:
    """On bad bytes, decoders also fail their own assertions, look-ups and seeks."""
    try:
        yield
    except Exception as error:
        # A full disk, a missing file or a lack of memory says nothing of the bytes.
        if isinstance(error, MemoryError) or getattr(error, "errno", None) not in (None, EINVAL):
            raise
        raise ValueError(f"{verdict}: {error}") from error
