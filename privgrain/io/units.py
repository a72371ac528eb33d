"""The currencies and units that people type beside numbers."""

CURRENCY = r"(?:US|R|C|A)?\$|[€£¥₹]|USD|EUR|GBP|CHF"
UNIT = (
    rf"{CURRENCY}|%|°[CF]?|years?(?: old| of age)?|yrs?\.?|y/?o|jahre|ans|años|months?|weeks?|days?|hours?"
    r"|hrs?|minutes?|mins?|seconds?|secs?|ms|kg|mg|lbs?|km|cm|mm|miles?|ml|mmHg|mg/dL|mmol/L|kWh|bpm"
    r"|people|persons?|employees|times|(?<= )[ghlms]"
)

_SAME = {"yr": "year", "yo": "year", "y/o": "year", "hr": "hour", "h": "hour", "min": "minute", "usd": "$"}


def unit_name(unit: str) -> str:
    """One name for the spellings of a unit."""
    word = unit.split(" ")[0].casefold().rstrip(".")
    word = word.removesuffix("s") if len(word) > 2 else word
    return _SAME.get(word, word)
