"""The command line. Each command is a module of its own, and imports the rest of Plansight only when it runs."""

import atexit
import gc
import os
import signal
import sys
import time


def _interrupt(*_: object) -> None:
    """Another Ctrl-C would cut the clearing away short. It is ignored for a second, and then ends the process."""
    patience = time.monotonic() + 1
    signal.signal(signal.SIGINT, lambda *_: time.monotonic() > patience and os._exit(130))
    raise KeyboardInterrupt


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # No command needs its threads, and they are slow to start.
    os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")  # joblib's helper tells of what it clears up.
    for name in "SIGTERM", "SIGHUP":  # Leaving through Python clears away half-written files.
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda received, _: sys.exit(128 + received))
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt)
    # Looking for cycles among the imports' objects, as they are made and at exit, takes a fifth of a short command.
    gc.set_threshold(80_000)
    gc.callbacks.append(lambda *_: gc.set_threshold(20_000, 2, 2))
    atexit.register(gc.freeze)

    try:
        from plansight.cli.group import plansight
        from plansight.cli.options import COMPLETE
    except KeyboardInterrupt:
        sys.exit(130)
    plansight(sys.argv[1:], prog_name="plansight", complete_var=COMPLETE)
