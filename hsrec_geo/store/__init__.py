"""Model folders, checkpoints and results: saved atomically, verified on loading, free of code."""

from typing import TYPE_CHECKING

from hsrec_geo.lazy import lazy_names
from hsrec_geo.store.contents import Contents, Revision
from hsrec_geo.store.folder import Conflict, check_writable, read_folder, write_folder
from hsrec_geo.store.manifest import CHECKPOINT_NAME
from hsrec_geo.store.outcome import EpochRecord, Outcome

if TYPE_CHECKING:
    from hsrec_geo.store.checkpoint import load_checkpoint, save_checkpoint
    from hsrec_geo.store.snapshot import Snapshot, load_model, save_model

__getattr__ = lazy_names(
    __name__,
    checkpoint="load_checkpoint save_checkpoint",
    snapshot="Snapshot load_model save_model",
)
