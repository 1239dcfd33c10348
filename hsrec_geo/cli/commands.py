"""What each command does: a few calls of the Python interface, and printing."""

import logging
import tempfile
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NoReturn

from hsrec_geo import models, serving, store, study
from hsrec_geo.cli import inputs, options, show, source
from hsrec_geo.cli.status import FAILED, INTERRUPTED, Terminated
from hsrec_geo.data import summarise
from hsrec_geo.data.ledger import Ledger
from hsrec_geo.dataset import Dataset
from hsrec_geo.datasets import synthetic
from hsrec_geo.errors import Diverged, InputError
from hsrec_geo.evaluation import check_held_out
from hsrec_geo.explain import Report
from hsrec_geo.recommender import Recommender
from hsrec_geo.train.group import ProcessLost, on_first

logger = logging.getLogger(__name__)

_DEMO_SETTINGS = {"dim": 32, "epochs": 6, "max_length": 20, "learning_rate": 0.01}


def _once(command: Callable[[Namespace], int]) -> Callable[[Namespace], int]:
    """Of `torchrun`'s processes, only the first reads, prints and writes. The others train."""
    return lambda arguments: on_first(partial(command, arguments))


def demo(arguments: Namespace) -> None:
    """Trains on generated films, and explains some recommendations."""
    _check_page(arguments.html)
    data = Dataset.from_files(*synthetic(users=600, items=480))
    split = data.split()
    model = Recommender("hsrec", **_settings("hsrec", _DEMO_SETTINGS, arguments.settings))
    model.fit(split, progress=not arguments.quiet)
    results = [model.evaluate(split), Recommender("popular").fit(split).evaluate(split)]
    report = model.explain("1", k=3)
    _save_page(report, arguments.html)
    show.demo(data.summary(), results, report)


def inspect(arguments: Namespace) -> None:
    """Describes the data."""
    summary = source.dataset(arguments).summary()
    (show.document if arguments.json else show.summary)(summary)


@_once
def evaluate(arguments: Namespace) -> int:
    """Splits, trains and reports."""
    model, data = _untrained(arguments), source.dataset(arguments)
    split = data.split(arguments.split)
    check_held_out(split)
    if arguments.export is not None:
        study.check_export(arguments.export, spare=inputs.files(arguments))
    model.fit(split, progress=not arguments.quiet)
    result = {"data": data.summary()} | model.evaluate(split)
    try:
        (show.document if arguments.json else show.evaluation)(result)
    finally:  # Neither result is lost because the other cannot be written.
        if arguments.export is not None:
            study.export_evaluation(model, split, arguments.export)
            logger.info("Wrote the split, negatives and ranks to %s", arguments.export)
    return INTERRUPTED if model.outcome.interrupted else 0


@_once
def compare(arguments: Namespace) -> int:
    """Sets models side by side."""
    _check_page(arguments.html)
    data = source.dataset(arguments)
    result = study.compare(
        data.split(arguments.split),
        arguments.models and list(chain.from_iterable(arguments.models)),
        settings=dict(arguments.settings),
        seeds=arguments.seeds,
        progress=not arguments.quiet,
    )
    try:
        if arguments.json:
            show.document({"data": data.summary()} | result.to_dict())
        else:
            show.comparison(data.summary(), result)
    finally:
        _save_page(result, arguments.html)
    return INTERRUPTED if result.interrupted else FAILED if result.unfinished else 0


@_once
def tune(arguments: Namespace) -> int:
    """Searches settings."""
    model, data = _untrained(arguments), source.dataset(arguments)
    result = study.tune(
        data.split(arguments.split),
        model.name,
        trials=arguments.trials,
        settings=model.settings,
        checkpoint=arguments.checkpoint,
        progress=not arguments.quiet,
    )
    if arguments.json:
        show.document({"data": data.summary()} | result.to_dict())
    else:
        show.search(data.summary(), result)
    return INTERRUPTED if result.interrupted else 0


