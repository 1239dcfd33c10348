"""The map between a user's own ids and the integers that tensors hold."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from hsrec_geo.io.cells import codes, distinct, to_ids
from hsrec_geo.io.ids import bare, find_marks

# Arrow hashes the whole vocabulary at each call, which only a long query repays.
_LONG_QUERY = 2_000


class Vocabulary:
    """Numbers string ids from zero. It never changes, so threads can share it.

    An id that is not held as it is written is also looked for in its other spelling: ``17`` for
    ``17.0``, an IRI with or without its angle brackets.

    Args:
        ids: Distinct ids, in the order of their numbers.

    Example:
        >>> items = Vocabulary().extend(["b", "007", "b"]).extend(["a"])
        >>> items.indices(["007", "7", "a"]).tolist()
        [0, -1, 2]
    """

    def __init__(self, ids: Iterable[Any] = ()) -> None:
        self.array = to_ids(ids)

    def __len__(self) -> int:
        return len(self.array)

    def __contains__(self, id_: object) -> bool:
        return bool(self.indices([id_])[0] >= 0)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Vocabulary) and self.array.equals(other.array)

    def __repr__(self) -> str:
        return f"Vocabulary({len(self):,} ids)"

    def holds(self, ids: Any) -> bool:
        """Whether `ids` is a short list, all held as they are written, which needs no Arrow."""
        if type(ids) is not list or not 0 < len(ids) < _LONG_QUERY:
            return False
        return all(type(id_) is str and id_ in self._numbers for id_ in ids)

    def indices(self, ids: Iterable[Any]) -> np.ndarray:
        """Returns the number of each id, or -1 for an unknown one."""
        if isinstance(ids, pa.DictionaryArray):
            return np.append(self.indices(ids.dictionary), -1)[codes(ids)]
        if self.holds(ids):
            return np.array([self._numbers[id_] for id_ in ids], np.int64)
        query = to_ids(ids)
        numbers = self._exactly(query)
        if len(self) and (unknown := numbers < 0).any():
            other = bare(written := query.filter(unknown))
            if self._bare or other is not written:
                numbers[unknown] = (self._bare or self)._exactly(other)
        return numbers

    def spelled(self, ids: Iterable[Any]) -> pa.Array:
        """Returns each id as it is held, and an unknown one as it is given."""
        query = to_ids(ids)
        if (self._bare is None and bare(query) is query) or (self._exactly(query) >= 0).all():
            return query
        numbers = self.indices(query)
        return pc.coalesce(self.array.take(pa.array(numbers, mask=numbers < 0)), query)

    def ids(self, indices: ArrayLike | None = None) -> np.ndarray:
        """Returns the ids with these numbers (all by default), ``None`` for an erased one."""
        return self._ids.copy() if indices is None else self._ids[np.asarray(indices, np.int64)]

    def extend(self, ids: Iterable[Any]) -> "Vocabulary":
        """Returns a vocabulary in which the new ones among ``ids`` follow, in sorted order."""
        given = distinct(ids)
        held = self._exactly(given)
        new = given.filter(held < 0)
        # 7.0 is the 7 that is held, unless they come side by side.
        twin = self.indices(new)
        new = new.filter((twin < 0) | np.isin(twin, held))
        return Vocabulary(pa.concat_arrays([self.array, new.sort()])) if len(new) else self

    def select(self, keep: np.ndarray) -> "Vocabulary":
        """Returns the ids under a mask, numbered anew in the same order."""
        return Vocabulary(self.array.filter(keep))

    def erase(self, mask: np.ndarray) -> "Vocabulary":
        """Returns a vocabulary without the ids under a mask. All others keep their numbers."""
        return Vocabulary(pc.if_else(mask, None, self.array))

    @cached_property
    def twins(self) -> frozenset[str]:
        """The ids such as ``7.0`` that are held beside their other spelling."""
        if self._bare is None:
            return frozenset()
        other = self._exactly(self._bare.array)
        return frozenset(self.ids(np.flatnonzero((other >= 0) & (other != np.arange(len(self))))))

    @cached_property
    def marks(self) -> frozenset[str]:
        """The ids such as ``NULL``, which a table's reader takes for empty cells."""
        return frozenset(find_marks(self.array))

    def _exactly(self, query: pa.Array) -> np.ndarray:
        if len(query) < _LONG_QUERY:
            return np.array([self._numbers.get(id_, -1) for id_ in query.to_pylist()], np.int64)
        found = pc.index_in(query, self.array, skip_nulls=True)
        return found.fill_null(-1).to_numpy().astype(np.int64)

    @cached_property
    def _bare(self) -> "Vocabulary | None":
        """The same numbers under the ids' bare spellings, if any of those differs."""
        ids = bare(self.array)
        return None if ids.equals(self.array) else Vocabulary(ids)

    @cached_property
    def _ids(self) -> np.ndarray:
        return self.array.to_numpy(zero_copy_only=False)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {id_: number for number, id_ in enumerate(self._ids) if id_ is not None}
