"""What to rank by: words, an example, and the results that were marked right or wrong.

A query orders what the filters choose. It is no filter, so nothing is exported or removed by it.
"""

from dataclasses import dataclass, fields, replace
from typing import Any

from rest_framework import serializers

from common.errors import Refusal
from curation.filters.explorer import number_field, text_field
from curation.filters.grid import MAX_ID
from datasets import geometry

MAX_MARKS = 50


def _marks_field(help_text: str) -> serializers.ListField:
    return serializers.ListField(
        child=number_field("", 1, MAX_ID), required=False, max_length=MAX_MARKS, help_text=help_text
    )


class QuerySerializer(serializers.Serializer[Any]):
    words = text_field("What the picture shows, in any common language")
    like = number_field("The id of an image that it is like", 1, MAX_ID)
    box = text_field("With `like`, only that part of the image: x0,y0,x1,y1")
    like_region = number_field("The id of a region that it is like", 1, MAX_ID)
    right = _marks_field("The id of a result that is right. Repeat it for more")
    wrong = _marks_field("The id of a result that is wrong. Repeat it for more")


@dataclass(frozen=True)
class Query:
    words: str = ""
    like: int | None = None
    box: str = ""
    like_region: int | None = None
    right: tuple[int, ...] = ()
    wrong: tuple[int, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.words or self.like or self.like_region)

    @property
    def parameters(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value}

    @property
    def unmarked(self) -> "Query":
        """Marks are ids of images or of regions, so they do not carry over between the two."""
        return replace(self, right=(), wrong=())

    @property
    def box_xyxy(self) -> geometry.Box:
        try:
            x0, y0, x1, y1 = geometry.numbers([float(n) for n in self.box.split(",")], 4, "a box")
        except ValueError:
            raise Refusal("A box is four numbers, as in 10,20,110,220.") from None
        return x0, y0, x1, y1

    def marking(self, pk: int, *, is_right: bool) -> "Query":
        """To give the same mark again takes it back."""
        right, wrong = (tuple(it for it in ids if it != pk) for ids in (self.right, self.wrong))
        if is_right and pk not in self.right:
            right = (*right, pk)[-MAX_MARKS:]
        elif not is_right and pk not in self.wrong:
            wrong = (*wrong, pk)[-MAX_MARKS:]
        return replace(self, right=right, wrong=wrong)


PARAMETERS = tuple(field.name for field in fields(Query))


def read_query(raw: Any) -> Query:
    reader = QuerySerializer(data=raw)
    if not reader.is_valid():
        raise Refusal(f"The search's “{next(iter(reader.errors))}” is not usable.")
    given: dict[str, Any] = {
        k: tuple(filter(None, v)) if isinstance(v, list) else v
        for k, v in reader.validated_data.items()
    }
    query = Query(**given)
    if query.box and not query.like:
        raise Refusal("A box needs `like`, the id of its image.")
    return query if query else Query()
