"""Tracking people in depth frames."""

from contextlib import nullcontext
from typing import Any

from plansight.files import PathLike, as_path, blaming, draft_folder, protect
from plansight.files.documents import number
from plansight.runtime.depth import tracking
from plansight.runtime.depth.camera import read_camera
from plansight.runtime.depth.recording import Recording
from plansight.runtime.scene.boxes import read_boxes


def track(
    folder: Any,
    camera: Any,
    out: PathLike | None = None,
    *,
    boxes: Any = None,
    fps: float | None = None,
    overwrite: bool = False,
) -> tracking.Tracking:
    """The floor, a collision map and people's tracks in metres, from a fixed camera.

    folder     Of 16-bit PNG depth frames, or with them under depth/ and colour under color/; or an array of frames.
    camera     A JSON or YAML file, or a dict, with the intrinsics.
    out        A folder for a CSV file for each track, the map in ROS form, and a scene.
    boxes      A detector's boxes, which are lifted to positions.
    fps        By default the camera's, the times in the files' names, or 30.
    overwrite  Whether the files of an earlier run may be replaced.
    """
    recording = Recording(folder, read_camera(camera), None if fps is None else number(fps, "fps", 1e-3))
    listed = [] if boxes is None else read_boxes(boxes)
    old = [] if out is None else [path for pattern in tracking.FILES for path in as_path(out).glob(pattern)]
    protect([camera, boxes], *old)
    with nullcontext() if out is None else draft_folder(out, [path.name for path in old], overwrite) as draft:
        with blaming(folder):
            found = tracking.Tracking(recording, listed)
        if draft is not None and out is not None:
            found.write(draft, as_path(out))
    return found
