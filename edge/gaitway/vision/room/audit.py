"""Noticing a camera whose pose does not fit the others'. Only somebody walking through the room can show it."""

import math
from collections import deque
from itertools import combinations

import numpy as np

from gaitway.frames import Array
from gaitway.kernel import kernel
from gaitway.vision.body import Body
from gaitway.vision.room.carving import find_trunks
from gaitway.vision.room.space import QUORUM, Space

EVERY_S = 0.1
SOUND_LITRES, SOUND_HEIGHT_M = 80.0, 1.3  # no camera that is far out leaves this much of a person
ABOVE_SHADOWS_M = 0.4
LEAST_CELLS = 15
AGREED_SHARE = 0.45  # of what the others see; cameras that fit agree on over 0.55
PROOF, MOST_CREDIT = 8, 90  # checks
PROOF_M = 1.0
SWAP_BLAME = 100  # for each column of a trunk: about the tiles that it would explain


class Audit:
    def __init__(self, space: Space) -> None:
        self.space = space
        self._checked = -math.inf
        self._credit = 0  # rises while the cameras agree, so that one odd moment cannot condemn a proven rig
        self._faults: deque[tuple[Array, Array]] = deque(maxlen=2 * PROOF)  # each camera's blame, and the place

    def check(self, time: float, changed: Array, bodies: list[Body]) -> None:
        """Raises once a camera has kept seeing a walker somewhere else than the others do."""
        if abs(time - self._checked) < EVERY_S:
            return
        self._checked = time
        litres = [len(body.points) * 1000 * body.spacing**3 for body in bodies if body.height > SOUND_HEIGHT_M]
        fault = None if max(litres, default=0) > SOUND_LITRES else self._fault(changed.reshape(len(changed), -1))
        # Outside a narrowed zone people go unfound, and exchanged images might place them in it.
        if self._credit <= 0 and not (litres or self.space.narrowed or find_trunks(self.space, changed).any()):
            fault = self._swap(changed) or fault
        if fault is None:
            self._credit = min(self._credit + bool(litres), MOST_CREDIT)
            return
        self._credit = max(self._credit - 1, -PROOF)
        self._faults.append(fault)
        blame, places = map(np.array, zip(*self._faults, strict=True))
        if self._credit == -PROOF and math.hypot(*np.ptp(places, axis=0)) >= PROOF_M:
            self._accuse(blame.sum(axis=0))

    def _fault(self, changed: Array) -> tuple[Array, Array] | None:
        space, cameras = self.space, len(changed)
        hit, sums = np.zeros((cameras + 1, *changed.shape), np.bool_), np.zeros((cameras + 1, 3))
        sort_cells(space.usable, space.spans, space.tiles, changed, space.layer(ABOVE_SHADOWS_M), hit, sums)
        agreed = np.count_nonzero(hit[-1], axis=1)
        without = np.count_nonzero(hit[:-1] | hit[-1], axis=2)  # [camera left out, camera]: tiles explained
        explained = without.sum(axis=1) - without.diagonal()
        # A camera that sees nobody at all is covered or stalled, which is no fault of its calibration.
        sees_somebody = 3 * np.count_nonzero(changed, axis=1) * (cameras - 1) > explained
        dissents = (sums[:-1, 2] >= LEAST_CELLS) & (agreed.sum() - agreed < AGREED_SHARE * explained)
        blame = explained * dissents
        worst = blame.argmax()
        return (blame, sums[worst, :2] / sums[worst, 2] * space.cell) if blame.any() and sees_somebody[worst] else None

    def _swap(self, changed: Array) -> tuple[Array, Array] | None:
        """Two cables in each other's sockets leave no lone dissenter, but exchanging the images finds the walker."""
        blame, found = np.zeros(len(changed)), []
        for a, b in combinations(np.flatnonzero(np.count_nonzero(changed, axis=(1, 2)) >= LEAST_CELLS), 2):
            exchanged = changed.copy()
            exchanged[[a, b]] = changed[[b, a]]
            if len(trunks := np.argwhere(find_trunks(self.space, exchanged))):
                blame[[a, b]] += len(trunks) * SWAP_BLAME
                found.append(trunks)
        return (blame, max(found, key=len).mean(axis=0) * self.space.cell) if found else None

    def _accuse(self, blame: Array) -> None:
        likely = blame >= (0.6 * blame.max() if len(blame) > QUORUM else 0)  # of three, any two can be made to agree
        suspects = [self.space.views[n] for n in np.argsort(-blame) if likely[n]]
        raise suspects[0].misfit(
            f"{' or '.join(view.name for view in suspects)} sees walkers in another place than the other cameras do; "
            "it has moved or been swapped with another, or its calibration is wrong: calibrate again"
        )


@kernel
def sort_cells(usable: Array, spans: Array, tiles: Array, changed: Array, low: int, hit: Array, sums: Array) -> None:
    """Group cells by the one camera that sees them empty (last: none). Mark each group's tiles, and sum x, y and 1."""
    cameras = len(changed)
    for i in range(usable.shape[0]):
        for j in range(usable.shape[1]):
            for k in range(low, usable.shape[2]):
                group, against = cameras, 0 if usable[i, j, k] else 2
                for c in range(cameras):
                    if against > 1:
                        break
                    if spans[i, j, k, c] and not changed[c, tiles[i, j, k, c]]:
                        group, against = c, against + 1
                if against < 2:
                    sums[group, 0], sums[group, 1], sums[group, 2] = (
                        sums[group, 0] + i,
                        sums[group, 1] + j,
                        sums[group, 2] + 1,
                    )
                    for c in range(cameras):
                        hit[group, c, tiles[i, j, k, c]] |= spans[i, j, k, c] > 0
