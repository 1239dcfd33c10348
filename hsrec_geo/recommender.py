"""The front door for models."""

import logging
import os
import threading
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import hsrec_geo.pyg  # noqa: F401

import pandas as pd
import torch
from torch_geometric.data import HeteroData

from hsrec_geo import evaluation, models, serving, store, train
from hsrec_geo.data import Corpus, Features
from hsrec_geo.errors import Diverged, InputError
from hsrec_geo.evaluation.completion import evaluate_facts
from hsrec_geo.explain import Report
from hsrec_geo.explain.explainer import ask_one, explain
from hsrec_geo.filenames import user_path
from hsrec_geo.io import Source
from hsrec_geo.models.spec import split_modules
from hsrec_geo.ranking.tracing import UntraceableError
from hsrec_geo.serving import GivenRules, History, Ids, Trained, Where, replay
from hsrec_geo.serving.completion import completion_of
from hsrec_geo.serving.front import BaseRecommender, Moment
from hsrec_geo.serving.lists import as_ids
from hsrec_geo.store import Outcome, Revision, Snapshot
from hsrec_geo.store.folder import is_export, revision_of
from hsrec_geo.store.journal import has_journal
from hsrec_geo.train.device import choose_device
from hsrec_geo.train.group import is_main_process
from hsrec_geo.transforms import Split

logger = logging.getLogger(__name__)

PathLike = str | os.PathLike[str]

_NO_EXPORT = "%s gets no model for serving without torch: %s"


