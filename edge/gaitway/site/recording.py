"""Reading a recording: a folder of depth images, or a video or folder for each camera."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec
import numpy as np

from gaitway.errors import BadInput
from gaitway.frames import Array, Frame
from gaitway.rig import Rig
from gaitway.site.footage import SLACK, Footage, Images, check_is_directory, footage_in
from gaitway.site.naming import CAMERA, by_camera, names_in
from gaitway.site.pixels import colour_images, depth_images, mask_images
from gaitway.site.timestamps import MAX_RATE_RATIO, read_timestamps
from gaitway.site.userfiles import read_text

FORMAT = 1
NOTE, TIMESTAMPS = "recording.json", "timestamps.csv"

BACKGROUND_FRAMES = 8, 60
BACKGROUND_BYTES = 56 << 20  # the 15 frames that a usual room learns from
BACKGROUND_SPAN = 1500  # frames from the start: the rest of a long background is not decoded


class Note(msgspec.Struct):
    """What a recording that gaitway wrote says about itself."""

    format: int
    masks: bool = False


def read_recording(folder: Path, rig: Rig, masks: bool = False) -> Iterator[Frame]:
    """Frames timed from 0, read as they are asked for."""
    footage = _footage(folder, rig)
    check_in_step(folder, footage)
    times = _times(folder, footage, rig.fps)
    for time, images in zip(times, _images(folder, rig, footage, range(len(times)), masks), strict=False):
        yield Frame(float(time), images)


def read_background(folder: Path, rig: Rig) -> list[Frame]:
    """An even sample of bounded size. Nothing moves in it, so the cameras need not be in step."""
    footage = _footage(folder, rig)
    length = min(BACKGROUND_SPAN, *(each.length for each in footage.values()))
    fit = BACKGROUND_BYTES // sum(3 * camera.width * camera.height for camera in rig.cameras)
    count = int(np.clip(fit, *BACKGROUND_FRAMES))
    wanted = range(0, length, max(length // count, 1))[:count]
    images = _images(folder, rig, footage, wanted, masks=False)
    return [Frame(n / rig.fps, each) for n, each in zip(wanted, images, strict=False)]


def holds_masks(folder: Path, masks: bool = False) -> bool:
    """A recording's own note outranks what the user says with `--masks`."""
    note = _note(folder)
    return note.masks if note else masks


def _note(folder: Path) -> Note | None:
    if not (path := folder / NOTE).exists():
        return None
    try:
        note = msgspec.json.decode(read_text(path), type=Note)
    except (msgspec.DecodeError, RecursionError) as error:
        raise BadInput(path, f"this note is damaged: {error}") from error
    if note.format > FORMAT:
        raise BadInput(path, f"a newer gaitway wrote this recording (format {note.format}); upgrade to read it")
    return note


def _footage(folder: Path, rig: Rig) -> Mapping[str, Footage]:
    check_is_directory(folder)
    if rig.kind == "corridor":
        if by_camera(folder / name for name in names_in(folder) if CAMERA.match(name)):
            raise BadInput(folder, "this is a room's recording, but the site is a corridor")
        return {"depth": Images(folder)}
    footage, names = footage_in(folder), [camera.name for camera in rig.cameras]
    if missing := [name for name in names if name not in footage]:
        found = ", ".join(each.path.name for each in footage.values())
        raise BadInput(folder, f"there is no video or folder of images for {', '.join(missing)}, only {found}")
    if extra := [name for name in footage if name not in names]:
        raise BadInput(footage[extra[0]].path, f"the site has no calibration for {extra[0]}")
    return {name: footage[name] for name in names}


def _images(
    folder: Path, rig: Rig, footage: Mapping[str, Footage], wanted: range, masks: bool
) -> Iterator[tuple[Array, ...]]:
    read = depth_images if rig.kind == "corridor" else mask_images if holds_masks(folder, masks) else colour_images
    ours = _note(folder) is not None
    return zip(*(read(footage[camera.name], camera, wanted, ours) for camera in rig.cameras), strict=False)


def check_in_step(folder: Path, footage: Mapping[str, Footage]) -> None:
    short, long = (pick(footage, key=lambda name: footage[name].length) for pick in (min, max))
    numbers = {name: each.numbers for name, each in footage.items() if isinstance(each, Images)}
    same_start = len({each[0] for each in numbers.values()}) <= 1
    if footage[long].length - footage[short].length > SLACK * same_start:
        lengths = f"{short} has {footage[short].length} frames and {long} has {footage[long].length}"
        raise BadInput(folder, f"{lengths}; the cameras must start and stop together")
    for place in zip(*([(n - each[0], name) for n in each] for name, each in numbers.items()), strict=False):
        (due, holder), (found, name) = min(place), max(place)
        if found != due:
            raise BadInput(footage[name].path, f"{name} lacks frame {numbers[name][0] + due}, which {holder} has")


def _get_name_times(images: Images, fps: float) -> Array:
    """The times in the names of `images`, unless they are too far from `fps` to be seconds."""
    values = sorted((images.times or {}).values())
    times = np.array([value - values[0] for value in values], float)
    is_plausible = 1 / MAX_RATE_RATIO <= np.median(np.diff(times)) * fps <= MAX_RATE_RATIO
    return times if is_plausible else np.arange(len(times)) / fps


def _times(folder: Path, footage: Mapping[str, Footage], fps: float) -> Array:
    shortest = min(footage.values(), key=lambda each: each.length)
    numbers = shortest.numbers if isinstance(shortest, Images) else range(shortest.length)
    slots = np.array([number - numbers[0] for number in numbers], float)
    path = next((folder / name for name in names_in(folder) if name.casefold() == TIMESTAMPS), None)
    if path is None:
        return _get_name_times(shortest, fps) if isinstance(shortest, Images) and shortest.times else slots / fps
    times = read_timestamps(path, fps)
    if len(times) == slots[-1] + 1:  # the lost frames are listed too
        return np.asarray(times[slots.astype(int)])
    if not 0 <= len(times) - len(slots) <= SLACK * (len(footage) > 1):
        raise BadInput(path, f"this lists {len(times)} times, but the recording has {len(slots)} frames")
    return times[: len(slots)]
