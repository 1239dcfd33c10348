"""The models, each with a typed config, and the registry that finds them by name."""

import hsrec_geo.pyg  # noqa: F401

from hsrec_geo.models.base import Domain, Model, State, VectorModel
from hsrec_geo.models.baselines.base import Baseline
from hsrec_geo.models.baselines.collaborative import CollaborativeConfig
from hsrec_geo.models.baselines.config import BaselineConfig
from hsrec_geo.models.baselines.ease import EASE, EASEConfig
from hsrec_geo.models.baselines.frequency import Frequency, FrequencyConfig
from hsrec_geo.models.baselines.itemknn import ItemKNN, ItemKNNConfig
from hsrec_geo.models.baselines.sknn import SessionKNN, SessionKNNConfig
from hsrec_geo.models.baselines.tifuknn import TIFUKNN, TIFUKNNConfig
from hsrec_geo.models.baselines.transitions import Transitions, TransitionsConfig
from hsrec_geo.models.baselines.trending import Trending
from hsrec_geo.models.bpr import BPR, BPRConfig
from hsrec_geo.models.config import Config, TrainingConfig
from hsrec_geo.models.embedding import EmbeddingConfig, EmbeddingModel, SequenceModel
from hsrec_geo.models.entropy import Entropy, EntropyConfig
from hsrec_geo.models.gru4rec import GRU4Rec, GRU4RecConfig
from hsrec_geo.models.hsrec import HSRec, HSRecConfig, HSRecPaperConfig
from hsrec_geo.models.narm import NARM, NARMConfig
from hsrec_geo.models.ncf import NCF, NCFConfig
from hsrec_geo.models.popular import Popular, PopularConfig
from hsrec_geo.models.registry import MODELS
from hsrec_geo.models.sasrec import SASRec, SASRecConfig
from hsrec_geo.models.spec import ModelSpec, Named, build, configure
from hsrec_geo.models.tensor import TensorConfig, TensorFactorisation
from hsrec_geo.models.term import Term
from hsrec_geo.models.tisasrec import TiSASRec, TiSASRecConfig

__all__ = [
    "BPR",
    "EASE",
    "MODELS",
    "NARM",
    "NCF",
    "TIFUKNN",
    "BPRConfig",
    "Baseline",
    "BaselineConfig",
    "CollaborativeConfig",
    "Config",
    "Domain",
    "EASEConfig",
    "EmbeddingConfig",
    "EmbeddingModel",
    "Entropy",
    "EntropyConfig",
    "Frequency",
    "FrequencyConfig",
    "GRU4Rec",
    "GRU4RecConfig",
    "HSRec",
    "HSRecConfig",
    "HSRecPaperConfig",
    "ItemKNN",
    "ItemKNNConfig",
    "Model",
    "ModelSpec",
    "NARMConfig",
    "NCFConfig",
    "Named",
    "Popular",
    "PopularConfig",
    "SASRec",
    "SASRecConfig",
    "SequenceModel",
    "SessionKNN",
    "SessionKNNConfig",
    "State",
    "TIFUKNNConfig",
    "TensorConfig",
    "TensorFactorisation",
    "Term",
    "TiSASRec",
    "TiSASRecConfig",
    "TrainingConfig",
    "Transitions",
    "TransitionsConfig",
    "Trending",
    "VectorModel",
    "build",
    "configure",
]
