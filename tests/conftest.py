import json
import os
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from plansight.cli.group import plansight
from plansight.support import progress


@pytest.fixture(autouse=True)
def no_progress(monkeypatch):
    """On a slow machine a bar would otherwise turn up in the output that a test compares."""
    monkeypatch.setattr(progress, "PATIENCE", float("inf"))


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


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    if "asan" in os.environ.get("LD_PRELOAD", ""):
        pytest.skip("Chromium does not start under AddressSanitizer")
    names = ("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        path = next(filter(None, map(shutil.which, names)), playwright.chromium.executable_path)
        if not Path(path).exists():
            pytest.skip("Chromium is not installed")
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def show(browser):
    """Open a file in headless Chromium. The test fails if the page logs an error or asks for anything else."""
    page, faults = browser.new_page(offline=True), []
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))

    def show(path):
        page.goto(Path(path).resolve().as_uri())
        return page

    yield show
    page.close()
    assert not faults
