"""Events whose user is not known: ids that stand for guests, and who stands in for them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hsrec_geo.errors import InputError
from hsrec_geo.io.cells import TEXT, flags, matches, to_arrow
from hsrec_geo.io.probe import ENOUGH, Probe
from hsrec_geo.io.report import DropReport

_GUEST = r"^(guest|anon(ymous)?|walk.?in|gast)(.?(user|customer|checkout))?(@.*)?$|^[0-]{32,}$"
_FILLER = r"^(0+|-1)(\.0+)?$"
_SAMPLE_ROWS, _GIANT = 100_000, 1_000


def find_guests(user: pa.Array, probe: Probe) -> list[str]:
    """Returns the ids that stand for guests: words such as ``guest``, or a crowded 0 or -1.

    Raises:
        InputError: If another id has so many events that it may stand for guests too.
    """
    stride = len(user) // _SAMPLE_ROWS + 1
    ids, counts = to_arrow(user[::stride]).drop_null().value_counts().flatten()
    if len(ids) < 2:
        return []
    counts, guest, filler = counts.to_numpy() * stride, matches(ids, _GUEST), matches(ids, _FILLER)
    guest[filler] |= np.array(
        [_has_many_names(probe, x) for x in ids.filter(filler).to_pylist()], bool
    )
    rest = np.where(guest, 0, counts)
    top = rest.argmax()
    lead, name = rest[top] / max(np.delete(rest, top).max(), 1), ids[top].as_py()
    # Where users are numbered from 0, the first may just be the busiest.
    apart = name == "-1" or not matches(ids, "^1$").any()
    visits = lead > 5 and probe.roles.keys() & {"order", "session"}
    if (
        filler[top]
        and len(ids) > 5
        and rest[top] >= ENOUGH / 2
        and (visits or (apart and lead > 2))
    ):
        guest[top] = True
    elif lead > 10 and len(ids) > ENOUGH and rest[top] >= max(_GIANT, len(user) / 10):
        raise InputError(
            f'{probe.whole.name}: user "{name}" holds {counts[top] / len(user):.0%} of all events.'
            f' If it stands for guests, give guest_ids="{name}". If not, give guest_ids=""'
        )
    for number in np.flatnonzero(guest):
        probe.whole.report.note(
            f'User "{ids[number]}" holds {counts[number] / len(user):.0%} of all events, and'
            ' stands for guests. If it is one user, give guest_ids=""'
        )
    return ids.filter(guest).to_pylist()


def _has_many_names(probe: Probe, id_: str) -> bool:
    """Whether one id has several addresses or names, where all others have one each."""
    own = matches(probe.text(probe.roles["user"]), rf"^{id_}(\.0+)?$")
    for other in probe.named("user", loosely=True):
        users, names = probe.codes(probe.roles["user"])[~own], probe.codes(other)
        pairs = np.unique([users, names[~own]], axis=1).shape[1]
        if len(set(names[own])) > 2 and 0 < pairs < 1.1 * len(set(users)):
            return True
    return False


def name_guests(ids: dict[str, pa.Array], report: DropReport) -> pa.Array | None:
    """Makes one user of each session or order that has none."""
    user = ids.get("user", ids.get("session"))
    for role in ("session", "order"):
        if user is None or not user.null_count or role not in ids:
            continue
        guests = user.is_null()
        names = pc.utf8_replace_slice(ids[role].filter(guests).cast(TEXT), 0, 0, f"guest:{role}:")
        user = pc.replace_with_mask(to_arrow(user), guests, names)
        if named := len(names) - names.null_count:
            report.note(f"Events without a user ({named:,}): each {role} became a user of its own")
    return user


def check_identified(ids: dict[str, pa.Array], probe: Probe) -> None:
    """Refuses to drop most events for lack of a user, where another column tells users apart."""
    nameless = np.all([flags(cells.is_null()) for cells in ids.values()], axis=0)
    column, empty = probe.roles["user"], nameless.sum() / max(len(nameless), 1)
    for other in probe.free if empty > 0.5 else ():
        varied = len(probe.text(other).filter(probe.text(column).is_null()).unique()) > 2
        if varied and len(probe.values(column)) > 1 and probe.agreement(column, other) == 1:
            raise InputError(
                f'{probe.whole.name}: "{column}" is empty in {empty:.0%} of the rows, which would'
                f' be dropped. Give user_column="{other}" to keep them, or user_column="{column}"'
            )
