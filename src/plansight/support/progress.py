"""Progress on standard error, for work that turns out to be long. TQDM_DISABLE=1 turns it off."""

import sys
import time
from typing import Any, Self

PATIENCE = 1.0  # Seconds of work before anything is shown, or tqdm is even imported.


class Progress:
    """A context in which `show(done)` may be called as often as is convenient."""

    def __init__(self, label: str, unit: str, total: int | None = None) -> None:
        self._options: dict[str, Any] = {"desc": label, "unit": f" {unit}", "total": total}
        self._started = time.monotonic()
        self._bar: Any = None

    def show(self, done: int) -> None:
        if self._bar is not None:
            self._bar.update(done - self._bar.n)
        elif time.monotonic() - self._started > PATIENCE:
            from tqdm import tqdm

            pause = 0.5 if sys.stderr.isatty() else 10  # A log keeps every update.
            self._bar = tqdm(**self._options, initial=done, unit_scale=True, leave=False, mininterval=pause)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()
