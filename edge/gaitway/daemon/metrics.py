"""Prometheus metrics, read from the latest `health` when they are scraped."""

import threading
from collections.abc import Iterator
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server

from prometheus_client import CollectorRegistry, ProcessCollector, make_wsgi_app
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from gaitway.daemon.config import Metrics
from gaitway.errors import BadInput
from gaitway.events import Health
from gaitway.extension import Extension, Host


class Handler(WSGIRequestHandler):
    timeout = 3  # one scrape is served at a time

    def log_message(self, *_: object) -> None:
        pass


class Server(WSGIServer):
    def handle_error(self, *_: object) -> None:
        pass  # a scraper went away


class Exporter(Extension):
    def __init__(self, host: Host, settings: Metrics) -> None:
        self._health: Health | None = None
        registry = CollectorRegistry()
        registry.register(self)
        ProcessCollector(registry=registry)
        try:
            self._server = make_server(settings.host, settings.port, make_wsgi_app(registry), Server, Handler)
        except OSError as error:
            raise BadInput(f"{settings.host}:{settings.port}", f"cannot listen here: {error.strerror}") from error
        self._thread = threading.Thread(target=self._serve, name="metrics", daemon=True)
        self._server.timeout, self._closing = 0.1, False
        self._thread.start()

    def on_health(self, health: Health) -> None:
        self._health = health

    def close(self) -> None:
        self._closing = True
        self._thread.join(0.25)

    def collect(self) -> Iterator[Metric]:
        if not (health := self._health):
            return
        for family, name, about, value in (
            (GaugeMetricFamily, "online", "Whether the unit can see and decide.", health.online),
            (GaugeMetricFamily, "shadow", "Whether it is in shadow mode.", health.shadow),
            (GaugeMetricFamily, "frames_per_second", "Frames processed.", health.fps),
            (GaugeMetricFamily, "latency_seconds", "From capture to decision, at worst.", health.latency_ms / 1000),
            (GaugeMetricFamily, "queued_visits", "Records that wait for the broker.", health.queued_visits),
            (GaugeMetricFamily, "unknown_run", "Unknown visits since the last name.", health.unknown_run),
            (GaugeMetricFamily, "clock_synchronized", "As the kernel reports it.", health.clock_synchronized),
            (GaugeMetricFamily, "temperature_celsius", "Of the hottest sensor.", health.temperature_c),
            (CounterMetricFamily, "dropped_frames", "Skipped so as not to fall behind.", health.dropped_frames),
            (CounterMetricFamily, "lost_visits", "Records dropped from a full queue.", health.lost_visits),
        ):
            if value is not None:
                yield family(f"gaitway_{name}", about, float(value))
        now = {part: int(part in health.problems) for part in health.errors}
        for family, name, about, label, values in (
            (CounterMetricFamily, "visits", "Visits.", "outcome", health.visits),
            (CounterMetricFamily, "errors", "Problems so far.", "part", health.errors),
            (GaugeMetricFamily, "problem", "Whether the part has a problem now.", "part", now),
        ):
            metric = family(f"gaitway_{name}", about, labels=[label])
            for key, count in values.items():
                metric.add_metric([key], count)
            yield metric
        cameras = GaugeMetricFamily("gaitway_camera", "Each camera's state.", labels=["camera", "state"])
        for camera, state in health.cameras.items():
            cameras.add_metric([camera, state], 1)
        yield cameras

    def _serve(self) -> None:
        with self._server:
            while not self._closing:
                self._server.handle_request()
