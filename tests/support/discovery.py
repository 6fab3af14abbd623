import pkgutil
from importlib import import_module


def modules_of(package):
    found = pkgutil.iter_modules(import_module(package).__path__)
    return [import_module(f"{package}.{module.name}") for module in found]
