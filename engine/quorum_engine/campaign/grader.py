"""Which model plays the user and judges."""

from collections.abc import Collection

from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.run import Grader
from quorum_engine.contracts.scenario import DriverName
from quorum_engine.contracts.suite import Suite
from quorum_engine.lab.lab import Lab


def choose_grader(lab: Lab, suite: Suite, drivers: Collection[DriverName]) -> Grader:
    raise ConfigError(f"the {min(drivers)} driver is not available; pass --driver script")
