"""Each module has a blueprint, `views`. A view parses, calls a service, and renders."""

from importlib import import_module
from pkgutil import iter_modules

BLUEPRINTS = [import_module(f"{__name__}.{each.name}").views for each in iter_modules(__path__)]
