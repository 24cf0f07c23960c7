"""Running many recordings through the pipeline, on all cores."""

import multiprocessing
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import msgspec

from gaitway.api import Recogniser
from gaitway.errors import BadInput

WORTH_A_PROCESS = 12  # recordings: starting one takes about a second


@dataclass(frozen=True)
class Playback:
    site: Path
    model: Path | None = None
    masks: bool = False
    explain: bool = False


@cache  # one in each process
def recogniser_for(playback: Playback) -> Recogniser:
    return Recogniser(playback.site, playback.model, explain=playback.explain)


def identify(playback: Playback, recording: str) -> Iterator[str | BadInput]:
    try:
        for event in recogniser_for(playback).play(recording, masks=playback.masks):
            yield msgspec.json.encode(msgspec.to_builtins(event) | {"recording": recording}).decode()
    except BadInput as error:
        yield error


def identify_whole(playback: Playback, recording: str) -> list[str | BadInput]:
    return list(identify(playback, recording))


def identify_all(playback: Playback, recordings: Sequence[str]) -> Iterator[str | BadInput]:
    """A line of JSON for each event, in order, or what is wrong with a recording."""
    recogniser_for(playback)  # a bad site or model is said once
    yield from identify(playback, recordings[0])  # and kernels are compiled once
    rest = recordings[1:]
    workers = min(len(os.sched_getaffinity(0)), len(rest) // WORTH_A_PROCESS)
    if workers < 2:
        for recording in rest:
            yield from identify(playback, recording)
        return
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        for results in pool.map(identify_whole, [playback] * len(rest), rest):
            yield from results
