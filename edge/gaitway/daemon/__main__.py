"""The daemon's process, which `gaitway run` turns into. Its one argument is the configuration."""

import os
import sys
from pathlib import Path

from gaitway.daemon.signals import Requests
from gaitway.errors import BAD_INPUT, GaitwayError


def main(config: Path) -> None:
    requests = Requests.from_signals()  # before the slow imports
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the matrices are small, and idle threads spin
    sys.modules["scipy"] = None  # type: ignore[assignment]  # numba loads it if the trainer is here, and no kernel needs it

    import cv2

    from gaitway.daemon.machine import forbid_core_dumps
    from gaitway.daemon.service import start_logging
    from gaitway.daemon.unit import serve

    cv2.setNumThreads(1)
    forbid_core_dumps()
    start_logging()
    status = 0
    try:
        serve(config, requests)
    except (GaitwayError, OSError) as error:
        print(f"error: {error}", file=sys.stderr, flush=True)
        status = BAD_INPUT
    # All is saved. A thread may still be in the compiler or a driver, and the usual exit would wait for it or crash.
    os._exit(status)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
