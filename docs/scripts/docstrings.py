"""Turns the reStructuredText in our docstrings into the Markdown that mkdocstrings reads."""

import re
from typing import Any

import griffe

FORMULA = re.compile(r"^\.\. math:: (.*(?:\n +\S.*)*)", re.MULTILINE)
ROLE = re.compile(r":(?:math|class|meth|func|attr):`~?")


class Markdown(griffe.Extension):
    """Formulas stay TeX, set as code, so that the pages need no script from elsewhere."""

    def on_instance(self, *, obj: griffe.Object, **_: Any) -> None:
        if obj.docstring:
            text = FORMULA.sub(r"```tex\n\1\n```", obj.docstring.value)
            obj.docstring.value = ROLE.sub("`", text).replace("\nExample:\n", "\nExamples:\n")