@_once
def train(arguments: Namespace) -> int:
    """Trains and saves. The checkpoint stays for as long as there is something to resume."""
    store.check_writable(arguments.out)
    checkpoint = arguments.out / store.CHECKPOINT_NAME
    with _advising(checkpoint, KeyboardInterrupt, Terminated, ProcessLost):
        model = _trained(arguments, checkpoint)
    try:
        with _advising(checkpoint, BaseException):
            model.save(arguments.out)
    except store.Conflict:
        _save_aside(model, arguments, checkpoint)
    if not model.outcome.interrupted:
        checkpoint.unlink(missing_ok=True)
    summary = summarise(model.data)
    counts = {key: summary[key] for key in ("users", "items", "events", "triples")}
    result = {"out": str(arguments.out), "data": counts} | model.trained.describe()
    (show.document if arguments.json else show.training)(result)
    return INTERRUPTED if model.outcome.interrupted else 0


def explain(arguments: Namespace) -> None:
    """Prints the reasons behind a user's scores."""
    _check_page(arguments.html)
    model = _loaded(arguments)
    report = model.explain(
        arguments.user,
        arguments.item,
        history=arguments.history,
        k=arguments.k,
        at=arguments.at,
        cart=arguments.cart,
        **options.rules(arguments),
    )
    _save_page(report, arguments.html)
    if arguments.json:
        show.explanations(report, arguments.attention)
    else:
        print(report.to_text(history=arguments.attention))


def export(arguments: Namespace) -> None:
    """Writes the vectors, and the model for ONNX Runtime."""
    paths = _loaded(arguments).export(arguments.out)
    if arguments.json:
        show.document(dict(zip(("items", "users"), map(str, paths), strict=True)))
    else:
        print(*paths, sep="\n")


def _trained(arguments: Namespace, checkpoint: Path) -> Recommender:
    run = {"checkpoint": checkpoint, "resume": arguments.resume, "progress": not arguments.quiet}
    if arguments.sharded:
        return _untrained(arguments).fit(source.shards(arguments), **run)
    if arguments.start is None:
        return _untrained(arguments).fit(source.dataset(arguments), **run)
    model = Recommender.load(arguments.start, model=arguments.model)
    run |= _settings(model.name, model.settings, arguments.settings)
    return model.update(**source.additions(arguments), **run)


def _save_aside(model: Recommender, arguments: Namespace, checkpoint: Path) -> NoReturn:
    """Keeps a model whose folder changed while it trained, less the users erased meanwhile."""
    out, ledger = (
        arguments.out.resolve(),
        Ledger.from_tables(store.read_folder(arguments.out).tables),
    )
    own, users = model.data.ledger, filter(None, model.data.users.ids())
    erased = [user for user in users if ledger.start_of(user) not in (None, own.start_of(user))]
    aside = tempfile.mkdtemp(prefix=f"{out.name}-unsaved-", dir=out.parent)
    model.forget(erased).save(aside)
    checkpoint.unlink(missing_ok=True)
    raise InputError(
        f"{arguments.out} has changed since training began, so it is left as it is. The new model"
        f" is in {aside}, without that change. To get both, run this command again"
    )


@contextmanager
def _advising(checkpoint: Path, *faults: type[BaseException]) -> Iterator[None]:
    """Adds to these faults, and to divergence, how to get at what the checkpoint holds."""
    try:
        yield
    except Diverged as error:
        if error.best:
            error.add_note(
                f"Or, to save the best epoch so far, add --resume --set epochs={error.epochs}"
            )
        raise
    except faults as error:
        if checkpoint.exists():
            error.add_note("Training is kept in a checkpoint: run the same command with --resume")
        raise


def _loaded(arguments: Namespace) -> Recommender:
    return Recommender.load(arguments.folder, device=arguments.device, model=arguments.model)


def _untrained(arguments: Namespace) -> Recommender:
    name = arguments.model or "hsrec"
    return Recommender(name, **_settings(name, {}, arguments.settings))


def _settings(name: str, base: dict[str, Any], changes: list[tuple[str, str]]) -> dict[str, Any]:
    """Checked here, so that no key of `--set` is taken for another argument of a call."""
    settings = base | dict(changes)
    models.configure(name, **settings)
    return settings


def _check_page(path: Path | None) -> None:
    if path is not None:
        serving.check_page(path)


def _save_page(report: Report | study.Comparison, path: Path | None) -> None:
    if path is not None:
        serving.write_page(report.to_html(), path)
        logger.info("Wrote %s", path)
