"""A report as one HTML page."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from hsrec_geo.explain import wording
from hsrec_geo.explain.diagram import Diagram
from hsrec_geo.explain.drift import interest_drift
from hsrec_geo.explain.explanation import Explanation, PastEvent

MAX_PATHS = 6


def render_page(report: Any, history: Sequence[PastEvent]) -> str:
    """The recommendations with their paths, the drift of interests, and the history."""
    return _template().render(
        report=report,
        notice=report.notice,
        interests=interest_drift(history),
        max_paths=MAX_PATHS,
    )


@cache
def _template() -> Any:
    from jinja2 import Environment, PackageLoader, StrictUndefined  # Serving is spared it.

    environment = Environment(
        loader=PackageLoader("hsrec_geo.explain"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        amount=wording.amount,
        diagram=Diagram,
        moment=wording.moment,
        name=wording.name,
        reason=wording.reason,
        reasons=Explanation.reasons,
        relation_name=wording.relation_name,
        score_parts=lambda explanation: explanation.parts,
    )
    return environment.get_template("page.html")
