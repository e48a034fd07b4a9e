"""Components by name. Ours are found in their package, and other packages add theirs through entry points."""

import pkgutil
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from importlib import import_module
from importlib.metadata import entry_points
from typing import Generic, TypeVar

from agents.components import Component, Connector, Layer, Provider

C = TypeVar("C", bound=Component)
Registered = TypeVar("Registered", bound=type)


class Registry(Mapping[str, type[C]], Generic[C]):
    def __init__(self, package: str, entry_point_group: str) -> None:
        self._package, self._group = package, entry_point_group
        self._registered: dict[str, type[C]] = {}

    def register(self, name: str) -> Callable[[Registered], Registered]:
        def decorate(component: Registered) -> Registered:
            self._add(name, component)
            return component

        return decorate

    def _add(self, name: str, component: type) -> None:
        if self._registered.setdefault(name, component) is not component:
            raise ValueError(f"{name!r} is already registered in {self._group}.")

    @cached_property
    def _components(self) -> dict[str, type[C]]:
        for module in pkgutil.iter_modules(import_module(self._package).__path__):
            import_module(f"{self._package}.{module.name}")
        for entry in entry_points(group=self._group):
            self._add(entry.name, entry.load())
        return self._registered

    def __getitem__(self, name: str) -> type[C]:
        return self._components[name]

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._components))

    def __len__(self) -> int:
        return len(self._components)


connectors = Registry[Connector]("agents.connectors", "parley.connectors")
middleware = Registry[Layer]("agents.middleware", "parley.middleware")
providers = Registry[Provider]("agents.context", "parley.providers")
