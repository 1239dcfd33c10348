"""The progress bar."""

from contextlib import suppress
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from hsrec_geo.store import Outcome


class _Console(Console):
    """Training goes on when its progress can no longer be shown."""

    def on_broken_pipe(self) -> None:
        self.quiet = True  # rich would end the process.


class ProgressBar:
    """A bar for the running epoch and a line for each finished one, on standard error."""

    def __init__(self, shown: bool) -> None:
        self.bar = Progress(
            TextColumn("{task.description}"),
            BarColumn(),
            TimeElapsedColumn(),
            console=(console := _Console(stderr=True, quiet=not shown, highlight=False)),
            transient=True,
            redirect_stdout=False,
            disable=not (shown and console.is_interactive),
        )
        self.task = self.bar.add_task("training")

    def __enter__(self) -> Self:
        self.bar.start()
        return self

    def __exit__(self, *exception: object) -> None:
        with suppress(OSError):
            self.bar.stop()

    def step(self, done: int, total: int) -> None:
        self.bar.update(self.task, completed=done, total=total + 1)

    def epoch(self, outcome: Outcome) -> None:
        number, record = len(outcome.epochs), outcome.epochs[-1]
        line = f"epoch {number:3d}  {record.train_seconds:5.1f} s  loss {record.loss:.4f}"
        if record.ndcg is not None:
            line += f"  validation NDCG@10 {record.ndcg:.4f}"
            line += "  best" if outcome.best_epoch == number else ""
        with suppress(OSError):
            self.bar.console.print(line)
