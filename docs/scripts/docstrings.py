"""Turns the reStructuredText in our docstrings into the Markdown that mkdocstrings reads."""

import html
import re
from functools import cache
from typing import Any

import griffe
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import TextPath

BLOCK = re.compile(r"^\.\. math:: (.*(?:\n +\S.*)*)", re.MULTILINE)
INLINE = re.compile(r":math:`([^`]+)`")
ROLE = re.compile(r":(?:class|meth|func|attr):`~?")
EM = 200
"""The font's size in the picture's units, which are rounded to whole numbers."""

COMMANDS = {Path.MOVETO: "M", Path.LINETO: "L", Path.CURVE3: "Q", Path.CURVE4: "C"}


class Markdown(griffe.Extension):
    """Formulas become outlines, so that the pages need no script and no font from elsewhere."""

    def on_instance(self, *, obj: griffe.Object, **_: Any) -> None:
        if obj.docstring:
            text = BLOCK.sub(lambda m: f'<p class="formula">{svg(m[1])}</p>', obj.docstring.value)
            text = INLINE.sub(lambda match: svg(match[1]), text)
            obj.docstring.value = ROLE.sub("`", text).replace("\nExample:\n", "\nExamples:\n")


@cache
def svg(tex: str) -> str:
    """A formula as a picture that sits on the baseline, in the text's colour."""
    tex = " ".join(tex.split())
    known = re.sub(r"\\(le|ge)\b", r"\\\1q", tex)
    outline = TextPath((0, 0), f"${known}$", EM, FontProperties(math_fontfamily="cm"))
    steps = "".join(
        COMMANDS[code] + " ".join(f"{x:.0f} {-y:.0f}" for x, y in points.reshape(-1, 2))
        for points, code in outline.iter_segments(simplify=False)
        if code in COMMANDS
    )
    box = outline.get_extents().padded(EM / 25)
    # As numbered characters, no part of the label can be taken for Markdown.
    label = re.sub(r"[\\*_`|:\[\]]", lambda match: f"&#{ord(match[0])};", html.escape(tex))
    return (
        f'<svg class="math" role="img" aria-label="{label}"'
        f' viewBox="{box.x0:.0f} {-box.y1:.0f} {box.width:.0f} {box.height:.0f}"'
        f' style="width: {box.width / EM:.2f}em; vertical-align: {box.y0 / EM:.2f}em">'
        f'<path d="{steps}"></path></svg>'
    )
