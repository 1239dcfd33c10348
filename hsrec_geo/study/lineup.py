"""Which settings go to which of the models that are compared."""

from collections.abc import Mapping, Sequence
from typing import Any

from hsrec_geo.errors import InputError, unknown
from hsrec_geo.study.runs import setting_names


def line_up(names: Sequence[str], settings: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Each model's settings: those of `settings` that it has, and its own as ``MODEL.KEY``."""
    if not names:
        raise InputError("there is no model to compare: name some, such as hsrec and sasrec")
    known = {name: setting_names(name) for name in names}
    if len(known) < len(names):
        raise InputError(f"the model {max(names, key=names.count)} is named twice: name it once")

    lineup: dict[str, dict[str, Any]] = {name: {} for name in names}
    # A model's own settings come last, so they win over the shared ones.
    for key in sorted(settings, key=lambda key: "." in key):
        for name in _addressees(key, known):
            lineup[name][key.rpartition(".")[2]] = settings[key]
    return lineup


def _addressees(key: str, known: Mapping[str, list[str]]) -> list[str]:
    name, dot, setting = key.rpartition(".")
    if not dot:
        if owners := [name for name, own in known.items() if key in own]:
            return owners
        raise unknown("setting", key, sorted(set().union(*known.values())))
    if name not in known:
        raise InputError(f"setting {key} is for none of the models compared: {', '.join(known)}")
    if setting == "seed":
        raise InputError(f"setting {key} would give that model other negatives: set seed for all")
    return [name]
