"""Pictures that are drawn when they are asked for, as PyTorch's `DataLoader` asks. PyTorch itself is not needed."""

import operator
from collections.abc import Callable
from dataclasses import fields, replace
from functools import cached_property
from random import Random
from typing import Any

import numpy as np

from plansight.api.models import ModelLike, compile
from plansight.api.pictures.verbs import style_of
from plansight.compiler import bits
from plansight.domains.dataset import PER_STATE, SAMPLED_PICTURES, is_listed
from plansight.domains.pictures.painter import REGISTERED, Painter
from plansight.domains.pictures.sprites import SPLITS
from plansight.errors import InputError
from plansight.runtime.behaviour.walks import Filming, film, film_unlisted, scattered
from plansight.support.arrays import Words
from plansight.support.checks import require_choice, require_count

TRACES = 100  # By default, as in `dataset`.


class Pictures:
    """`n` labelled pictures, or with `length`, `n` traces of so many frames. The options are those of `dataset`.

    An item depends only on `seed`, `split`, the epoch and its number, whichever worker draws it. It has `image`, of
    shape (3, side, side) and from 0 to 1, unless a `transform` of the Pillow image makes it; `state`, which is −1
    without a graph; and `atoms`, a 0 or 1 for each of `model.atoms`. A trace's have the frames as their first axis.

    >>> item = Pictures("blocks", length=4)[0]
    >>> item["image"].shape, item["atoms"].shape
    ((4, 3, 48, 48), (4, 36))
    """

    def __init__(
        self,
        model: ModelLike,
        n: int | None = None,
        *,
        split: str = "train",
        seed: int = 0,
        length: int | None = None,
        transform: Callable[[Any], Any] | None = None,
        **options: Any,
    ) -> None:
        require_choice("split", split, SPLITS)
        filming = {field.name: options.pop(field.name) for field in fields(Filming) if field.name in options}
        if filming and length is None:
            raise InputError(f"{min(filming)} is about traces; give their length")
        self.model = model = compile(model)
        self.split, self.seed, self.epoch, self.transform = split, require_count("seed", seed, least=0), 0, transform
        self._filming = None if length is None else Filming(length, **filming)
        style = style_of(options, Pictures.__init__, "Pictures")
        # Workers that are spawned know nothing of the renderers that were registered here.
        self._style = replace(style, renderer=REGISTERED.get(model.origin.domain_name)) if not style.renderer else style
        self._graph = model.graph() if is_listed(model) else None
        default = TRACES if length else SAMPLED_PICTURES if self._graph is None else PER_STATE * self._graph.n_states
        self._n = default if n is None else require_count("n", n)
        self.pixels = self._painter.stage.pixels

    def __repr__(self) -> str:
        what = f"traces of {self._filming.length:,} frames" if self._filming else "states"
        return f"<Pictures of {self.model.origin.problem_name}: {self._n:,} {what}, {self.split}, epoch {self.epoch}>"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_painter"}

    def __len__(self) -> int:
        return self._n

    def __getitem__(self, index: int) -> dict[str, Any]:
        index = range(self._n)[operator.index(index)]
        rng = np.random.default_rng([self.seed, SPLITS.index(self.split), self.epoch, index])
        random, frames = Random(int(rng.integers(2**63))), self._states(index, rng)
        painted = (self._painter.paint(self.model.true_atoms(state), random).image for _, state in frames)
        images = list(map(self.transform or _channels_first, painted))
        atoms = bits.unpack(np.array([state for _, state in frames]), self.model.n_atoms).astype(np.float32)
        if self._filming is None:
            return {"image": images[0], "state": frames[0][0], "atoms": atoms[0]}
        return {"image": np.stack(images), "state": np.array([number for number, _ in frames]), "atoms": atoms}

    def set_epoch(self, epoch: int) -> None:
        """Draw other pictures from now on. Workers that persist keep the epoch that they started with."""
        self.epoch = require_count("epoch", epoch, least=0)

    @cached_property
    def _painter(self) -> Painter:
        return Painter(self.model, self._style, self.split)

    def _states(self, index: int, rng: np.random.Generator) -> list[tuple[int, Words]]:
        graph, filming = self._graph, self._filming
        if graph is None:
            walked = film_unlisted(self.model, filming, rng) if filming else [(next(scattered(self.model, rng)), ())]
            return [(-1, state) for state, _ in walked]
        if filming:
            numbers = [frame.state for frame in film(graph, filming, rng)]
            numbers += numbers[-1:] * (filming.length - len(numbers))  # At its goal the actor stays.
        elif index < self._n - self._n % graph.n_states:  # Each state comes up as often, but for the remainder.
            numbers = [index % graph.n_states]
        else:
            numbers = [int(rng.integers(graph.n_states))]
        return [(number, graph.states[number]) for number in numbers]


def _channels_first(image: Any) -> Any:
    return np.asarray(image).transpose(2, 0, 1).astype(np.float32, order="C") / 255
