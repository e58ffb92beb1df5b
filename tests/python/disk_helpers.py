import sys
from contextlib import contextmanager
from unittest import mock

import pytest

resource = pytest.importorskip("resource")


@contextmanager
def room_for(size):
    """Makes writes past `size` bytes in any file fail, as on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        # A module that is first imported now would leave its cache cut short.
        with mock.patch.object(sys, "dont_write_bytecode", True):
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
