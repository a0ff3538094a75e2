import contextlib
import os

import pytest

from agents import DATA, Fleet


@pytest.fixture
def fleet(tmp_path):
    with Fleet(tmp_path) as made:
        yield made


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("the public data sets are absent; point HEARSAY_DATA at them (see docs/testing.md)")
    return DATA


@pytest.fixture
def stack():
    with contextlib.ExitStack() as made:
        yield made
