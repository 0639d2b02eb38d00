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


@register.filter
def working_time(hours: float) -> str:
    if hours < 1:
        return f"{max(round(hours * 60), 1)} min"
    return f"{hours:.1f} h" if hours < 10 else f"{hours:,.0f} h"
