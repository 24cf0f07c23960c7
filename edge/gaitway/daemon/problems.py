"""What is wrong now, part by part."""

import logging
import threading
import traceback
from collections import Counter
from pathlib import Path

log = logging.getLogger("gaitway")


class Problems:
    """Logs each change once, however often it is reported. Any thread may use it."""

    def __init__(self) -> None:
        self.now: dict[str, str] = {}  # replaced, never changed, so that readers need no lock
        self.counts: Counter[str] = Counter()
        self._lock = threading.Lock()

    def report(self, part: str, problem: str | None) -> None:
        if self.now.get(part) == problem:
            return
        with self._lock:
            others = {key: text for key, text in self.now.items() if key != part}
            if problem:
                self.counts = self.counts + Counter([part])
            self.now = others | {part: problem} if problem else others
        level = logging.WARNING if problem else logging.INFO
        log.log(level, "%s: %s", part, problem or "back to normal", extra={"GAITWAY_PART": part})


def unexpected(error: BaseException) -> str:
    """Where it happened, but not its message, which could hold a name or a template."""
    steps = traceback.extract_tb(error.__traceback__)[-4:]
    trail = " > ".join(f"{Path(step.filename).name}:{step.lineno}" for step in steps)
    return f"unexpected {type(error).__name__} at {trail}"
