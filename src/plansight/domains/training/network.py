"""The network: convolutions find each object, and small dense layers read the state off where they are."""

import torch
from torch import Tensor, nn

from plansight.domains.training.heads import Head

MAX_CELLS = 16  # Along a side of the maps.
DROPOUT = 0.1
FREE_MAPS = 3  # Beside the objects' own, for whatever else matters. With no boxes to learn from, there are more.


def _stage(inputs: int, outputs: int, size: int, stride: int) -> list[nn.Module]:
    return [nn.Conv2d(inputs, outputs, size, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]


class Network(nn.Module):
    """Each object has a map: a softmax over the cells that it may be in, and over its not being in sight."""

    impossible: Tensor
    states: Tensor | None

    def __init__(self, height: int, width: int, n_objects: int, head: Head, scale: float) -> None:
        super().__init__()
        narrow, channels, hidden = (max(8, 8 * round(size * scale / 8)) for size in (32, 48, 256))
        stages, before = [], 3
        while before == 3 or max(height, width) > MAX_CELLS:
            after = narrow if before == 3 else channels
            stages += _stage(before, after, 4, 2)
            before, height, width = after, height // 2, width // 2
        self.n_objects, self.cells = n_objects, (height, width)
        n_maps = n_objects + (FREE_MAPS if n_objects else 4 * FREE_MAPS)
        stages += [*_stage(before, channels, 3, 1), nn.Dropout(DROPOUT)]
        self.features = nn.Sequential(*stages, nn.Conv2d(channels, n_maps, 1))
        self.unseen = nn.Parameter(torch.zeros(1, n_objects, 1))
        self.anywhere = nn.Linear(n_maps * height * width, hidden)
        # The same weights for each column, since a tower is the same tower wherever it stands.
        self.by_column = nn.Conv1d(n_maps * height, hidden, 3, padding=1)
        self.mix = nn.Sequential(nn.BatchNorm1d(2 * hidden), nn.ReLU(), nn.Linear(2 * hidden, hidden), nn.ReLU())
        self.answer = nn.Linear(hidden, head.possible.size)
        self.register_buffer("impossible", torch.from_numpy(~head.possible) * -1e4)
        # A state's score starts from those of its atoms, so that each picture also teaches the states that are like it.
        self.register_buffer("states", None if head.states is None else torch.from_numpy(head.states.T).float())
        self.atoms = None if head.states is None else nn.Linear(hidden, head.states.shape[1])

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """From pixels (batch, height, width, 3): logits (batch, questions, answers), and the objects' log-maps."""
        scores = self.features(pictures.permute(0, 3, 1, 2).float() / 64 - 1).flatten(2)
        own, free = scores[:, : self.n_objects], scores[:, self.n_objects :]
        places = torch.cat([own, self.unseen.expand(own.shape[0], -1, -1)], 2).log_softmax(2)
        maps = torch.cat([4 * places[:, :, :-1].clamp(min=-20).exp(), 0.25 * free.relu()], 1)
        columns = self.by_column(maps.reshape(maps.shape[0], -1, self.cells[1])).amax(2)
        hidden = self.mix(torch.cat([self.anywhere(maps.flatten(1)), columns], 1))
        logits = self.answer(hidden)
        if self.atoms is not None:
            logits = 0.3 * logits + self.atoms(hidden) @ self.states
        return logits.unflatten(1, self.impossible.shape) + self.impossible, places


class Calibrated(nn.Module):
    """What is exported: pictures to probabilities."""

    columns: Tensor

    def __init__(self, network: Network, temperature: float, columns: list[int]) -> None:
        super().__init__()
        self.network, self.temperature = network, temperature
        self.register_buffer("columns", torch.tensor(columns))

    def forward(self, pictures: Tensor) -> Tensor:
        logits: Tensor = self.network(pictures)[0]
        return (logits / self.temperature).softmax(2).flatten(1).index_select(1, self.columns)
