"""A report as one HTML page."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from hsrec_geo.explain import text, wording
from hsrec_geo.explain.diagram import Diagram
from hsrec_geo.explain.drift import interest_drift
from hsrec_geo.explain.report import Report

MAX_PATHS = 6


def render_page(report: Report) -> str:
    """The recommendations with their paths, the drift of interests, and the history."""
    return _template().render(
        report=report,
        notice=text.notice(report),
        interests=interest_drift(report.history),
        max_paths=MAX_PATHS,
    )


@cache
def _template() -> Template:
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
        reasons=text.reasons,
        relation_name=wording.relation_name,
        score_parts=text.score_parts,
    )
    return environment.get_template("page.html")
