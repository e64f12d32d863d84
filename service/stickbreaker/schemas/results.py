"""What every result is built on. Each is a frozen dataclass, which also describes its reply in OpenAPI."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self, TypeVar, dataclass_transform, overload

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, GetJsonSchemaHandler, GetPydanticSchema

from stickbreaker.core.draws import Draws
from stickbreaker.core.errors import Caveat
from stickbreaker.formats import replies
from stickbreaker.formats.json_out import Deferred, dumps
from stickbreaker.plots import canvas
from stickbreaker.plots.canvas import Canvas, Picture
from stickbreaker.schemas.arrays import ValueList

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Item = TypeVar("Item")

ITEMS_SHOWN, LINE_LENGTH = 3, 100


def sent_as(shape: Any) -> GetPydanticSchema:
    """The type on the wire of something that Python holds in another."""
    return GetPydanticSchema(lambda _, handler: handler.generate_schema(shape))


FloatArray = Annotated[NDArray[np.floating[Any]], sent_as(list[float])]
FloatMatrix = Annotated[NDArray[np.floating[Any]], sent_as(list[list[float]])]
IntArray = Annotated[NDArray[np.integer[Any]], sent_as(list[int])]
ValueArray = Annotated[NDArray[Any], sent_as(ValueList)]


@dataclass_transform(eq_default=False, kw_only_default=True, frozen_default=True, field_specifiers=(Field,))
class Result:
    details: ClassVar[tuple[str, ...]] = ()  # fields too long to print
    ranked_by: ClassVar[str | None] = None  # the field whose largest values lead a summary of several

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True, repr=False, eq=False)(cls)

    @classmethod
    def names(cls) -> list[str]:
        return [field.name for field in fields(cls)]  # type: ignore[arg-type]

    @classmethod
    def __get_pydantic_json_schema__(cls, core_schema: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        """In the order of the reply. Pydantic would put the fields that are assigned a `Field` first."""
        schema = handler.resolve_ref_schema(found := handler(core_schema))
        schema["properties"] = {name: schema["properties"][name] for name in cls.names()}
        schema["required"].sort(key=cls.names().index)
        return found

    def __repr__(self) -> str:
        shown = [f"{name}={brief(getattr(self, name))}" for name in self.names() if name not in self.details]
        shown += ["…"] * bool(self.details)
        if sum(map(len, shown)) > LINE_LENGTH and isinstance(self, Reply):
            return "{}(\n{})".format(type(self).__name__, "".join(f"    {each},\n" for each in shown))
        return f"{type(self).__name__}({', '.join(shown)})"

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self.to_json() == other.to_json()

    def to_json(self) -> bytes:
        """The same bytes as over HTTP."""
        return dumps(self)


def brief(value: Any) -> str:
    """A value on a line or so, however large it is."""
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, str):
        return repr(value if len(value) <= LINE_LENGTH else f"{value[:LINE_LENGTH]}…")
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {brief(item)}" for key, item in value.items()) + "}"
    if hasattr(value, "column_names"):
        return f"<table of {value.num_rows:,} by {value.num_columns:,}>"
    if isinstance(value, np.ndarray) and value.ndim > 1 and value.size > 10:
        return f"<{len(value):,} by {value.shape[1]:,}>"
    if isinstance(value, np.ndarray | Sequence):
        is_flat = isinstance(value, np.ndarray) or (len(value) > 0 and isinstance(value[0], str))
        most = 10 if is_flat and len(value) <= 10 else ITEMS_SHOWN
        first = value[:most].tolist() if isinstance(value, np.ndarray) else value[:most]
        return "[" + ", ".join(map(brief, first)) + f", … {len(value):,} in all" * (len(value) > most) + "]"
    if hasattr(value, "__dataclass_fields__") and not isinstance(value, Result):
        shown = (f"{name}={brief(item)}" for name, item in vars(value).items())
        return f"{type(value).__name__}({', '.join(shown)})"
    return repr(value)


class Reply(Result):
    """A job's whole answer."""

    def drawn_by(self, picture: Picture, columns: Sequence[str] = ()) -> Self:
        """`columns` names the data's columns, where the request did."""
        vars(self).update(_picture=picture, _columns=list(columns))
        return self

    def tabled_by(self, table: "Callable[[Reply], Any]") -> Self:
        """Like the picture, `table` is pickled with the reply: make it a `partial` of a module's function."""
        vars(self)["_table"] = table
        return self

    @property
    def picture(self) -> Picture:
        picture: Picture = vars(self)["_picture"]
        return picture

    def paint(self, surface: Canvas) -> None:
        surface.columns = vars(self)["_columns"]
        self.picture(surface)

    def fields(self) -> dict[str, Any]:
        """All but the draws."""
        return {name: value for name, value in vars(self).items() if name[0] != "_" and name != "draws"}

    @property
    def _draws(self) -> Draws | None:
        listed: DrawList[Any] | None = vars(self).get("draws")
        return None if listed is None else listed.numbered

    def to_json(self) -> bytes:
        """The same bytes as over HTTP."""
        return b"".join(piece for part in replies.as_json(self.fields(), self._draws) for piece in part)

    def plot(self) -> "Figure":
        """The same picture as over HTTP, as a Matplotlib figure that shows itself in a notebook."""
        return canvas.figure_of(self.paint, self._draws)

    def to_table(self) -> Any:
        """An Arrow table: the draws, or the rows that were given with the answer for each."""
        import pyarrow as pa

        if draws := self._draws:
            return pa.ipc.open_stream(
                b"".join(piece for part in replies.as_arrow(draws) for piece in part)
            ).read_all()
        if "_table" not in vars(self):
            raise TypeError(f"A {type(self).__name__} has no draws, and no answer for each row.")
        return vars(self)["_table"](self).as_arrow()


class TableReply(Reply):
    """A reply with tables. Its attributes give them whole, and `fields` as they are written out."""

    if not TYPE_CHECKING:  # to which this would make any attribute valid

        def __getattribute__(self, name: str) -> Any:
            value = super().__getattribute__(name)
            return value.whole if isinstance(value, Deferred) else value

    def keep(self) -> None:
        """Make every table now."""
        for name in self.names():
            getattr(self, name)


class LazyList(Sequence[Item]):
    """A sequence whose items are made when they are asked for."""

    @abstractmethod
    def item_at(self, index: int) -> Item:
        """`index` is within range, and not negative."""

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> list[Item]: ...
    def __getitem__(self, index: int | slice) -> Item | list[Item]:
        if isinstance(index, slice):
            return [self.item_at(each) for each in range(len(self))[index]]
        return self.item_at(range(len(self))[index])

    def __repr__(self) -> str:
        return brief(self)


@dataclass(frozen=True, repr=False)
class DrawList(LazyList[Item]):
    """Draws as a sequence, each one a view of its block's arrays."""

    numbered: Draws
    item: type[Item]

    def __len__(self) -> int:
        return self.numbered.count

    def item_at(self, index: int) -> Item:
        return self.item(**self.numbered.draw(index))


class DataWarning(Result):
    """Something that the data cannot support."""

    code: str = Field(
        description="A fixed name for this kind of warning, for programs, such as `heavy_tail`."
    )
    message: str = Field(description="What is in doubt, for people. Its wording may change.")


Warnings = Annotated[
    list[DataWarning], Field(description="What the data cannot support. Empty if nothing is in doubt.")
]


def warnings_of(caveats: Iterable[Caveat]) -> list[DataWarning]:
    return [DataWarning(code=caveat.code, message=caveat.message) for caveat in caveats]
