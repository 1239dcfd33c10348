"""What building the manual does not check."""

import pkgutil
import re
import runpy
import tomllib
from dataclasses import dataclass, fields
from pathlib import Path

import pytest

from hsrec_geo.models import MODELS, Config

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def settings():
    return runpy.run_path(ROOT / "docs/scripts/settings.py")


def test_the_page_of_settings_is_up_to_date_and_has_every_setting(settings):
    page = (ROOT / "docs/settings.md").read_text(encoding="utf-8")
    assert page == settings["page"](), "run python docs/scripts/settings.py"
    names = {field.name for _, config in MODELS.values() for field in fields(config)}
    assert set(re.findall(r"^\| `(\w+)`", page, re.MULTILINE)) == names


def test_a_setting_without_a_description_is_refused(settings):
    @dataclass(frozen=True, kw_only=True)
    class Terse(Config):
        """Says nothing of its field."""

        depth: int = 1

    with pytest.raises(ValueError, match="Terse does not describe depth"):
        settings["section"](Terse)


@pytest.mark.parametrize("page", ["README.md", "CONTRIBUTING.md"])
def test_the_links_of_the_pages_outside_the_manual_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", (ROOT / page).read_text("utf-8"))
    assert links
    for file, anchor in links:
        assert (ROOT / file).exists(), file
        if anchor:
            titles = re.findall(r"^#+ (.*)", (ROOT / file).read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]


def test_the_architecture_lists_the_parts_in_the_order_of_the_import_rule():
    (rule,) = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"][
        "contracts"
    ]
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    listed = re.findall(r"^\| `(\w+)`", page, re.MULTILINE)
    layers = [layer.strip("()") for layer in rule["layers"]]
    assert set(listed) == {part.name for part in pkgutil.iter_modules([ROOT / "hsrec_geo"])}
    assert [part for part in listed if part in layers] == layers
