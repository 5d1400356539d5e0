"""Rounding a certified bound so that it stays true."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal


def rounded(metric: str, value: float, decimals: int) -> float:
    """A floor goes down, a ceiling up, and any other metric to the nearest."""
    if not metric.startswith("certified_"):
        return round(value, decimals)
    direction = ROUND_CEILING if metric.startswith("certified_target") else ROUND_FLOOR
    exact = Decimal(f"{value:.12f}")  # less the error of adding floats
    return float(exact.quantize(Decimal(10) ** -decimals, direction))
