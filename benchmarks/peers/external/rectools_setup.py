"""What the scripts that run RecTools share.

RecTools needs numpy below 2, so they run in an environment of its own:

    python -m venv rectools && rectools/bin/pip install torch==2.13.0
    rectools/bin/pip install "rectools[torch]==0.19.0" torch==2.13.0
"""

from typing import Any

import pandas as pd
from pytorch_lightning import Trainer


def interactions(events: pd.DataFrame) -> pd.DataFrame:
    """Events as RecTools takes them. Its sorts are stable, so ties keep our order."""
    return events.assign(datetime=pd.to_datetime(events["datetime"]), weight=1.0)


def quiet_trainer(device: str = "cpu", **options: Any) -> Trainer:
    """A trainer that spends no time on logs, bars or checkpoints."""
    quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
    return Trainer(accelerator=device, devices=1, enable_checkpointing=False, **quiet, **options)
