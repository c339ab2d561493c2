"""Write commands.md and api.md again, from the help texts and the docstrings: python docs/reference.py"""

import inspect
import re
import textwrap
from pathlib import Path

import click

import plansight as ps
from plansight.cli.group import plansight

HERE = Path(__file__).parent
NOTE = "<!-- Written by `python docs/reference.py`. Edit the {} instead. -->"

TOPICS = {
    "compile": "[PDDL](pddl.md#compiling), [HDDL](hddl.md#compiling)",
    "validate": "[PDDL](pddl.md#validating-plans), [HDDL](hddl.md#validating-plans)",
    "align": "[alignment](alignment.md), [scale](scale.md)",
    "recognize": "[goals](goal-recognition.md), [plans](plan-recognition.md), [motion](motion.md), [mind](mind.md)",
    "parse": "[parsing](parsing.md)",
    "learn": "[learning from true labels](parsing.md#learning-from-true-labels)",
    "track": "[tracking](motion.md#tracking)",
    "dataset": "[datasets](datasets.md), [the office](motion.md#the-office)",
    "shard": "[shards](ecosystem.md#hugging-face-webdataset-and-pytorch)",
    "train": "[training](vision.md#training)",
    "completion": "[shell completion](install.md#shell-completion)",
}
COMMANDS = """# Commands

{note}

`plansight COMMAND --help` prints a command's options, and `plansight --version` the version. `MODEL` is
`DOMAIN PROBLEM` in PDDL or HDDL, a `.pcfg` grammar, a compiled file, or a built-in name: {built_in}.

| Command | Does |
| --- | --- |
{contents}

Results go to standard output. Warnings, errors and progress go to standard error, and `TQDM_DISABLE=1` turns
progress off. `--json` prints what the [Python result's](api.md) `to_dict()` gives.

| Exit status | Meaning |
| --- | --- |
| 0 | Done |
| 1 | The plan is invalid, or nothing explains the observations |
| 2 | Bad input |
| 3 | A [limit](limits.md) was met, or memory ran out |
| 130 | Ctrl-C; other signals also give 128 plus their number |
"""

SECTIONS = {
    "Models": "compile load validate Model HierarchicalModel Graph Verdict",
    "States and actions": "align fit_errors Trace",
    "Intents": "recognize sample fit plan Recognition",
    "Activities": "parse induce estimate learn_durations score Parse",
    "Live use and batches": "Tracker Estimate batch Batch",
    "Motion": "track dtw Layout SpatialTree Map Planner",
    "Pictures": "render dataset register_renderer Scene Pictures shard train Recogniser sequence_loss",
    "Other tools": "to_up to_up_plan register_up write_csv",
    "Limits and errors": "set_limits PlansightError InputError LimitError UnexplainedError PlansightWarning",
}
# A class has more members than these, which are for Plansight's own use.
MEMBERS = {
    "Model": "initial_state mutex_groups graph save",
    "HierarchicalModel": "n_tasks n_methods weights weighted graph to_networkx export",
    "Graph": "atoms index successors actions sources is_goal goal_states optimal_cost to_scipy to_networkx export",
    "Trace": "states plan write_plan best posteriors scores raw_indices raw_state corrected model",
    "Recognition": "posteriors",
    "Parse": "frame_labels table",
    "Tracker": "update reset",
    "Estimate": "intent next_action anomalies",
    "Layout": "tree",
    "SpatialTree": "from_boxes on inside at holds reachable after moved sample root",
    "Map": "to_cells to_metres save",
    "Planner": "path",
    "Scene": "facts objects place fill visible pen once cast fit",
    "Pictures": "set_epoch",
}
# Where a result's keys are described. A recognition's depend on the kind of model.
KEYS = {
    "Verdict": "[PDDL](pddl.md#validating-plans), [HDDL](hddl.md#validating-plans)",
    "Trace": "[alignment](alignment.md#the-result)",
    "Recognition": "[goals](goal-recognition.md#the-result), [plans](plan-recognition.md#the-result), "
    "[motion](motion.md#destinations), [mind](mind.md#the-result)",
    "Parse": "[parsing](parsing.md#the-result)",
    "Estimate": "[live use](live.md#the-estimate)",
    "track": "[tracking](motion.md#tracking)",
}
MADE_BY_USERS = {"Tracker", "Layout", "Map", "Planner", "Pictures", "Recogniser"}
API = """# Python API

{note}

These are all the names of `import plansight as ps`. A `model` is a compiled one, or anything that `compile` takes, with
two files as a pair. Results cannot be changed, their costly parts are computed when first read, and `to_dict()` gives
the command's JSON. An entry in a result, such as a segment, is read as `segment.start` or as `segment["start"]`.

| Job | Names |
| --- | --- |
{contents}

The examples leave out `ps.`, as after this:

```python
>>> from plansight import *
```
"""


def table(heads, rows):
    cells = [heads, ["---"] * len(heads), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in cells)


def option_row(option, context):
    """Its flags, its meaning and its default."""
    flags, text = option.get_help_record(context)
    default = re.search(r"\s*\[(?:default: (.*)|(required))\]$", text)
    meaning = re.sub(r"(--[a-z-]+)", r"`\1`", text[: default.start()] if default else text)
    return f"`{flags}`", meaning, (default[1] or default[2]) if default else ""


