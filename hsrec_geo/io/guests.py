"""Events whose user is not known: ids that stand for guests, and who stands in for them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hsrec_geo.errors import InputError
from hsrec_geo.io.cells import TEXT, flags, matches
from hsrec_geo.io.names import EVENTS, qualified, ranked
from hsrec_geo.io.probe import ENOUGH, Probe
from hsrec_geo.io.report import DropReport

_GUEST = r"^(guest|anon(ymous)?|walk.?in|gast)(.?(user|customer|checkout))?(@.*)?$|^-1$|^[0-]{32,}$"
_ZERO = r"^0+(\.0+)?$"
_SAMPLE_ROWS = 100_000


def find_guests(
    user: pa.Array, probe: Probe, column: dict[str, str], report: DropReport
) -> list[str]:
    """Returns the ids that stand for guests: words such as ``guest``, and a 0 that is a crowd.

    Raises:
        InputError: If another id has so many events that it may stand for guests too.
    """
    stride = len(user) // _SAMPLE_ROWS + 1
    ids, counts = user[::stride].drop_null().value_counts().flatten()
    if len(ids) < 2:
        return []
    counts = counts.to_numpy() * stride
    guest, zero = matches(ids, _GUEST), matches(ids, _ZERO)
    for number in np.flatnonzero(zero):
        guest[number] = _has_many_names(probe, column["user"], ids[number].as_py())

    rest = np.where(guest, 0, counts)
    top = rest.argmax()
    lead = rest[top] / max(np.delete(rest, top).max(), 1)
    crowd = zero[top] and len(ids) > 5 and rest[top] >= ENOUGH / 2
    if crowd and lead > 2 and column.keys() & {"order", "session"}:
        guest[top] = True
    elif (crowd and lead > 5) or (
        lead > 10 and len(ids) > ENOUGH and rest[top] >= max(100, len(user) / 10)
    ):
        raise InputError(
            f'{probe.whole.name}: user "{ids[top]}" holds {counts[top] / len(user):.0%} of all'
            f' events. If it stands for guests, give guest_ids="{ids[top]}". If it is one user,'
            ' give guest_ids=""'
        )
    for number in np.flatnonzero(guest):
        report.note(
            f'User "{ids[number]}" holds {counts[number] / len(user):.0%} of all events, and'
            ' stands for guests. If it is one user, give guest_ids=""'
        )
    return ids.filter(guest).to_pylist()


def _has_many_names(probe: Probe, column: str, id_: str) -> bool:
    """Whether one id has several addresses or names, where all others have one each."""
    own = matches(probe.text(column), rf"^{id_}(\.0+)?$")
    others = [name for name in probe.table.columns if name != column]
    for other in ranked(others, EVENTS["user"]) + qualified(others, EVENTS["user"]):
        users, names = probe.codes(column)[~own], probe.codes(other)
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
        user = pc.replace_with_mask(user, guests, names)
        if named := len(names) - names.null_count:
            report.note(f"Events without a user ({named:,}): each {role} became a user of its own")
    return user


def check_identified(ids: dict[str, pa.Array], probe: Probe, column: dict[str, str]) -> None:
    """Refuses to drop most events for lack of a user, where another column tells users apart."""
    user = pc.coalesce(*ids.values()) if ids["user"].null_count else ids["user"]
    if 2 * user.null_count <= len(user):
        return
    unknown = flags(probe.text(column["user"]).is_null())
    for other in probe.table.columns:
        varied = len(probe.text(other).filter(unknown).unique()) > 2
        if other not in column.values() and varied and probe.describes(column["user"], other):
            raise InputError(
                f'{probe.whole.name}: "{column["user"]}" is empty in'
                f" {user.null_count / len(user):.0%} of the rows, which would be dropped. Give"
                f' user_column="{other}" to keep them, or user_column="{column["user"]}"'
            )
