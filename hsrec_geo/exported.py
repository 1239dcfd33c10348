"""The front door for an export, which needs no torch."""

import os
from importlib.util import find_spec
from typing import Self

from hsrec_geo.errors import InputError
from hsrec_geo.filenames import user_path
from hsrec_geo.serving import replay
from hsrec_geo.serving.front import BaseRecommender
from hsrec_geo.serving.packing import unpack
from hsrec_geo.serving.served import Served
from hsrec_geo.store.folder import read_folder


class Exported(BaseRecommender[Served]):
    """A folder of `Recommender.export`, run by ONNX Runtime. It gives the lists of its model.

    It has the `recommend`, `stream`, `rank`, `similar` and `observe` of a `Recommender`. For all
    else, `Recommender.load` opens the same folder.
    """

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Loads an export, with the events that `hsrec serve` has taken on its folder.

        Raises:
            InputError: If the folder is missing, damaged or no export, or ONNX Runtime is missing.
        """
        contents = read_folder(path, export=True)
        if not find_spec("onnxruntime"):
            raise InputError("an export is run by ONNX Runtime: pip install onnxruntime")
        served = unpack(contents)
        whole = replay.catch_up(served, user_path(path).resolve(), contents.revision)
        return cls(served) if whole else cls.load(path)
