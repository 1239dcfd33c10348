"""Layers on plain tensors. Each works alone, in any model and any training loop."""

import hsrec_geo.pyg  # noqa: F401

from hsrec_geo.nn.additive_attention import AdditiveAttention
from hsrec_geo.nn.attention import AttentionBlock, CausalAttention, attention_entropy, take_last
from hsrec_geo.nn.candidate_paths import CandidatePaths, PathProfile
from hsrec_geo.nn.dropout import ByteDropout
from hsrec_geo.nn.feature_encoder import FeatureEncoder
from hsrec_geo.nn.fusion import ConcatFusion, ResidualFusion
from hsrec_geo.nn.gates import Gates
from hsrec_geo.nn.gnn import RGCN, LightPropagation
from hsrec_geo.nn.interaction_encoder import InteractionEncoder
from hsrec_geo.nn.interval_attention import IntervalAttention
from hsrec_geo.nn.item_encoder import ItemEncoder
from hsrec_geo.nn.path_encoder import PathEncoder
from hsrec_geo.nn.path_pooling import PathPooling
from hsrec_geo.nn.recency import RecencyDecay, TimeGapEmbedding, WaitEncoder
from hsrec_geo.nn.score_pooling import AttentionScorePooling, MaxScorePooling
from hsrec_geo.nn.shapes import fixed_shapes
from hsrec_geo.nn.table import Table

__all__ = [
    "RGCN",
    "AdditiveAttention",
    "AttentionBlock",
    "AttentionScorePooling",
    "ByteDropout",
    "CandidatePaths",
    "CausalAttention",
    "ConcatFusion",
    "FeatureEncoder",
    "Gates",
    "InteractionEncoder",
    "IntervalAttention",
    "ItemEncoder",
    "LightPropagation",
    "MaxScorePooling",
    "PathEncoder",
    "PathPooling",
    "PathProfile",
    "RecencyDecay",
    "ResidualFusion",
    "Table",
    "TimeGapEmbedding",
    "WaitEncoder",
    "attention_entropy",
    "fixed_shapes",
    "take_last",
]
