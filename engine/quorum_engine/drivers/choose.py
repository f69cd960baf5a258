"""Finds a run's driver, and imports only that one."""

from quorum_engine.contracts.run import RunSpec
from quorum_engine.drivers.driver import Driver
from quorum_engine.drivers.script import ScriptDriver


def driver_for(spec: RunSpec) -> Driver:
    if spec.driver == "qa":
        from quorum_engine.drivers.qa import QaDriver

        return QaDriver()
    if spec.driver == "gauntlet":
        from quorum_engine.drivers.gauntlet import GauntletDriver

        return GauntletDriver()
    return ScriptDriver()
