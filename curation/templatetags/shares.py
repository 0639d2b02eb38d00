from django import template

register = template.Library()


@register.filter
def percent(share: float) -> str:
    """An estimate, which is never rounded to a certainty."""
    if share < 0.001:
        return "<0.1%"
    if share > 0.999:
        return ">99.9%"
    return f"{share:.0%}" if 0.0995 <= share < 0.99 else f"{share:.1%}"
