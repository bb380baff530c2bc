"""How people write one number, or the lack of one."""

import re
from typing import NamedTuple

_MISSING_WORDS = (
    "na|n/a|n.a.|n.a|<na>|nan|-nan|nat|null|none|nil|missing|nd|n.d.|k.a.|\\n|-|--|---|.|..|...|?"
    "|\N{EN DASH}|\N{EM DASH}|\N{MINUS SIGN}|#n/a|#na|#div/0!|#value!|#ref!|#name?|#num!|#null!"
    "|#spill!|#calc!|#nv|#wert!|#zahl!|#bezug!|#valeur!"
)
MISSING = frozenset(["", *_MISSING_WORDS.split("|")])
INFINITE = frozenset(
    sign + word for sign in ("", "+", "-") for word in ("inf", "infinity", "\N{INFINITY}")
)
TRUE_FALSE = {"true": 1, "false": 0, "wahr": 1, "falsch": 0, "vrai": 1, "faux": 0}
YES_NO = {"yes": 1, "no": 0, "ja": 1, "nein": 0, "oui": 1, "non": 0}


def _number_pattern(decimal: str, thousands: str) -> str:
    plain = rf"([0-9]+({decimal}[0-9]*)?|{decimal}[0-9]+)([eE][+-]?[0-9]+)?"
    groups = rf"[0-9]{{0,2}}({thousands}[0-9]{{3}})+"
    if thousands == ",":
        groups += "|[0-9]?(,[0-9]{2})+,[0-9]{3}"  # the Indian way: 12,34,567
    return rf"^[+-]?({plain}|[1-9]({groups})({decimal}[0-9]*)?)$"


WITH_POINT = _number_pattern(r"\.", ",")
WITH_COMMA = _number_pattern(",", r"\.")
# For Arrow: fits a number with signs, brackets or spaces about it, and not a date or a word.
DRESSED = r"^[^\pL\pN]*\p{Nd}[^\pL/:-]*([eEdD][^\pL\pN]?\p{Nd}+)?[^\pL\pN]*$"
DATE_OR_TIME = re.compile(
    r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}|\d{1,2}:\d\d|\d{4}[-/](\d\d|Q\d)$|\d\d/\d{4}$"
    r"|(\d{1,2}\.?[ -])?(jan|feb|m[aä]r|apr|ma[yi]|ju[nl]|aug|sep|o[ck]t|nov|de[cz])\w*[ .,-]+\d",
    re.IGNORECASE,
)

_NUMBER = re.compile(f"{WITH_POINT}|{WITH_COMMA}")
_PLAIN_CHARACTERS = str.maketrans(
    {
        **{chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F)},  # full-width forms
        **dict.fromkeys("\u2212\u2010\u2011\u2012\u2013", "-"),
        **dict.fromkeys("\u00a0\u2007\u2009\u202f", " "),
        **dict.fromkeys("\0\u200b\u200e\u200f\ufeff", ""),
        "\u2019": "'",
    }
)
_CURRENCY = re.compile(r" *([$€£¥₹]) *")
_SPACED_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}([ '][0-9]{3})+([.,][0-9]*)?")


class Undressed(NamedTuple):
    digits: str
    unit: str
    bracketed: bool


def undress(cell: str) -> Undressed:
    """A cell with only a sign, digits, points, commas and an exponent, if it is a number."""
    text, unit = cell.translate(_PLAIN_CHARACTERS).strip(), ""
    if currency := _CURRENCY.search(text):
        before, after = text[: currency.start()], text[currency.end() :]
        if not (before.strip("(+-") and after.strip(")-")):
            text, unit = before + after, currency[1]
    bracketed = text.startswith("(") and text.endswith(")")
    if bracketed:
        text = "-" + text[1:-1].strip()
    elif text.endswith("-"):
        text = "-" + text[:-1]
    if text.endswith("%"):
        text, unit = text[:-1].rstrip(), "%"
    if _SPACED_THOUSANDS.fullmatch(text):
        text = text.replace(" ", "").replace("'", "")
    # Fortran writes 1.5D+03. A percentage is scaled as text, which rounds only once.
    text = re.sub("(?<=[0-9])[dD](?=[+-][0-9])", "e", text) + ("e-2" if unit == "%" else "")
    return Undressed(text, unit, bracketed)


def is_number(cell: str) -> bool:
    if _NUMBER.match(cell) or cell.lower() in INFINITE:
        return True
    return any(map(str.isdigit, cell)) and bool(_NUMBER.match(undress(cell).digits))


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING


def is_text(cell: str) -> bool:
    return not (is_missing(cell) or is_number(cell))
