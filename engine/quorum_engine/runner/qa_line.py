"""The QA model's line to its provider. It always goes through the gateway, on taps of its own."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from quorum_engine.contracts.economics import Approximation
from quorum_engine.contracts.errors import RunError
from quorum_engine.contracts.run import Caps, RunSpec
from quorum_engine.contracts.tokens import Charge
from quorum_engine.runner.keys import NotSignedIn, grader_key
from quorum_engine.runner.meter import Meter
from quorum_engine.runner.workshop import Workshop

if TYPE_CHECKING:
    from quorum_engine.gateway.scripted.neutral import Responder
    from quorum_engine.gateway.tap import Tap


class QaLine:
    def __init__(self, spec: RunSpec, workshop: Workshop, meter: Meter) -> None:
        self._spec = spec
        self._workshop = workshop
        self._meter = meter
        self.approximations: list[Approximation] = []

    def charge(self, charge: Charge) -> None:
        self._meter.charge("qa", charge)

    @asynccontextmanager
    async def tap(self, rehearsal: "Responder") -> AsyncIterator["Tap"]:
        from quorum_engine.gateway.tap import Route

        grader, workshop, script = self._spec.conditions.grader, self._workshop, None
        if grader is None:
            raise RunError("gauntlet", "qa-failed", "the batch has no grader")
        if self._spec.arm.mode == "rehearsed":
            script = await workshop.scripted_model.enrol_responder(rehearsal, api=grader.credential.api)
            route = Route(grader.credential.model_copy(update={"base_url": script.url}), script.key)
        else:
            try:
                route = Route(grader.credential, grader_key(grader, workshop.operator))
            except NotSignedIn as error:
                raise RunError("gauntlet", "qa-failed", str(error)) from error
            workshop.scrubber.add([route.key])
        tap = await workshop.gateway.open(route, caps=Caps(), purse=self._meter, spender="qa", on_change=lambda: None)
        try:
            yield tap
        finally:
            await tap.close()
            self.approximations += tap.approximations
            if script:
                workshop.scripted_model.release(script)
