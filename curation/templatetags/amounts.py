from decimal import Decimal

from django import template

from annotation import money

register = template.Library()


@register.filter
def in_currency(amount: Decimal, currency: str) -> str:
    return money.show(amount, currency)


@register.filter
def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"
