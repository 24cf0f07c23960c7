"""A walk's path, its phase, and the typical gait cycle of every measurement."""

import math
import statistics
from typing import NamedTuple

import numpy as np

from gaitway.frames import Array
from gaitway.kernel import F, U, kernel
from gaitway.methods.metric.slices import ROWS, Channel

STRIDES_PER_S = 0.45, 0.01, 100  # the lowest rate that is tried, the step, and how many
LEGS = 2, 8  # rows from the shin to the thigh
MIN_LEG_ROWS, MIN_THIGH_ROWS = 4, 2  # thighs alone swing less, so they serve only where a walk is too short without
LEAST_CYCLES = 1.0
LEAST_REGULARITY = 0.35  # the share of the legs' swing that one sine explains
LEAST_SWING_M = 0.03
PHASE_SPAN = 0.3  # cycles, over which the phase may run ahead or behind
HARMONICS = 2
TERMS = 1 + 2 * HARMONICS  # the mean, then each harmonic's cosine and sine
RIDGE = np.diag([1e-6] + [0.01] * (TERMS - 1))  # in seconds of sight


class Rhythm(NamedTuple):
    phases: Array  # 0 with the left leg foremost
    strides_per_s: float


def closeness(times: Array, others: Array, span_s: float) -> Array:
    """[times, others]: a bell curve of the time between them."""
    apart = np.subtract.outer((times - times[0]).astype(F), (others - times[0]).astype(F))
    return np.asarray(np.exp(np.maximum(apart * apart * F(-0.5 / span_s**2), -60)))  # tinier floats are slow


def velocities(times: Array, positions: Array, span_s: float) -> Array:
    """The slope of a parabola fitted around each moment, which follows a bend but not the sway of each step."""
    return parabola_slopes(times, positions.T.copy(), closeness(times, times, span_s))


@kernel
def parabola_slopes(times: Array, places: Array, weights: Array) -> Array:
    slopes = np.empty((len(times), 2))
    for n in range(len(times)):
        m0, m1, m2, m3, m4 = 0.0, 0.0, 0.0, 0.0, 0.0
        x0, x1, x2, y0, y1, y2 = 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
        for k in range(U(len(times))):
            t, w, x, y = times[k] - times[n], weights[n, k], places[0, k], places[1, k]
            m0, m1, m2, m3, m4 = m0 + w, m1 + w * t, m2 + w * t**2, m3 + w * t**3, m4 + w * t**4
            x0, x1, x2 = x0 + w * x, x1 + w * t * x, x2 + w * t**2 * x
            y0, y1, y2 = y0 + w * y, y1 + w * t * y, y2 + w * t**2 * y
        m4 += 1e-3  # a few frames show no bend
        a, b, c = m2 * m3 - m1 * m4, m0 * m4 - m2 * m2, m1 * m2 - m0 * m3  # by Cramer's rule
        determinant = m1 * a + (m2 + 1e-6) * b + m3 * c
        slopes[n] = (a * x0 + b * x1 + c * x2) / determinant, (a * y0 + b * y1 + c * y2) / determinant
    return slopes


def rhythm(times: Array, tables: Array) -> Rhythm | None:
    """From how far the left leg is ahead of the right. None for too little walking, or none at all."""
    return fit_rhythm(times, left_leads(tables, MIN_LEG_ROWS)) or fit_rhythm(times, left_leads(tables, MIN_THIGH_ROWS))


def fit_rhythm(times: Array, leads: Array) -> Rhythm | None:
    seen = np.isfinite(leads)
    when, lead = times[seen], leads[seen]
    if len(lead) < 6:
        return None
    lead -= lead.mean()
    rate, cosine, sine, explained = best_sine(when - times[0], lead)
    swing, cycles = math.hypot(cosine, sine), rate * len(when) * frame_period(times)
    if cycles < LEAST_CYCLES or swing < LEAST_SWING_M or explained < LEAST_REGULARITY * (lead @ lead):
        return None
    phases = 2 * np.pi * rate * (times - times[0]) - math.atan2(sine, cosine)
    wave, slope = swing * np.cos(phases[seen]), -swing * np.sin(phases[seen])
    near, squares = closeness(times, when, PHASE_SPAN / rate), slope**2
    return Rhythm(phases + near @ ((lead - wave + wave.mean()) * slope) / (near @ squares + 0.5 * squares.mean()), rate)


def frame_period(times: Array) -> float:
    return float(statistics.median(np.diff(times).tolist()))


