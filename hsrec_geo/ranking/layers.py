"""What a `Network` does, by a model's own modules. Tracing records these very functions."""

from torch import Tensor

from hsrec_geo.loader import Batch
from hsrec_geo.models import HSRec, Model, VectorModel
from hsrec_geo.models.hsrec.facts import FactsTerm

_SCORING = ("score", "draft", "refine", "centred")


def is_inner_product(model: Model) -> bool:
    """Whether an `Encoding` holds all that a model has learned of a user."""
    if isinstance(model, HSRec):
        ours = all(type(term) is FactsTerm for term in model.terms.values())
        return ours and len(model.terms) <= 1 and _scores_as(model, HSRec)
    return isinstance(model, VectorModel) and _scores_as(model, VectorModel)


def encode(model: VectorModel, batch: Batch) -> tuple[Tensor, ...]:
    """The fields of an `Encoding`."""
    state, gated = model.encode(batch), getattr(model, "gated", None)
    dense, profile = model.user_vectors(state)[:, 0], state.profile
    mean = dense[:, 0] * 0 if gated is None else dense @ gated.centre
    if profile is None or not isinstance(model, HSRec):
        return dense, mean, batch.length[:0], batch.length[:0], mean[:0]
    return dense, mean, profile.row, profile.key, profile.value[:, 0]


def gate(model: VectorModel, values: Tensor, context: Tensor) -> Tensor:
    """The scores ``[R, N]`` for values ``[F, R, N]`` and a context ``[G, R]``."""
    return model.get_submodule("gated")(values.permute(1, 2, 0).contiguous(), context.T)


def item_keys(model: VectorModel, items: Tensor) -> Tensor:
    """``[N, K]``, the sparse part of the vectors of `items`."""
    terms = list(model.terms.values()) if isinstance(model, HSRec) else []
    return terms[0].keys_of(items) if terms else items.new_empty(len(items), 0)


def _scores_as(model: Model, base: type[Model]) -> bool:
    return all(getattr(type(model), name, None) is getattr(base, name, None) for name in _SCORING)
