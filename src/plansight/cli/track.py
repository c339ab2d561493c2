"""plansight track"""

from typing import Any

import click

from plansight.cli import options, output
from plansight.errors import counted


@click.command("track")
@click.argument("folder")
@click.option("--camera", required=True, metavar="FILE", help="The intrinsics, in JSON or YAML.")
@click.option("--out", required=True, metavar="DIR", help="The folder for the tracks, the map and the scene.")
@click.option("--boxes", metavar="FILE", help="A detector's boxes, to be lifted to positions.")
@click.option("--fps", type=float, help="Frames a second.  [default: the camera's, or 30]")
@click.option("--overwrite", is_flag=True, help="Replace the tracks, the map and the scene in that folder.")
@options.as_json
def command(as_json: bool, **given: Any) -> None:
    """Find the floor, a map and people's tracks in depth frames.

    FOLDER holds a fixed camera's 16-bit PNG frames, by themselves or under depth/.
    """
    from plansight.api.scenes.tracking import track

    found: Any = track(**given)
    if as_json:
        return output.say_json(found.to_dict())
    output.say(f"{counted(found.frames, 'frame')}, from a camera {found.floor.camera_height:.2f} m above the floor")
    for file, person in zip(found.tracks, found.people, strict=True):
        walk = f"{person.metres:.1f} m in frames {person.start}-{person.end - 1}"
        output.say(f"{file}: a person {person.height:.2f} m tall walks {walk}")
    output.say_lines(["nobody walks in these frames"] * (not found.tracks))
    for each in found.objects:
        where = "is at ({:.2f}, {:.2f})".format(*each.position) if each.position else "has no depth in its box"
        output.say(f"{each.name} {where}")
    output.say_lines([f"{found.map}: the map", f"{found.scene}: a scene; add places to it, and give it to recognize"])