@kernel
def left_leads(tables: Array, min_row_count: int) -> Array:
    """NaN where fewer than `min_row_count` rows of the legs were seen."""
    leads = np.empty(len(tables))
    for n in range(len(tables)):
        total, rows = 0.0, 0
        for row in range(*LEGS):
            lead = tables[n, 0, row, Channel.FORWARD.value] - tables[n, 1, row, Channel.FORWARD.value]
            if not np.isnan(lead):
                total, rows = total + lead, rows + 1
        leads[n] = total / rows if rows >= min_row_count else np.nan
    return leads


@kernel
def best_sine(times: Array, lead: Array) -> tuple[float, float, float, float]:
    """The rate that fits best, its cosine and sine terms, and the sum of squares that it explains."""
    lowest, step, count = STRIDES_PER_S
    cos, sin = np.cos(2 * np.pi * lowest * times), np.sin(2 * np.pi * lowest * times)
    turn_cos, turn_sin = np.cos(2 * np.pi * step * times), np.sin(2 * np.pi * step * times)
    best = lowest, 0.0, 0.0, 0.0
    for k in range(count):
        c, s, cc, cs, lc, ls = 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
        for n in range(U(len(times))):
            x, y = cos[n], sin[n]
            c, s, cc, cs, lc, ls = c + x, s + y, cc + x * x, cs + x * y, lc + lead[n] * x, ls + lead[n] * y
            cos[n], sin[n] = x * turn_cos[n] - y * turn_sin[n], x * turn_sin[n] + y * turn_cos[n]  # to the next rate
        size = len(times)
        cc, cs, ss = cc - c * c / size + 1e-3, cs - c * s / size, size - cc - s * s / size + 1e-3
        cosine, sine = (lc * ss - ls * cs) / (cc * ss - cs * cs), (ls * cc - lc * cs) / (cc * ss - cs * cs)
        if lc * cosine + ls * sine > best[3]:
            best = lowest + k * step, cosine, sine, lc * cosine + ls * sine
    return best


def typical_cycle(tables: Array, phases: Array, weights: Array) -> Array:
    """[ROWS, TERMS, channels]: a Fourier series for the left side. The right side counts half a cycle later."""
    values = tables.reshape(2 * len(tables), ROWS, -1)
    angles = np.outer(np.add.outer(phases, (0, np.pi)), np.arange(1, HARMONICS + 1)).astype(F)
    basis = np.ones((len(angles), TERMS), F)
    basis[:, 1::2], basis[:, 2::2] = np.cos(angles), np.sin(angles)
    weight = weights.astype(F).repeat(2)
    row_weights = weight * ~np.isnan(values[..., 0].T)
    normal = row_weights @ np.einsum("ni,nj->nij", basis, basis).reshape(len(basis), -1)
    inverse = np.linalg.inv(normal.reshape(ROWS, TERMS, TERMS) + RIDGE).astype(F)
    flat, weighted = values.reshape(len(values), -1), basis.T * weight

    def solved(targets: Array) -> Array:
        return np.asarray(inverse @ (weighted @ targets).reshape(TERMS, ROWS, -1).swapaxes(0, 1))

    series = solved(without_nan(flat))
    # Once more with the residuals clipped, so that a few spoilt frames count for little.
    return np.asarray(
        series + solved(clipped_residuals(flat, basis @ series.swapaxes(0, 1).reshape(TERMS, -1), weight))
    )


@kernel
def without_nan(values: Array) -> Array:
    filled = np.empty_like(values)
    for n in range(U(len(values))):
        for k in range(U(values.shape[1])):
            filled[n, k] = F(0) if np.isnan(values[n, k]) else values[n, k]
    return filled


@kernel
def clipped_residuals(values: Array, fitted: Array, weights: Array) -> Array:
    """Within twice each column's mean size, and 0 for NaN. They overwrite `fitted`."""
    limits, totals = np.zeros(values.shape[1], F), np.full(values.shape[1], F(1e-9))
    for n in range(U(len(values))):
        for k in range(U(len(limits))):
            seen = not np.isnan(values[n, k])
            fitted[n, k] = values[n, k] - fitted[n, k] if seen else F(0)
            limits[k] += F(2) * weights[n] * abs(fitted[n, k])
            totals[k] += weights[n] * F(seen)
    limits /= totals
    for n in range(U(len(values))):
        for k in range(U(len(limits))):
            fitted[n, k] = min(max(fitted[n, k], -limits[k]), limits[k])
    return fitted
