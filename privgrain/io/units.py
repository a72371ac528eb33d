"""The currencies and units that people type beside numbers."""

CURRENCY = r"(?:US|R|C|A)?\$|[€£¥₹]|USD|EUR|GBP|CHF"
_MEASURE = (
    rf"{CURRENCY}|%|°[CF]?|years?(?: old| of age)?|yrs?\.?|y/?o|jahre|ans|años|months?|weeks?|days?|hours?"
    r"|hrs?|minutes?|mins?|seconds?|secs?|ms|kg|mg|lbs?|km|cm|mm|miles?|ml|mmHg|mg/dL|mmol/L|kWh|bpm"
    r"|people|persons?|employees|times|mph|kph|kmh|ft|feet|inch(?:es)?|oz|(?<= )[ghlms]"
)
_PER = r"(?:/| per )(?:hour|hr?|min|s|day|d|week|wk|month|mo|year|yr|kg|m2|dL|mL|L)"
UNIT = rf"(?:{_MEASURE})(?:{_PER})?|[gm]{_PER}"

_SAME = {"yr": "year", "yo": "year", "y/o": "year", "hr": "hour", "h": "hour", "min": "minute", "usd": "$"}


def unit_name(unit: str) -> str:
    """One name for the spellings of a unit."""
    measure, per, period = unit.casefold().replace(" per ", "/").partition("/")
    if per and measure != "y":
        return f"{unit_name(measure)}/{unit_name(period)}"
    word = unit.split(" ")[0].casefold().rstrip(".")
    word = word.removesuffix("s") if len(word) > 2 else word
    return _SAME.get(word, word)
