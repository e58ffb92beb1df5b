from contextlib import contextmanager

import pytest

resource = pytest.importorskip("resource")


@contextmanager
def room_for(size):
    """Makes writes past `size` bytes in any file fail, as on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
