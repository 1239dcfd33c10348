"""The parameters of each route, from a query string or from JSON."""

from collections.abc import Iterable
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)

from hsrec_geo import limits
from hsrec_geo.errors import InputError, unknown
from hsrec_geo.store.journal import Call, Event

T = TypeVar("T")


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _values(given: Any) -> Any:
    """Reads ``KEY=VALUE``, once or several times, as the values of each key."""
    if isinstance(given, dict):
        return given
    values: dict[str, list[str]] = {}
    for key, _, value in (str(text).partition("=") for text in _listed(given)):
        values.setdefault(key, []).append(value)
    return values


def _numbers(given: Any) -> Any:
    """Reads ``KEY=NUMBER``, once or several times."""
    if isinstance(given, dict):
        return given
    return dict(str(text).rpartition("=")[::2] for text in _listed(given))


Id = Annotated[str, StringConstraints(min_length=1, max_length=limits.ID_BYTES.most)]
Some = Annotated[list[T], BeforeValidator(_listed)]
Few = Annotated[Some[Id], Field(max_length=limits.REQUEST_SUBJECTS)]


class Question(BaseModel):
    """Parameters, of which an unknown one is an error."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True)

    @classmethod
    def read(cls, parameters: Iterable[tuple[str, Any]]) -> Self:
        """Checks names and values. A name that comes several times has a list of values."""
        given: dict[str, Any] = {}
        for name, value in parameters:
            if name not in cls.model_fields:
                raise unknown("parameter", name[:100], list(cls.model_fields))
            given.setdefault(name, []).append(value)
        try:
            return cls.model_validate({k: x if x[1:] else x[0] for k, x in given.items()})
        except ValidationError as error:
            first = error.errors()[0]
            place, problem = ".".join(map(str, first["loc"])), first["msg"]
            problem = problem.removeprefix("Value error, ").replace("Input should", "must", 1)
            raise InputError(f"{place[:100]} {problem[0].lower()}{problem[1:]}".strip()) from None


class Listing(Question):
    """The length of a list, and what it may hold."""

    RULES: ClassVar = ("allow", "deny", "where", "max_per", "boost")

    k: int = Field(10, ge=1, le=limits.REQUEST_K, description="Most items in a list")
    allow: Some[Id] | None = Field(None, description="The only items that may be listed")
    deny: Some[Id] | None = Field(None, description="Items that may not be")
    where: Annotated[dict[Id, Some[Id]], BeforeValidator(_values)] | None = Field(
        None, description="KEY=VALUE: only the items with this value, or another given for KEY"
    )
    max_per: Annotated[dict[Id, int], BeforeValidator(_numbers)] | None = Field(
        None, description="KEY=N: at most N items with one value of KEY"
    )
    boost: Annotated[dict[Id, float], BeforeValidator(_numbers)] | None = Field(
        None, description="ITEM=X: adds X to the item's score"
    )

    def rules(self) -> dict[str, Any]:
        """The rules that were given, as the model's methods take them."""
        return {name: rule for name in self.RULES if (rule := getattr(self, name)) is not None}

    def named_items(self) -> list[str]:
        """The ids that must be in the catalogue."""
        return [*(self.allow or ()), *(self.deny or ()), *(self.boost or ())]


class Personal(Listing):
    """What a user's list depends on, besides their history."""

    at: Id | None = Field(None, description='The time of the request, or "now"')
    cart: Some[Id] | None = Field(None, description="The items of an open basket, to complete")
    seen: Literal["keep", "drop"] | None = Field(None, description="Overrules filter_seen")

    def rules(self) -> dict[str, Any]:
        return super().rules() | ({"filter_seen": self.seen == "drop"} if self.seen else {})

    def named_items(self) -> list[str]:
        return [*super().named_items(), *(self.cart or ())]


class Recommend(Personal):
    """Each user's best items: the rows of `hsrec recommend --json`."""

    user: Few | None = Field(None, description="Whom to serve. A cold user gets popular items")
    item: Some[Id] | None = Field(None, description="Events for this request only, oldest first")

    @model_validator(mode="after")
    def _names_someone(self) -> Self:
        if not (self.user or self.item or self.cart):
            raise ValueError("give user, item or cart")
        return self

    def named_items(self) -> list[str]:
        return [*super().named_items(), *(self.item or ())]


class Similar(Listing):
    """The items that are most like some items: the rows of `hsrec similar --json`."""

    item: Few = Field(min_length=1, description="Whose neighbours")


class Explain(Personal):
    """The reasons for a user's scores: the records of `hsrec explain --json`."""

    user: Id | None = Field(None, description="Whose scores")
    item: Few | None = Field(None, description="What to explain, by id or title. Else the best k")
    history: Some[Id] | None = Field(None, description="Events for this request only")

    @model_validator(mode="after")
    def _names_someone(self) -> Self:
        if not (self.user or self.history or self.cart):
            raise ValueError("give user, history or cart")
        return self

    def named_items(self) -> list[str]:
        return [*super().named_items(), *(self.history or ())]


class Action(Question):
    """What one user did."""

    user: Id | None = Field(None, description="Who")
    item: Some[Id] = Field([], description="With which items, oldest first")
    time: Id | None = Field(None, description="When, exactly as your log will have it")
    type: Id | None = Field(None, description="The event type. By default, the first target type")

    def read_events(self) -> list[Event]:
        if not (self.user and self.item):
            raise InputError("an event needs a user and an item")
        return [Event(self.user, item, self.time, self.type) for item in self.item]


class Observe(Action):
    """Adds events to histories. They are on the disk when the answer comes."""

    events: list[Action] = Field([], description="Several events, in the place of one")
    key: Id | None = Field(None, description="Names the request, so that a retry adds nothing")

    def call(self) -> Call:
        """The events and the key."""
        if self.events and (self.user or self.item or self.time or self.type):
            raise InputError("give events, or else user and item")
        return [x for action in self.events or [self] for x in action.read_events()], self.key
