"""From sites to a model file."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from gaitway.errors import BadInput
from gaitway.files import write_atomically
from gaitway.methods import DEFAULT
from gaitway.model import FORMAT, Manifest, pack, unpack
from gaitway.rig import Kind
from gaitway_trainer.fitting import fitter_named
from gaitway_trainer.fitting.base import Demand, Example, Fit
from gaitway_trainer.fleet.register import with_register
from gaitway_trainer.training.advice import look_alikes, poor_enrolments
from gaitway_trainer.training.decoys import decoys_for
from gaitway_trainer.training.enrolment import Enrolment, Skipped, read_enrolment
from gaitway_trainer.training.export import export, sole_writer
from gaitway_trainer.training.rates import measurements
from gaitway_trainer.training.threshold import ENOUGH_STRANGERS, NEVER, confidence_for, count_people, threshold_for
from gaitway_trainer.training.trials import Attempts, attempt, cross_validate, people_of

STRANGER_RATE = 0.01
TOO_FEW_WALKS = "this model names nobody: so few people need at least two usable walks each, and better four"


@dataclass(frozen=True)
class Trained:
    data: bytes  # the model file
    manifest: Manifest
    warnings: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)


def train(
    sites: Sequence[Path],
    out: Path,
    method: str = DEFAULT,
    *,
    masks: bool = False,
    stranger_rate: float = STRANGER_RATE,
    cached: bool = True,
) -> Trained:
    """Whatever goes wrong, `out` is either as it was or the whole new model."""
    check_rate(stranger_rate)
    with sole_writer(out):
        enrolment = read_enrolment(sites, [method], masks, cached, previous=out)[method]
        require_walks(enrolment, sites[0])
        trained = fit_model(enrolment.examples, enrolment.kind, method, stranger_rate, sites[0], cached)
        data = with_register(trained.data, sites, enrolment.used, out, masks)
        write_atomically(out.resolve(), data)
    absent = [f"{person} is not in the model: none of their walks can be used" for person in enrolment.absent]
    return Trained(data, unpack(data, out)[0], absent + trained.warnings, enrolment.skipped)


def fit_model(
    examples: Sequence[Example],
    kind: Kind,
    method: str,
    stranger_rate: float = STRANGER_RATE,
    site: Path | None = None,
    cached: bool = True,
) -> Trained:
    """With no examples, it gives a model of nobody. Decoys, if it needs any, walk past the cameras of `site`."""
    manifest = Manifest(
        FORMAT,
        method=method,
        kind=kind,
        created=datetime.now(UTC),
        people=people_of(examples),
        threshold=NEVER,
        confidence=(0.0, 0.0),
        settings={},
        measured=measurements(Attempts([], []), NEVER, stranger_rate),
    )
    if not examples:
        return Trained(pack(manifest, {}), manifest)
    fitter = fitter_named(method)
    fit = fitter.fit(examples, kind)
    trials = put_on_trial(fit, examples, kind, method, site, cached)
    demand = Demand(len(manifest.people), kind, stranger_rate)
    threshold = threshold_for(fitter, trials, demand)
    manifest.settings, manifest.threshold = fit.settings, threshold
    manifest.confidence = confidence_for(fitter, trials, threshold, demand)
    manifest.measured = measurements(trials, threshold, stranger_rate)
    manifest.specimen = examples[0].looks[-1].shape
    advice = [*look_alikes(trials, examples, threshold), *poor_enrolments(trials, examples, threshold)]
    warnings = [TOO_FEW_WALKS] * (threshold == NEVER) + list(map(str, advice))
    return Trained(export(manifest, fit, examples), manifest, warnings)


def put_on_trial(
    fit: Fit, examples: Sequence[Example], kind: Kind, method: str, site: Path | None, cached: bool
) -> Attempts:
    """`fit` is of all the examples, and meets only decoys."""
    trials, people = cross_validate(fitter_named(method), examples, kind), people_of(examples)
    if count_people(trials.strangers) >= ENOUGH_STRANGERS:
        return trials
    return trials._replace(decoys=[attempt(fit, people, decoy) for decoy in decoys_for(kind, method, site, cached)])


def check_rate(rate: float) -> None:
    if not 1e-4 <= rate <= 0.2:
        raise BadInput("--stranger-rate", "give a share from 0.0001 to 0.2, such as 0.01 for 1%")


def require_walks(enrolment: Enrolment, site: Path) -> None:
    if enrolment.used:
        return
    if not enrolment.skipped:
        raise BadInput(site / "enrol", "nobody is enrolled; put each walk in enrol/<person>/<walk>/")
    raise BadInput(site / "enrol", f"no walk can be used; the first of them is {enrolment.skipped[0]}")
