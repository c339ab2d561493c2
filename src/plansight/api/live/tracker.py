"""Live use: one frame in, one estimate out."""

import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from plansight.api.alignment.verbs import with_errors
from plansight.api.live.following import Follow, Following, following_for
from plansight.api.live.streams import StreamReader
from plansight.api.models import ModelLike, compile
from plansight.api.observations.tables import list_labels
from plansight.api.unified import respelt
from plansight.errors import InputError, LimitError, UnexplainedError
from plansight.files import PathLike
from plansight.runtime.evidence.meaning import Reading
from plansight.runtime.live.estimate import Estimate, Place
from plansight.support.checks import require_count

if TYPE_CHECKING:
    from plansight.runtime.vision.perception import Vision

MAX_LAG = 10_000
FIRST = r"^((frame|entry|row) 0(?=[,: ]))?"  # How a reader, given one frame, may name it in an error.
REPLAYED = 256  # Of the empty frames before the first that shows what kind of stream this is.


class Tracker:
    """Follows a stream of frames, in constant memory.

    goals    For a PDDL model, the candidates: each a formula or a list of atoms, or a file with one a line.
    vision   An ONNX file or a function. Frames are then pictures.
    lag      The state is given for the frame so many before the newest, in the light of those that followed it.
    recover  Whether to pick up the trace again after what the domain forbids. Without, this is the plain filter.
    errors   Each predicate's error rates, from `fit_errors` or a JSON file.
    scene    Frames are then positions or actions in it, and the model may be None.

    The other options are those of `align` and `recognize`. `stay`, `skip` and `weight` adapt unless `stay` is given.

    >>> tracker = Tracker("blocks", goals=["(on a b)", "(on b a)"], start="init")
    >>> estimate = [tracker.update(frame) for frame in (None, {"holding(a)": 0.99})][-1]
    >>> "(holding a)" in estimate.state, estimate.intent, estimate.next_action
    (True, ['(on a b)'], '(stack a b)')
    >>> tracker = Tracker(None, scene={"places": {"door": [0, 4], "desk": [3, 3]}})
    >>> [tracker.update([0, y]).intent for y in (0, 0.5, 1)][-1]
    ['door']
    """

    def __init__(
        self,
        model: ModelLike | None = None,
        goals: Any = None,
        vision: "Vision | None" = None,
        lag: int = 0,
        *,
        recover: bool = True,
        labels: PathLike | Iterable[Any] | None = None,
        kind: str | None = None,
        logits: bool = False,
        clip: float | None = None,
        errors: PathLike | Mapping[str, Any] | None = None,
        **options: Any,
    ) -> None:
        in_scene = options.get("scene") is not None
        if not in_scene and (model is None or kind == "track"):
            raise InputError("give a model, or for a track a scene, with --scene (scene= in Python)")
        if in_scene and vision is not None:
            raise InputError("in a scene the frames are positions or actions; `track` makes positions of depth frames")
        if errors is not None and (in_scene or kind not in (None, "atoms")):
            raise InputError("error rates are about atoms, and these observations are not")
        if errors == "fit":
            raise InputError(
                "error rates cannot be fitted live; fit them to a recording with fit_errors, and give those"
            )
        if require_count("lag", lag, 0) > MAX_LAG:
            raise LimitError(f"a lag of {lag:,} frames is past the limit of {MAX_LAG:,}; align smooths whole sequences")
        self.model, self.lag = None if model is None else compile(model), int(lag)
        goals, labels = respelt(self.model, goals, "goals"), respelt(self.model, labels)
        options = {name: respelt(self.model, value, name) for name, value in options.items()}
        if self.model and not in_scene and self.model.origin.language != "pddl":
            kind = kind or ("actions" if errors is None else "atoms")
        if vision is not None:
            from plansight.runtime.vision.perception import open_vision

            vision = open_vision(vision)
        self._reading, self._vision = Reading(list_labels(labels), None if in_scene else kind, logits, clip), vision
        given = {name: value for name, value in {"goals": goals, **options}.items() if value is not None}
        if self.model is None or in_scene:
            from plansight.api.live.scene_streams import SceneFollowing

            self._following: Following | SceneFollowing = SceneFollowing(self.model, self._reading, kind, given)
        else:
            self._reading = with_errors(self._reading, errors, self.model, [])
            self._following = following_for(self.model, self.lag, bool(recover), clip == 0, given)
        self.reset()

    def __repr__(self) -> str:
        name = self.model.origin.problem_name if self.model else "a scene"
        return f"<Tracker on {name} after {self.n_frames:,} frames>"

    def reset(self) -> None:
        """Forget all frames, and the rates that were fitted to them."""
        following = self._following
        self._reader: Any = following
        if isinstance(following, Following):
            self._reader = StreamReader(self.model or following.model, self._reading, self._vision)
        self._kind: str | None = None
        self._follow: Follow = self._following.begin(self._following.guess(self._reading.kind))
        self._log_likelihood: float | None = 0.0
        self._places, self.n_frames = list[Place](), 0

    def update(self, frame: Any) -> Estimate:
        """Take the next frame. If it is refused, the tracker is as it was.

        It is a row of probabilities per state, atom or action; a dict of them by name; a list of the true atoms; an
        action; a picture; or None for no evidence. In a scene it is [x, y], a dict of t, x and y, an action or None.
        """
        follow, total = self._follow, self._log_likelihood
        try:
            seen = self._reader.read(frame)
            if seen is not None and self._kind is None:
                follow, total = self._settled(seen.kind)
            elif seen is not None and (seen.kind == "actions") != (self._kind == "actions"):
                began = f"this stream began with {self._kind}, and cannot go on with {seen.kind}"
                raise InputError(f"{began}; keep a tracker for each")
            step = follow(seen)
        except InputError as error:
            if error.file is None:
                error.args = (f"frame {self.n_frames}" + re.sub(FIRST, _joint, error.message),)
            raise
        except UnexplainedError as error:
            if isinstance(self._reader, StreamReader):
                self._reader.take_back()
            error.args, error.frame = (re.sub(r"frame \d+", f"frame {self.n_frames}", str(error)),), self.n_frames
            raise
        self._follow, self._kind = follow, self._kind or (seen and seen.kind)
        self._log_likelihood = None if total is None or step.surprise is None else total - step.surprise
        self.n_frames += 1
        if (missing := min(self.lag + 1, self.n_frames) - len(step.places)) > 0:  # They are from before a break.
            earlier = self._places[: len(self._places) - len(step.places) + 1][-missing:]
            step = step._replace(places=[*earlier, *step.places], probabilities=None)
        self._places = list(step.places)
        return Estimate(self.model, self.n_frames, self._log_likelihood, step)

    def _settled(self, kind: str) -> tuple[Follow, float | None]:
        """What follows a stream of this kind, and the log-likelihood of the empty frames so far."""
        self._following.check(kind)
        if kind == self._following.guess(self._reading.kind):
            return self._follow, self._log_likelihood
        follow = self._following.begin(kind)
        surprises = [follow(None).surprise for _ in range(min(self.n_frames, max(REPLAYED, self.lag)))]
        return follow, -sum(surprise or 0.0 for surprise in surprises)


def _joint(place: re.Match[str]) -> str:
    """A reader names the frame as the first of its own, if at all."""
    return "" if place[0] else ": "
