"""A workbook's cell as the sheet shows it, by its number format (ECMA-376, part 1, 18.8.31).

Months, points and thousands are written as in English, which is how a format is stored.
"""

import calendar
import operator
import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Decimal, localcontext
from fractions import Fraction
from functools import lru_cache

TOKEN = re.compile(
    r'"[^"]*"|[\\_*].|\[[^]]*]|general|am/pm|e[+-]|y+|m+|d+|h+|s+|.', re.IGNORECASE | re.DOTALL
)
CONDITION = re.compile(r"\[(<>|[<>]=?|=)(-?[0-9]+\.?[0-9]*)]")
COMPARISONS = {
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    **{"=": operator.eq, "<>": operator.ne},
}
# Each placeholder for a digit, and what it shows where the number has none.
PADDING = {"0": "0", "#": "", "?": ""}
# Excel shows these two as each reader's computer is set up.
LOCAL_DATES = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd hh:mm"}

Tokens = list[str]


def as_shown(value: object, code: str) -> str:
    if value is None or isinstance(value, bool):
        return "" if value is None else str(value).upper()
    sections = _sections(LOCAL_DATES.get(code, code))
    if isinstance(value, int | float):
        # Excel keeps 15 digits.
        return _number(Decimal(f"{value:.15g}" if isinstance(value, float) else value), sections)
    if isinstance(value, date | time | timedelta):
        return _moment(value, sections[0])
    if "@" in sections[-1]:
        return "".join(str(value) if token == "@" else _literal(token) for token in sections[-1])
    return str(value)


@lru_cache(maxsize=1024)
def _sections(code: str) -> list[Tokens]:
    """For positive numbers, negative ones, zero and text; or as their conditions say."""
    sections: list[Tokens] = [[]]
    for token in TOKEN.findall(code or "General"):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections


def _literal(token: str) -> str:
    if token.startswith("[$"):
        # A currency, and its locale.
        return token[2:-1].partition("-")[0]
    if len(token) == 1:
        return token
    return {'"': token[1:-1], "\\": token[1], "_": " ", "*": "", "[": ""}.get(token[0], token)


def _number(number: Decimal, sections: list[Tokens]) -> str:
    tokens, is_signed = _section_for(number, sections)
    size = abs(number).scaleb(2 * tokens.count("%"))
    if PADDING.keys().isdisjoint(tokens):
        text = "".join(
            f"{size:f}" if t.lower() in ("general", "@") else _literal(t) for t in tokens
        )
    elif re.search(r"[#?]/[#?0-9]", "".join(token for token in tokens if len(token) == 1)):
        text = _fraction(size, tokens)
    elif at := next((n for n, t in enumerate(tokens) if t.lower() in ("e+", "e-")), 0):
        power = size.adjusted() if size else 0
        sign = "-" if power < 0 else tokens[at][1].strip("-")
        mantissa = _decimal(size.scaleb(-power), tokens[:at])
        text = f"{mantissa}{tokens[at][0]}{sign}{_whole(str(abs(power)), tokens[at + 1 :])}"
    else:
        text = _decimal(size, tokens)
    return f"-{text.strip()}" if is_signed and number < 0 and re.search("[1-9]", text) else text


def _section_for(number: Decimal, sections: list[Tokens]) -> tuple[Tokens, bool]:
    """With whether it leaves the minus sign to us."""
    numeric = [tokens for tokens in sections[:3] if "@" not in tokens] or [["General"]]
    conditions = [CONDITION.search("".join(tokens)) for tokens in numeric]
    if any(conditions):
        for tokens, condition in zip(numeric, conditions, strict=True):
            if not condition or COMPARISONS[condition[1]](number, Decimal(condition[2])):
                return tokens, "-" not in map(_literal, tokens[:3])
        return ["General"], True
    index = 1 if number < 0 else 2 if number == 0 else 0
    return (numeric[index], False) if 0 < index < len(numeric) else (numeric[0], True)


