"""The strategies, by name. Each module is imported when first used, so that `--help` is quick."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from cqaal.errors import InputError

if TYPE_CHECKING:
    from cqaal.planning.strategies.interface import Strategy

_REGISTERED = {
    "value": "value:VALUE",
    "cqaal": "baselines:CQAAL",
    "ceal": "baselines:CEAL",
    "aq": "baselines:AQ",
    "rq": "baselines:RQ",
    "ac": "baselines:AC",
    "rc": "baselines:RC",
    "uncertain": "baselines:UNCERTAIN",
    "certain": "baselines:CERTAIN",
    "random": "baselines:RANDOM",
}
STRATEGIES = tuple(_REGISTERED)


def strategy_named(name: str) -> "Strategy":
    if name not in _REGISTERED:
        raise InputError(f"no strategy is called {name!r}: use {', '.join(STRATEGIES)}")
    strategy: Strategy = resolve_name(f"{__name__}.{_REGISTERED[name]}")
    return strategy
