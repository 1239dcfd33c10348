"""What Prometheus is told. No label holds anything that a client chose."""

from functools import cache, partial

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)

from hsrec_geo.server.service import Service

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5)


class Metrics:
    """The counts of one server."""

    def __init__(self, service: Service) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        requests = Counter("hsrec_requests", "Requests", ["route", "status"], registry=registry)
        seconds = Histogram(
            "hsrec_request_seconds",
            "Latency",
            ["route"],
            buckets=_SECONDS,
            registry=registry,
        )
        self._requests, self._seconds = cache(requests.labels), cache(seconds.labels)
        waiting = Gauge("hsrec_waiting", "Requests in the queue", ["route"], registry=registry)
        for route, lane in service.lanes.items():
            waiting.labels(route).set_function(partial(getattr, lane, "waiting"))
        live = service.live
        loads = Gauge("hsrec_models_loaded", "Models that have served", registry=registry)
        loads.set_function(lambda: live.loads)
        problem = Gauge("hsrec_problem", "1 while a part is unusable", ["part"], registry=registry)
        for part in ("model", "journal"):
            problem.labels(part).set_function(partial(live.problems.__contains__, part))

    def count(self, route: str, status: int, seconds: float) -> None:
        self._requests(route, status).inc()
        self._seconds(route).observe(seconds)

    def text(self) -> bytes:
        return generate_latest(self._registry)
