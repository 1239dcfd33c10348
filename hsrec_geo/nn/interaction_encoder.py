"""HSRec's interaction-level attention."""

from hsrec_geo.nn.attention import CausalAttention


class InteractionEncoder(CausalAttention):
    """Reads a user's interest from the pooled paths of their events (HSRec, equation 15).

    It is causal self-attention whose tokens are the outputs of `PathPooling`, one an event.
    Arguments and shapes are those of `CausalAttention`.
    """
