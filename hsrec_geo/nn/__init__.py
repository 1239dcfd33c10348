"""Layers on plain tensors. Each works alone, in any model and any training loop."""

from hsrec_geo.nn.attention import AttentionBlock, CausalAttention
from hsrec_geo.nn.candidate_paths import CandidatePaths, PathProfile
from hsrec_geo.nn.dropout import ByteDropout
from hsrec_geo.nn.fusion import ConcatFusion, ResidualFusion
from hsrec_geo.nn.interaction_encoder import InteractionEncoder
from hsrec_geo.nn.item_encoder import ItemEncoder
from hsrec_geo.nn.path_encoder import PathEncoder
from hsrec_geo.nn.path_pooling import PathPooling
from hsrec_geo.nn.recency import RecencyDecay, TimeGapEmbedding
from hsrec_geo.nn.table import Table

__all__ = [
    "AttentionBlock",
    "ByteDropout",
    "CandidatePaths",
    "CausalAttention",
    "ConcatFusion",
    "InteractionEncoder",
    "ItemEncoder",
    "PathEncoder",
    "PathPooling",
    "PathProfile",
    "RecencyDecay",
    "ResidualFusion",
    "Table",
    "TimeGapEmbedding",
]
