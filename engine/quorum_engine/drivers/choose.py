"""Finds a run's driver, and imports only that one."""

from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.run import RunSpec
from quorum_engine.drivers.driver import Driver
from quorum_engine.drivers.script import ScriptDriver


def driver_for(spec: RunSpec) -> Driver:
    if spec.driver != "script":
        raise ConfigError(f"the {spec.driver} driver is not available; pass --driver script")
    return ScriptDriver()
