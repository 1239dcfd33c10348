"""Model folders, checkpoints and results: saved atomically, verified on loading, free of code."""

from hsrec_geo.store.checkpoint import CHECKPOINT_NAME, load_checkpoint, save_checkpoint
from hsrec_geo.store.contents import Contents, Revision
from hsrec_geo.store.folder import Conflict, check_writable, read_folder, write_folder

__all__ = [
    "CHECKPOINT_NAME",
    "Conflict",
    "Contents",
    "Revision",
    "check_writable",
    "load_checkpoint",
    "read_folder",
    "save_checkpoint",
    "write_folder",
]