def _decimal(size: Decimal, tokens: Tokens) -> str:
    digits_at = [n for n, token in enumerate(tokens) if token in PADDING] or [0]
    # Between placeholders a comma groups thousands; straight after them, each drops a thousand.
    is_grouped = "," in tokens[digits_at[0] : digits_at[-1]]
    end = digits_at[-1] + 1
    while tokens[end : end + 1] == [","]:
        size, end = size.scaleb(-3), end + 1
    tokens = [token for token in tokens[:end] if token != ","] + tokens[end:]

    point = tokens.index(".") if "." in tokens else len(tokens)
    with localcontext(rounding=ROUND_HALF_UP):
        places = sum(token in PADDING for token in tokens[point:])
        whole, _, part = f"{size:.{places}f}".partition(".")
    whole = whole.lstrip("0")
    digits = iter(part.rstrip("0"))
    return _whole(f"{int(whole):,}" if is_grouped and whole else whole, tokens[:point]) + "".join(
        next(digits, PADDING[token]) if token in PADDING else _literal(token)
        for token in tokens[point:]
    )


def _whole(digits: str, tokens: Tokens) -> str:
    """Filled from the right. The first placeholder takes all that is left."""
    first = next((n for n, token in enumerate(tokens) if token in PADDING), None)
    if first is None:
        return "".join(map(_literal, tokens)) + digits
    text = ""
    for n, token in reversed(list(enumerate(tokens))):
        if token in PADDING:
            digits, taken = ("", digits) if n == first else (digits[:-1], digits[-1:])
            text = (taken or PADDING[token]) + text
        else:
            text = _literal(token) + text
    return text


def _fraction(size: Decimal, tokens: Tokens) -> str:
    """Such as 36 1/4, which is how inches are kept."""
    slash = start = tokens.index("/")
    while start and tokens[start - 1] in PADDING:
        start -= 1
    end = slash + 1
    while end < len(tokens) and (tokens[end] in PADDING or tokens[end].isdecimal()):
        end += 1
    below = "".join(tokens[slash + 1 : end])
    fixed = int(below) if below.isdecimal() else 0
    denominator = fixed or Fraction(size).limit_denominator(10 ** len(below) - 1).denominator
    whole, numerator = 0, round(size * denominator)
    if not PADDING.keys().isdisjoint(tokens[:start]):
        whole, numerator = divmod(numerator, denominator)
    part = f"{numerator}/{denominator}" if numerator else "" if whole else "0"
    return _whole(str(whole or ""), tokens[:start]) + part + "".join(map(_literal, tokens[end:]))


def _moment(value: date | time | timedelta, tokens: Tokens) -> str:
    """A year always gets its four digits: 05 would lose the century."""
    if not isinstance(value, datetime | time):
        return str(value)
    moment = value if isinstance(value, datetime) else datetime.combine(date(1900, 1, 1), value)
    codes = [token.lower() for token in tokens if token[0].lower() in "ymdhs" or token in "eg"]
    if not codes or not {"e", "g"}.isdisjoint(codes):
        # No format, or an era's.
        return str(value).removesuffix(" 00:00:00")
    is_12_hour = "am/pm" in map(str.lower, tokens)
    hour = (moment.hour - 1) % 12 + 1 if is_12_hour else moment.hour
    numbers = {"m": moment.month, "d": moment.day, "h": hour, "s": moment.second}
    names = {"m": calendar.month_name[moment.month], "d": calendar.day_name[moment.weekday()]}

    parts, seen = [], 0
    for token in tokens:
        letter, length = token[0].lower(), len(token)
        if token.lower() == "am/pm":
            parts.append("AM" if moment.hour < 12 else "PM")
        elif letter not in "ymdhs":
            parts.append("" if token == "@" else _literal(token))
        else:
            before, after = "".join(codes[:seen][-1:]), "".join(codes[seen + 1 : seen + 2])
            seen += 1
            if letter == "y":
                parts.append(str(moment.year))
            elif length > 2 and letter in names:
                parts.append(names[letter][: {3: 3, 5: 1}.get(length)])
            else:
                is_minute = letter == "m" and (before.startswith("h") or after.startswith("s"))
                parts.append(f"{moment.minute if is_minute else numbers[letter]:0{length}}")
    return "".join(parts)
