"""The person at the terminal, and the cameras while they follow an instruction."""

import sys
import time
from collections.abc import Iterator

import typer

from gaitway.cameras.base import Camera
from gaitway.errors import GaitwayError
from gaitway.frames import Frame

LEAVE_S = 10
NO_PICTURES = "the cameras give no pictures, or give them very late"


class Installer:
    """Without a terminal nothing is asked, and each step begins at once."""

    def __init__(self, patience_s: float) -> None:
        self.patience_s = patience_s
        self.present = sys.stdin.isatty()

    def tell(self, text: str) -> None:
        print(text, flush=True)

    def instruct(self, text: str, leave: bool = False) -> None:
        self.tell(f"\n{text}")
        if self.present:
            then = f", then get out of view within {LEAVE_S} s" if leave else " to begin"
            typer.prompt(f"Press Enter{then}", default="", show_default=False, prompt_suffix=". ")
            time.sleep(LEAVE_S * leave)

    def agrees(self, question: str) -> bool:
        return self.present and typer.confirm(question, default=False)

    def watch(self, camera: Camera, missed: str, seconds: float | None = None) -> Iterator[Frame]:
        """Frames from now on, until patience runs out and `missed` is the error."""
        began = time.monotonic()
        while time.monotonic() < began + (seconds or 0) + self.patience_s:
            if (frame := camera.read(1.0)) and frame.time >= began:
                yield frame
        raise GaitwayError(missed)
