"""A report as one HTML page."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from hsrec_geo.explain import wording
from hsrec_geo.explain.drift import interest_drift
from hsrec_geo.explain.explanation import PastEvent

_LETTER = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]"
_RIGHT_TO_LEFT = re.compile(rf'({_LETTER}(?:[^a-zA-Z"]*{_LETTER})?)')


def render_page(report: Any, history: Sequence[PastEvent]) -> str:
    """The recommendations with their paths, the drift of interests, and the history."""
    return _template().render(
        report=report,
        notice=report.notice,
        interests=interest_drift(history),
        linked=any(not path.is_direct for event in history for path in event.paths),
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
        by_direction=_RIGHT_TO_LEFT.split,
        latest=wording.latest,
        moment=wording.moment,
        name=wording.name,
        reason=wording.reason,
        relation_name=wording.relation_name,
    )
    return environment.get_template("page.html")
