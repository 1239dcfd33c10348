"""The models, each with a typed config, and the registry that finds them by name."""

from hsrec_geo.models.base import Domain, Model, State, VectorModel
from hsrec_geo.models.blueprint import Blueprint, Named, build, configure
from hsrec_geo.models.bpr import BPR, BPRConfig
from hsrec_geo.models.config import Config
from hsrec_geo.models.embedding import EmbeddingConfig, EmbeddingModel, SequenceModel
from hsrec_geo.models.entropy import Entropy, EntropyConfig
from hsrec_geo.models.gru4rec import GRU4Rec, GRU4RecConfig
from hsrec_geo.models.hsrec import HSRec
from hsrec_geo.models.hsrec_config import HSRecConfig, HSRecPaperConfig
from hsrec_geo.models.narm import NARM, NARMConfig
from hsrec_geo.models.ncf import NCF, NCFConfig
from hsrec_geo.models.popular import Popular, PopularConfig
from hsrec_geo.models.registry import MODELS
from hsrec_geo.models.sasrec import SASRec, SASRecConfig
from hsrec_geo.models.tensor import TensorConfig, TensorFactorisation
from hsrec_geo.models.tisasrec import TiSASRec, TiSASRecConfig

__all__ = [
    "BPR",
    "MODELS",
    "NARM",
    "NCF",
    "BPRConfig",
    "Blueprint",
    "Config",
    "Domain",
    "EmbeddingConfig",
    "EmbeddingModel",
    "Entropy",
    "EntropyConfig",
    "GRU4Rec",
    "GRU4RecConfig",
    "HSRec",
    "HSRecConfig",
    "HSRecPaperConfig",
    "Model",
    "NARMConfig",
    "NCFConfig",
    "Named",
    "Popular",
    "PopularConfig",
    "SASRec",
    "SASRecConfig",
    "SequenceModel",
    "State",
    "TensorConfig",
    "TensorFactorisation",
    "TiSASRec",
    "TiSASRecConfig",
    "VectorModel",
    "build",
    "configure",
]
