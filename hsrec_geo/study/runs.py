"""What a series of training runs needs: one split, checks beforehand, and a way to stop."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from hsrec_geo import models
from hsrec_geo.dataset import Dataset
from hsrec_geo.errors import InputError
from hsrec_geo.loader import Histories, Statistics
from hsrec_geo.recommender import Recommender
from hsrec_geo.serving import Trained
from hsrec_geo.train.device import choose_device
from hsrec_geo.transforms import Split


def as_split(data: Dataset | Split) -> Split:
    """The split itself, or a data set's default one."""
    if not isinstance(data, Dataset | Split):
        raise InputError(
            f"the data must be a Dataset or a split of one, not {type(data).__name__}:"
            " read tables with Dataset.from_files or Dataset.from_frames"
        )
    return data if isinstance(data, Split) else data.split()


def setting_names(name: str) -> list[str]:
    """The settings that a model has."""
    return [field.name for field in fields(models.configure(name))]


def check_settings(name: str, settings: Mapping[str, Any], split: Split) -> None:
    """Raises the `InputError` that training with these settings would, naming the model."""
    try:
        config, split = models.configure(name, **settings).filtered(split)
        histories = Histories.from_graph(split.data.graph, split.data.timed, split.train)
        choose_device(config.fitted(Statistics.of(histories)).device)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error


def train_whole(name: str, settings: Mapping[str, Any], split: Split, progress: bool) -> Trained:
    """Trains to the end. Ctrl-C is passed on, as a run cut short would be compared unfairly."""
    trained = Recommender(name, **settings).fit(split, progress=progress).trained
    if trained.outcome.interrupted:
        raise KeyboardInterrupt
    return trained
