"""The manual is true: its sessions run as shown, its commands, names and links exist, and its reference is current."""

import doctest
import os
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

import plansight as ps
from plansight.cli.group import plansight

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)
TRAINING = "$ plansight train"
COMMANDS = {name: plansight.get_command(click.Context(plansight), name) for name in plansight.list_commands(None)}


def text_of(page):
    return page.read_text("utf-8")


def pages(*words):
    chosen = [page for page in PAGES if any(word in text_of(page) for word in words)]
    return pytest.mark.parametrize("page", chosen, ids=lambda page: page.relative_to(ROOT).as_posix())


def run_line(line):
    """The output of a pipeline. Plansight runs in this process, which spares its imports, and all else in a shell."""
    line, _, status = line.partition("# exits with")
    output = ""
    for part in line.split(" | "):
        program, *arguments = shlex.split(part, comments=True)
        if program == "cd":
            os.chdir(*arguments)
        elif program == "plansight":
            result = CliRunner().invoke(plansight, arguments, input=output, catch_exceptions=False)
            assert result.exit_code == int(status or 0), f"{line}\n{result.output}"
            output = result.output
        else:
            output = subprocess.run(
                part, shell=True, input=output, text=True, check=True, stdout=subprocess.PIPE
            ).stdout
    return output


def follow(page, text):
    """Run the `console` blocks and the `>>>` blocks in order, beside examples/. `...` stands for any text."""
    Path("examples").symlink_to(ROOT / "examples")
    names, checker = {}, doctest.OutputChecker()
    runner = doctest.DocTestRunner(checker, verbose=False, optionflags=doctest.ELLIPSIS)
    for block in FENCE.finditer(text):
        if block[1] == "console":
            for line, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block[2], re.M):
                printed = run_line(line)
                assert checker.check_output(shown, printed, doctest.ELLIPSIS), f"$ {line}\n{printed}"
        elif ">>>" in block[2]:
            test = doctest.DocTestParser().get_doctest(
                block[2], names, page.name, page, text.count("\n", 0, block.start(2))
            )
            assert not runner.run(test, clear_globs=False).failed
            names = test.globs


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pages(">>>", "```console")
def test_sessions(page, scratch):
    follow(page, text_of(page).partition(TRAINING)[0])


@pytest.mark.heavy
@pages(TRAINING)
def test_sessions_that_train(page, scratch):
    follow(page, text_of(page))


@pages("```sh")
def test_commands_that_are_not_run_have_real_options(page):
    blocks = "".join(body for language, body in FENCE.findall(text_of(page)) if language == "sh")
    for name, rest in re.findall(r"(?:^|\| |bin/)plansight (\w+)(.*)", blocks, re.M):
        COMMANDS[name].make_context(name, shlex.split(rest, comments=True)).close()


@pages("`")
def test_options_and_names_in_the_text_exist(page):
    options = {
        word for command in COMMANDS.values() for each in command.params for word in each.opts + each.secondary_opts
    }
    quoted = re.findall(r"`([^`]+)`", FENCE.sub("", text_of(page)))
    ours = " ".join(span for span in quoted if span.startswith(("-", "plansight", *COMMANDS)))
    assert set(re.findall(r"--[a-z][\w-]*", ours)) <= options | {"--help", "--version"}
    assert set(re.findall(r"\bps\.(\w+)", text_of(page))) <= {*ps.__all__, "__version__"}


def anchors(page):
    titles = re.findall(r"^#+ (.*)", FENCE.sub("", text_of(page)), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    """The file and the anchor of each that stays in the repository."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", FENCE.sub("", text_of(page)))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


@pages("](")
def test_links(page):
    for target, anchor in links(page):
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{target}#{anchor}"


def test_the_readme_leads_to_every_page():
    assert set(PAGES[1:]) <= {target for target, _ in links(PAGES[0])}


def test_the_reference_is_current():
    for name, text in runpy.run_path(str(DOCS / "reference.py"))["pages"]().items():
        assert text_of(DOCS / name) == text, "run python docs/reference.py"


@pytest.mark.parametrize(
    "where", [{"model": "blocks"}, {"model": "household"}, {"model": None, "scene": {"places": {"a": [0, 1]}}}]
)
def test_the_options_of_each_kind_of_model_are_described(where):
    with pytest.raises(ps.InputError, match="it has") as refusal:
        ps.recognize(observations=[], unheard_of=1, **where)
    assert set(re.findall(r"\w+", str(refusal.value).split("it has")[1])) <= set(
        re.findall(r"\w+", ps.recognize.__doc__)
    )


def test_each_key_of_a_result_is_described_where_the_reference_says():
    scene = {"places": {"desk": [0, 1]}}
    results = {
        "Verdict": [ps.validate("household", [])],
        "Parse": [ps.parse("S -> 'a'", [{"a": 1}])],
        "Estimate": [ps.Tracker("blocks").update(None), ps.Tracker(scene=scene).update([0, 0])],
        "Recognition": [
            *(ps.recognize("blocks", [], goals=["on a b"], agent=agent) for agent in ("switching", "subgoals")),
            ps.recognize("household", []),
            ps.recognize(None, [[0, 0]], scene=scene),
        ],
    }
    where = runpy.run_path(str(DOCS / "reference.py"))["KEYS"]
    for name, found in results.items():
        text = "".join(text_of(DOCS / page) for page in re.findall(r"\((\S+\.md)", where[name]))
        assert not [key for result in found for key in result.to_dict() if f"`{key}`" not in text], name


def test_the_example_files_of_the_formats_page_are_read(tmp_path):
    durations, errors = tmp_path / "durations.json", tmp_path / "errors.json"
    for path, (_, text) in zip([durations, errors], FENCE.findall(text_of(DOCS / "formats.md")), strict=True):
        path.write_text(text)
    frames = [{"pour": 0.5, "stir": 0.5}] * 90
    assert ps.parse("S -> 'stir' | 'pour'", frames, durations=durations).sentence == ["pour"]
    assert "(ontable a)" in ps.align("blocks", [{"holding(a)": 1, "ontable(a)": 1}], errors=errors).states[0]


@pytest.mark.parametrize("script", ["grid_dataset.py", "hanoi_plans.py"])
def test_generation_scripts(script, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", [script, str(tmp_path)])
    runpy.run_path(str(ROOT / "examples" / script))
    assert (tmp_path / "gifs/trace-0000.gif").exists()
