from decimal import Decimal
from typing import Any

from django.db import models

from annotation.money import from_cents, to_cents


class MoneyField(models.Field[Decimal, Decimal]):
    """A Decimal stored as cents: SQLite would add and compare a DecimalField as floats."""

    def get_internal_type(self) -> str:
        return "BigIntegerField"

    def from_db_value(self, cents: int | None, *context: Any) -> Decimal | None:
        return None if cents is None else from_cents(cents)

    def get_prep_value(self, value: Decimal | int | None) -> int | None:
        return None if value is None else to_cents(Decimal(value))
