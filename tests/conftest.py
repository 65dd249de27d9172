import secrets

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# What platformdirs asks on Linux and macOS, and on Windows. Programs that a test starts inherit it.
STATE_VARIABLES = ("XDG_STATE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA")


@pytest.fixture(scope="session", autouse=True)
def _state_of_the_session(tmp_path_factory):
    """Keeps shared fixtures away from the user's own ledger of exports."""
    folder = tmp_path_factory.mktemp("state")
    with pytest.MonkeyPatch.context() as patch:
        for name in STATE_VARIABLES:
            patch.setenv(name, str(folder))
        yield folder


@pytest.fixture(autouse=True)
def _state_of_the_test(_state_of_the_session):
    folder = _state_of_the_session / secrets.token_hex(8)
    with pytest.MonkeyPatch.context() as patch:
        for name in STATE_VARIABLES:
            patch.setenv(name, str(folder))
        yield
