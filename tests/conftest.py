import json
import os
from pathlib import Path

import pytest
from click.testing import CliRunner

from plansight.cli import plansight


@pytest.fixture(scope="session")
def corpus():
    """The folder of public benchmark data. Tests that ask for it are skipped without it."""
    if "PLANSIGHT_CORPUS" not in os.environ:
        pytest.skip("PLANSIGHT_CORPUS is not set")
    return Path(os.environ["PLANSIGHT_CORPUS"]).resolve()


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a command in a scratch folder and check its exit status. With --json, returns the parsed output."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        result = CliRunner().invoke(plansight, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in arguments and result.stdout else result

    return run
