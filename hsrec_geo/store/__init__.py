"""Model folders, checkpoints and results: saved atomically, verified on loading, free of code."""

from hsrec_geo.store.checkpoint import CHECKPOINT_NAME, load_checkpoint, save_checkpoint
from hsrec_geo.store.contents import Contents, Revision
from hsrec_geo.store.folder import Conflict, check_writable, read_folder, write_folder
from hsrec_geo.store.outcome import EpochRecord, Outcome
from hsrec_geo.store.snapshot import Snapshot, load_model, save_model