class Recommender(BaseRecommender[Trained]):
    """Learns what each user will want next, recommends it, and says why.

    Threads may share one. Reading never waits; changes take turns, and each appears at once.

    Args:
        name: The model: ``hsrec``, ``hsrec-paper``, ``sasrec``, ``popular`` and so on. Or your
            own: a subclass of `models.Model`, or ``module:Class``.
        **settings: Changes to its defaults, such as ``dim``, ``epochs``, ``loss`` or ``seed``.
            ``encoder`` is the name of a GNN, or any PyG module, of which a copy is trained.
            ``pooling`` is any PyG aggregation, or its name.

    Example:
        >>> from hsrec_geo import Dataset
        >>> from hsrec_geo.datasets import synthetic
        >>> data = Dataset.from_frames(*synthetic(users=50, items=120))
        >>> model = Recommender("hsrec", epochs=1).fit(data)
        >>> list(model.recommend(users=["7"], k=3))
        ['user', 'rank', 'item', 'score', 'title']
    """

    def __init__(self, name: models.Named = "hsrec", **settings: Any) -> None:
        super().__init__()
        settings, modules = split_modules(settings)
        self.spec = models.ModelSpec.of(name, **modules)
        config = models.configure(self.spec, **settings)
        self.name = self.spec.name
        self.settings = {key: getattr(config, key) for key in settings}
        self._saving = threading.Lock()
        self._revisions: dict[Path, Revision] = {}

    def __repr__(self) -> str:
        settings = "".join(f", {key}={value!r}" for key, value in self.settings.items())
        return f"Recommender({self.name!r}{settings})"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_changing": None, "_saving": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _changing=threading.Lock(), _saving=threading.Lock())

    @property
    def model(self) -> models.Model:
        """The `torch.nn.Module`. Its `config` holds every setting, as chosen for the data."""
        return self.trained.model

    @property
    def data(self) -> Corpus:
        """The catalogue, the facts and the histories that are served from."""
        return self.trained.histories.materialised()

    @property
    def outcome(self) -> Outcome:
        """Each epoch's loss and validation figure, and which epoch was kept."""
        return self.trained.outcome

    def fit(
        self,
        data: Corpus | Split | HeteroData,
        *,
        checkpoint: PathLike | None = None,
        resume: bool = False,
        progress: bool = False,
    ) -> Self:
        """Trains from scratch. Ctrl-C ends training and keeps the best epoch so far.

        Args:
            data: A `Dataset` or a graph, to learn from all of it, or a split. After a split, the
                histories end before its test events, so `recommend` gives what `evaluate` judges.
            checkpoint: A file to write after each epoch.
            resume: Whether to go on from that file.
            progress: Whether to show progress on standard error.

        Returns:
            This recommender. If the call fails, it is as it was before.

        Raises:
            InputError: If there is nothing to learn from, or the checkpoint cannot be written or
                belongs to another run.
            FloatingPointError: If training diverges. The error's ``best`` is a recommender with
                the best epoch before that, or None.
        """
        run = {"checkpoint": checkpoint, "resume": resume, "progress": progress}
        with self._changing:
            return self._accept(train.train_anew(self.spec, self.settings, data, **run))

    def update(
        self,
        events: Source | None = None,
        kg: Source | None = None,
        items: Source | None = None,
        links: Source | None = None,
        *,
        features: Features | None = None,
        reading: Mapping[str, Any] | None = None,
        checkpoint: PathLike | None = None,
        resume: bool = False,
        progress: bool = False,
        **settings: Any,
    ) -> Self:
        """Goes on training, on the events that the model holds and on these new tables.

        Args:
            events: New events, of any users and items. Those already held are not doubled.
            kg: New facts.
            items: New or changed rows of the item table.
            links: New links from items to entities.
            features: New or changed dense features of items.
            reading: Options of `Dataset.from_files`, where these tables differ from the first.
            checkpoint: As for `fit`.
            resume: As for `fit`.
            progress: As for `fit`.
            **settings: Changes to how it is trained, such as ``epochs`` or ``learning_rate``.

        Returns:
            This recommender. If the call fails, it is as it was before.

        Raises:
            InputError: If a table cannot be used, or a setting would change the weights' shape.
            FloatingPointError: As for `fit`.
        """
        tables = {"events": events, "kg": kg, "items": items, "links": links, "features": features}
        run = {"checkpoint": checkpoint, "resume": resume, "progress": progress}
        with self._changing:
            self._catch_up()
            now = self.trained.snapshot()
            return self._accept(train.train_further(now, tables, reading or {}, settings, **run))

    def evaluate(self, split: Split) -> dict[str, Any]:
        """Measures how well the model predicts held-out events.

        Args:
            split: The split that the model was fitted on.

        Returns:
            How the model was trained, and the figures under ``valid`` and ``test``. Each has them
            against 100 negatives (``sampled``) and against the whole catalogue (``full``), as in
            ``result["test"]["full"]["ndcg@10"]``.

        Raises:
            InputError: If the model was trained on held-out events, or on other users or items.
        """
        ranked = rank_split(self.trained, split)
        if warning := ranked["test"].warning:
            logger.warning("%s", warning)
        return report_of(self.trained, split, ranked)

    def explain(
        self,
        user: str | int | None = None,
        item: Ids | None = None,
        *,
        history: History | None = None,
        k: int = 10,
        at: Moment | None = None,
        cart: History | None = None,
        allow: Ids | None = None,
        deny: Ids | None = None,
        where: Where | None = None,
        max_per: Mapping[str, int] | None = None,
        boost: Mapping[Any, float] | None = None,
        filter_seen: bool | None = None,
    ) -> Report:
        """Gives the reasons for items' scores, and their places in the list that `recommend` gives.

        Args:
            user: Whose scores.
            item: One or more items, by id or by title. By default, the user's best `k`.
            history: Events of a stranger, or fresh ones of `user`.
            k: How many recommendations to explain.
            at: As for `recommend`.
            cart: As for `recommend`.
            allow: As for `recommend`.
            deny: As for `recommend`.
            where: As for `recommend`.
            max_per: As for `recommend`.
            boost: As for `recommend`. It is the term ``boost``.
            filter_seen: As for `recommend`.

        Returns:
            A report. Print it, or call its `to_html` or `to_dict`.

        Raises:
            InputError: If an item is unknown, a title names several, or the arguments name no user
                or several.
        """
        trained = self.trained
        query = ask_one(trained, user, history, at, cart)
        rules = GivenRules(allow, deny, where, max_per, boost)
        return explain(trained, query, item, k, filter_seen, rules)

    def complete(self, head: str | int, relation: str, k: int = 10) -> pd.DataFrame:
        """Proposes facts that the graph lacks.

        Args:
            head: The id of an item or an entity.
            relation: The name of a relation, as written in the input.
            k: Most tails.

        Returns:
            The columns ``head``, ``relation``, ``rank``, ``tail`` and ``score``, best first.

        Raises:
            InputError: If the model was trained without the setting ``completion``, or has not
                learned this head or relation.
        """
        return serving.complete(self.trained, head, relation, k)

    def evaluate_facts(self, facts: Corpus | Source) -> dict[str, Any]:
        """Measures how well `complete` finds the tails of facts that the model was not given.

        Args:
            facts: A table of triples, or the data set from which some were taken before training.

        Returns:
            The filtered MRR and Hits@k, the number of ``facts`` that they rest on, and how many
            were ``skipped`` for a node or a relation that the model has not learned.

        Raises:
            InputError: If the model was trained without ``completion``, or no fact is left.
        """
        return evaluate_facts(completion_of(self.trained), self.trained.corpus, facts)

    def item_vectors(self) -> pd.DataFrame:
        """Gives the vector of every item in the catalogue.

        Returns:
            A row for each item, indexed by its id. The last column is the item's bias.

        Raises:
            InputError: If the model has no vectors.
        """
        return serving.item_vectors(self.trained)

    def user_vectors(
        self, users: Ids | None = None, *, histories: History | None = None
    ) -> pd.DataFrame:
        """Gives vectors whose inner product with an item's is its score, less paths and repeats.

        Args:
            users: As for `recommend`.
            histories: As for `recommend`.

        Returns:
            A row for each user, indexed by their id. The last column is 1, to meet the bias.

        Raises:
            InputError: If a user has no usable history, or the model has no vectors.
        """
        trained = self.trained
        return serving.user_vectors(trained, serving.ask(trained, users, histories))

    def export(self, folder: PathLike) -> list[Path]:
        """Writes all item and user vectors for a vector index, and the model for `Exported`.

        The model is saved as by `save`, with its users' events, and with its layers in ONNX. That
        takes the extra ``onnx``, a built-in model, and a folder that holds nothing but an earlier
        export. Otherwise only the vectors are written, and a warning says why.

        Args:
            folder: Where to write. It is created if it is missing.

        Returns:
            The paths of ``item_vectors.parquet`` and ``user_vectors.parquet``.

        Raises:
            InputError: If the model has no vectors, or a file cannot be written, or one of those
                names is taken by anything but an earlier export.
        """
        paths, place = serving.export(self.trained, folder), user_path(folder)
        try:
            store.check_writable(place)
            if revision_of(place) and not is_export(place):
                raise InputError("it holds a model that is no export, which stays as it is")
        except InputError as error:
            logger.warning(_NO_EXPORT, place, error)
        else:
            self._exported(folder, histories=True)
        return paths

    def add_items(
        self,
        items: Source | None = None,
        kg: Source | None = None,
        links: Source | None = None,
        *,
        features: Features | None = None,
        available_column: str | None = None,
    ) -> Self:
        """Adds items and their facts, without training. The old items keep their scores.

        Args:
            items: An item table. It may also change the titles and availability of old items.
            kg: Facts about those items.
            links: Those items, and the entities of `kg` that they are.
            features: Their dense features, if the model was trained with such.
            available_column: The column of `items` that says what may be recommended, unless it
                was named in training.

        Returns:
            This recommender.
        """
        with self._changing:
            self._trained = self.trained.with_items(
                available_column, items=items, kg=kg, links=links, features=features
            )
        return self

    def forget(self, users: Ids) -> Self:
        """Erases these users' ids, histories and own vectors. No old log brings them back.

        Args:
            users: One or more users. A saved folder holds them until the next `save`. Unknown ones
                are named in a warning.

        Returns:
            This recommender.
        """
        with self._changing:
            self._catch_up()
            self._trained = self.trained.without_users(as_ids(users))
        return self

    def save(self, path: PathLike, *, histories: bool = True) -> None:
        """Saves the model, so that it serves alone. Of `torchrun`'s processes, the first writes.

        Args:
            path: A new or empty folder, or that of a model. A save that fails or is killed leaves
                that model as it was. An export stays one, and its vectors are written anew.
            histories: Whether to keep users' ids and events. Without them, each request must
                bring its own.

        Raises:
            InputError: If the folder holds other files but no model, cannot be written, or has
                been saved to by someone else since this model was loaded from it or saved there.
        """
        if not is_main_process():
            return
        store.check_writable(path)
        export = is_export(user_path(path))
        if not (export and self._exported(path, histories)):
            self._save(path, histories)
        if export and (trained := self.trained).scorer.vectors() is not None:
            serving.export(trained if histories else Trained.of(trained.anonymous()), path)

    def _exported(self, path: PathLike, histories: bool) -> bool:
        """Saves an export, or else warns why this model cannot be one."""
        try:
            self._save(path, histories, export=True)
        except UntraceableError as error:
            logger.warning(_NO_EXPORT, path, error)
            return False
        return True

    def _save(self, path: PathLike, histories: bool, export: bool = False) -> None:
        folder = user_path(path).resolve()
        served = any(map(has_journal, [folder, *self._revisions]))
        with self._changing if served else nullcontext(), self._saving:
            if served:
                self._catch_up(folder)
            trained = self.trained
            now = trained.snapshot() if histories else trained.anonymous()
            parts = trained.packed(now) if export else {}
            revision = store.save_model(now, path, self._revisions.get(folder), parts)
            self._revisions = self._revisions | {folder: revision}
            if served:
                replay.erase_saved(self.trained, folder)

    @classmethod
    def load(
        cls,
        path: PathLike,
        *,
        device: str = "auto",
        model: models.Named | None = None,
        encoder: torch.nn.Module | None = None,
        pooling: torch.nn.Module | None = None,
    ) -> Self:
        """Loads a saved model, with the events that `hsrec serve` has taken on its folder.

        Nothing that the folder names is ever imported.

        Args:
            path: The folder.
            device: ``auto``, ``cpu``, ``cuda`` or ``cuda:N``.
            model: Its class, if that is your own.
            encoder: A module of the shape of its custom encoder, if it has one.
            pooling: The same, for an aggregation that PyG cannot build from its name.

        Returns:
            A trained recommender.

        Raises:
            InputError: If the folder is missing, damaged, not a model or of a newer format.
        """
        place = choose_device(str(device))
        saved, revision = store.load_model(
            path, str(device), model, encoder=encoder, pooling=pooling
        )
        saved.model.to(place)
        recommender = cls(saved.spec)._accept(saved)
        folder = user_path(path).resolve()
        recommender._revisions = {folder: revision}
        if replay.catch_up(recommender.trained, folder, revision):
            return recommender
        return cls.load(path, device=device, model=model, encoder=encoder, pooling=pooling)

    def _catch_up(self, *others: Path) -> None:
        """Observes the events that servers have taken on this model's folders, and on others."""
        for folder in dict.fromkeys([*self._revisions, *others]):
            if not replay.catch_up(self.trained, folder, self._revisions.get(folder)):
                logger.warning("%s has a newer model: load it for its server's events", folder)

    def _accept(self, result: Snapshot) -> Self:
        """Serves a model from now on, unless its training diverged."""
        outcome = result.outcome
        if outcome.diverged:
            best = replace(result, outcome=replace(outcome, diverged=False))
            raise Diverged(
                f"the loss or the scores are no longer finite in epoch {len(outcome.epochs) + 1}:"
                f" lower the setting learning_rate, which is {result.model.config.learning_rate:g}",
                type(self)(self.spec)._accept(best) if outcome.best_epoch else None,
                len(outcome.epochs),
            )
        self._trained, self.settings = Trained.of(result), result.settings
        return self


def rank_split(trained: Trained, split: Split) -> dict[str, evaluation.Result]:
    """A model's ranks of the `test` targets of a split, and of the `valid` ones if it may."""
    evaluation.check_held_out(split)
    learned = trained.outcome.validation is not None and bool(
        (trained.cutoff.covers(split.data.interactions) & split.valid).any()
    )
    evaluation.check_fair(split, trained.model, trained.corpus, trained.cutoff, learned)
    parts = {"test": split.test} if learned else {"valid": split.valid, "test": split.test}
    return {name: evaluation.rank_held_out(trained.ranker, split, x) for name, x in parts.items()}


def report_of(
    trained: Trained, split: Split, ranked: dict[str, evaluation.Result]
) -> dict[str, Any]:
    """What `Recommender.evaluate` returns, given the result of `rank_split`."""
    about = {"split": split.name, "valid": trained.outcome.validation}
    return trained.describe() | about | {name: part.metrics() for name, part in ranked.items()}
