"""Checks on the numbers in a setting, made when the setting is."""

from numbers import Integral, Real

from .errors import HeadscopeError


def check_count(what: str, value: object, least: int = 1) -> None:
    if not isinstance(value, Integral) or not least <= int(value) < 2**63:
        raise HeadscopeError(f"{what} must be a whole number from {least} up, not {value}.")


def check_between(what: str, value: object, least: float, most: float) -> None:
    if not isinstance(value, Real) or not least <= float(value) <= most:
        raise HeadscopeError(f"{what} must be a number from {least:g} to {most:g}, not {value}.")
