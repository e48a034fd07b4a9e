"""Components by name. Ours are found in their package, and other packages add theirs through entry points."""

import logging
import pkgutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from importlib import import_module
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Any

from agents.components import Component, Connector, Layer, Provider, Toolbox

if TYPE_CHECKING:
    from agents.mcp.server import Server


logger = logging.getLogger(__name__)
installed = cache(entry_points)  # It reads the metadata of every package.


class Registry[C: Component](Mapping[str, type[C]]):
    def __init__(
        self, packages: Sequence[str], entry_point_group: str, wrap: Callable[[Any], type[C]] | None = None
    ) -> None:
        """`wrap` makes a component of what is registered as a plain function."""
        self._packages, self._group, self._wrap = packages, entry_point_group, wrap
        self._registered: dict[str, type[C]] = {}

    def register[Registered](self, name: str) -> Callable[[Registered], Registered]:
        def decorate(component: Registered) -> Registered:
            self._add(name, component)
            return component

        return decorate

    def _add(self, name: str, component: Any) -> None:
        if self._wrap and not isinstance(component, type):
            component = self._wrap(component)
        if self._registered.setdefault(name, component) is not component:
            raise ValueError(f"{name!r} is already registered in {self._group}.")
        component.use = name

    @cached_property
    def _components(self) -> dict[str, type[C]]:
        for package in self._packages:
            for module in pkgutil.iter_modules(import_module(package).__path__):
                import_module(f"{package}.{module.name}")
        for entry in installed().select(group=self._group):
            try:
                self._add(entry.name, entry.load())
            except Exception as error:  # Only the agents that use it stop working.
                logger.error("%s = %s in %s cannot be used: %s", entry.name, entry.value, self._group, repr(error))
        return self._registered

    def __getitem__(self, name: str) -> type[C]:
        return self._components[name]

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._components))

    def __len__(self) -> int:
        return len(self._components)


connectors = Registry[Connector](["agents.connectors", "agents.remote"], "parley.connectors")
middleware = Registry[Layer](["agents.middleware"], "parley.middleware")
providers = Registry[Provider](["agents.context"], "parley.providers")
mcp_transports: Registry[Server] = Registry(["agents.mcp.transports"], "parley.mcp_transports")
tools = Registry[Toolbox](["agents.tools"], "parley.tools", wrap=Toolbox.of)
