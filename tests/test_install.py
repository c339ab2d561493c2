"""What is committed, installed as users would: into a new environment, away from the checkout, without PyTorch."""

import json
import os
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest

import plansight as ps

ROOT = Path(__file__).parents[1]
USERS_SCRIPT = """import plansight as ps
ps.align(ps.compile("blocks"), [None], stay="often")
ps.allign
reveal_type(ps.compile("blocks").graph().n_states)
"""

pytestmark = pytest.mark.heavy


def call(*words, cwd, check=True):
    env = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "PLANSIGHT"))}
    done = subprocess.run(list(map(str, words)), cwd=cwd, env=env, capture_output=True, text=True)
    assert not (check and done.returncode), done.stdout + done.stderr
    return done.stdout


def install(requirement, folder):
    """Returns the new environment's Python, once the demo has run there."""
    venv.create(folder / "env", with_pip=True)
    scripts = folder / "env" / ("Scripts" if sys.platform == "win32" else "bin")
    call(scripts / "python", "-m", "pip", "install", requirement, cwd=folder)
    assert "torch" not in call(scripts / "python", "-m", "pip", "list", cwd=folder)
    assert ps.__version__ in call(scripts / "plansight", "--version", cwd=folder)
    demo = json.loads(call(scripts / "plansight", "demo", "--json", cwd=folder))
    assert demo["aligned_accuracy"] > demo["raw_accuracy"] and (folder / demo["report"]).is_file()
    words = "dataset", "blocks", "--per-state", 1, "--traces", 2, "--jobs", 2, "--out", "data", "--json"
    assert json.loads(call(scripts / "plansight", *words, cwd=folder))["train"] == 866
    return scripts / "python"


def test_the_sdist_and_the_wheel_that_pip_makes_of_it(tmp_path):
    call("git", "clone", ROOT, "clone", cwd=tmp_path)
    call(sys.executable, "-m", "build", "--sdist", "--outdir", ".", "clone", cwd=tmp_path)
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", *tmp_path.glob("*.tar.gz"), cwd=tmp_path)
    (wheel,) = tmp_path.glob("*.whl")
    written = set(call("git", "ls-files", cwd=tmp_path / "clone/src").split())
    assert "plansight/py.typed" in written and written <= set(zipfile.ZipFile(wheel).namelist())

    (home := tmp_path / "home").mkdir()
    (home / "mine.py").write_text(USERS_SCRIPT)
    said = call(
        sys.executable, "-m", "mypy", "--python-executable", install(wheel, home), "mine.py", cwd=home, check=False
    )
    assert 'Argument "stay" to "align" has incompatible type "str"' in said
    assert 'no attribute "allign"' in said and 'int"' in said and "Found 2 errors" in said


def test_pip_installs_from_git(tmp_path):
    install(f"git+{ROOT.as_uri()}@{call('git', 'rev-parse', 'HEAD', cwd=ROOT).strip()}", tmp_path)


@pytest.mark.parametrize("platform", ["linux", "macos", "windows"])
def test_cibuildwheel_reads_its_configuration(platform):
    builds = call(sys.executable, "-m", "cibuildwheel", "--print-build-identifiers", "--platform", platform, cwd=ROOT)
    assert [build.split("-")[0] for build in builds.split()] == ["cp311", "cp312", "cp313", "cp314"]
