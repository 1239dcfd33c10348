"""Models by name."""

from hsrec_geo.models.base import Model
from hsrec_geo.models.baselines.config import BaselineConfig
from hsrec_geo.models.baselines.ease import EASE, EASEConfig
from hsrec_geo.models.baselines.frequency import Frequency, FrequencyConfig
from hsrec_geo.models.baselines.itemknn import ItemKNN, ItemKNNConfig
from hsrec_geo.models.baselines.sknn import SessionKNN, SessionKNNConfig
from hsrec_geo.models.baselines.tifuknn import TIFUKNN, TIFUKNNConfig
from hsrec_geo.models.baselines.transitions import Transitions, TransitionsConfig
from hsrec_geo.models.baselines.trending import Trending
from hsrec_geo.models.bpr import BPR, BPRConfig
from hsrec_geo.models.config import Config
from hsrec_geo.models.entropy import Entropy, EntropyConfig
from hsrec_geo.models.gru4rec import GRU4Rec, GRU4RecConfig
from hsrec_geo.models.hsrec import HSRec
from hsrec_geo.models.hsrec.config import HSRecConfig, HSRecPaperConfig
from hsrec_geo.models.narm import NARM, NARMConfig
from hsrec_geo.models.ncf import NCF, NCFConfig
from hsrec_geo.models.popular import Popular, PopularConfig
from hsrec_geo.models.sasrec import SASRec, SASRecConfig
from hsrec_geo.models.tensor import TensorConfig, TensorFactorisation
from hsrec_geo.models.tisasrec import TiSASRec, TiSASRecConfig

MODELS: dict[str, tuple[type[Model], type[Config]]] = {
    "hsrec": (HSRec, HSRecConfig),
    "hsrec-paper": (HSRec, HSRecPaperConfig),
    "entropy": (Entropy, EntropyConfig),
    "sasrec": (SASRec, SASRecConfig),
    "tisasrec": (TiSASRec, TiSASRecConfig),
    "gru4rec": (GRU4Rec, GRU4RecConfig),
    "narm": (NARM, NARMConfig),
    "bpr": (BPR, BPRConfig),
    "ncf": (NCF, NCFConfig),
    "tensor": (TensorFactorisation, TensorConfig),
    "popular": (Popular, PopularConfig),
    "trending": (Trending, BaselineConfig),
    "frequency": (Frequency, FrequencyConfig),
    "itemknn": (ItemKNN, ItemKNNConfig),
    "ease": (EASE, EASEConfig),
    "transitions": (Transitions, TransitionsConfig),
    "tifuknn": (TIFUKNN, TIFUKNNConfig),
    "sknn": (SessionKNN, SessionKNNConfig),
}