def commands():
    context, heads = click.Context(plansight), ["Option", "Meaning", "Default"]
    each = {name: plansight.get_command(context, name) for name in plansight.list_commands(context)}
    rows = {
        name: [option_row(option, context) for option in command.params if isinstance(option, click.Option)]
        for name, command in each.items()
    }
    users = {row: [name for name in rows if row in rows[name]] for listed in rows.values() for row in listed}
    shared = [row for row in users if len(users[row]) > 2]
    built_in = re.search(r"built-in name: (.*?)\.", " ".join(plansight.help.split()))[1].split(", ")
    summaries = {name: inspect.cleandoc(command.help).split("\n\n") for name, command in each.items()}
    parts = [
        COMMANDS.format(
            note=NOTE.format("help texts"),
            built_in=", ".join(f"`{name}`" for name in built_in),
            contents="\n".join(f"| [`{name}`](#{name}) | {text[0]} |" for name, text in summaries.items()),
        ).rstrip(),
        "## Shared options",
        "See also [evidence](evidence.md) and [batches](batches.md).",
        table(heads, shared),
    ]
    for name, command in each.items():
        parts += [f"## {name}", f"```text\nplansight {name} {' '.join(command.collect_usage_pieces(context))}\n```"]
        parts += [text for text in summaries[name][1:] if "\b" not in text]
        if own := [row for row in rows[name] if row not in shared]:
            parts.append(table(heads, own))
        common = ", ".join(f"`{row[0].strip('`').split()[0]}`" for row in rows[name] if row in shared)
        parts.append(f"[Shared](#shared-options): {common}." + (f" More: {TOPICS[name]}." if name in TOPICS else ""))
    return "\n\n".join(parts) + "\n"


def call(name, function):
    """The signature without its types, which an editor shows."""
    kept = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    return name + str(inspect.Signature([each.replace(annotation=each.empty) for each in kept]))


def described(thing):
    """A docstring's examples become code, and its lines of names before a gap become a list."""
    parts = []
    for paragraph in inspect.getdoc(thing).split("\n\n"):
        if paragraph.startswith(">>>"):
            parts.append(f"```python\n{paragraph}\n```")
            continue
        lines = re.sub(r"\n +", " ", paragraph)
        lines = re.sub(
            r"(?m)^(\w+(?:, \w+)*)  +", lambda names: "- " + re.sub(r"(\w+)", r"`\1`", names[1]) + ": ", lines
        )
        parts.append(re.sub(r"(?m)^(- .*\n)(?!- )", r"\1\n", re.sub(r"(?m)^((?!- ).+\n)(?=- )", r"\1\n", lines)))
    return parts


def members(owner, names):
    rows = []
    for name in names.split():
        member = getattr(owner, name)
        text = " ".join(inspect.getdoc(member).split("\n\n>>>")[0].split())
        text = re.sub(r"docs/([\w-]+\.md)", r"[\1](\1)", text)
        rows.append([f"`{call(name, member) if callable(member) else name}`", text])
    return table(["Member", "Meaning"], rows)


def entry(name):
    thing = getattr(ps, name)
    parts = [f"### {name}" if callable(thing) and not inspect.isclass(thing) else f"### class {name}"]
    if not inspect.isclass(thing) or name in MADE_BY_USERS:
        parts.append(f"```python\n{textwrap.fill(call(f'ps.{name}', thing), 110, subsequent_indent='    ')}\n```")
    parts += described(thing)
    if inspect.isclass(thing) and (bases := [b.__name__ for b in thing.__bases__ if b.__name__ in ps.__all__]):
        parts.append(f"It is a [`{bases[0]}`](#class-{bases[0].lower()}).")
    if name in KEYS:
        keys = ", ".join(f"`{key}`" for key in getattr(thing, "KEYS", ()))
        parts.append(
            f"For the result's keys, which are its attributes too, see {KEYS[name]}.{f' They are {keys}.' * bool(keys)}"
        )
    if name in MEMBERS:
        parts.append(members(thing, MEMBERS[name]))
    if name == "HierarchicalModel":
        grammar, graph = type(ps.compile("S -> 'a'")), type(ps.compile("household").graph())
        parts += [
            "One that is made of a grammar also has:",
            members(grammar, "terminals nonterminals to_text write_grammar"),
        ]
        parts += ["Its graph also has:", members(graph, "network probabilities")]
    return parts


def api():
    assert sorted(" ".join(SECTIONS.values()).split()) == sorted(ps.__all__), "give each public name a section"

    def link(name):
        return f"[`{name}`](#{'class-' * inspect.isclass(getattr(ps, name))}{name.lower()})"

    contents = "\n".join(f"| {title} | {', '.join(map(link, names.split()))} |" for title, names in SECTIONS.items())
    parts = [API.format(note=NOTE.format("docstrings"), contents=contents).rstrip()]
    for title, names in SECTIONS.items():
        parts += [f"## {title}", *(part for name in names.split() for part in entry(name))]
    return "\n\n".join(parts) + "\n"


def pages():
    return {"commands.md": commands(), "api.md": api()}


if __name__ == "__main__":
    for name, text in pages().items():
        (HERE / name).write_text(text, "utf-8")
