"""An agent's line to its model: through the gateway, direct with a key, or direct with a login."""

import asyncio
from typing import TYPE_CHECKING

from quorum_engine.agents.adapter import Adapter, Endpoint
from quorum_engine.contracts.credential import Credential
from quorum_engine.contracts.errors import RunError
from quorum_engine.contracts.run import RunSpec
from quorum_engine.contracts.session import MAIN, Failure
from quorum_engine.contracts.verdict import Limit
from quorum_engine.gateway.models import is_related
from quorum_engine.gateway.trouble import Trouble, classify
from quorum_engine.runner.keys import Keys, NotSignedIn, find_keys
from quorum_engine.runner.link import RunLink
from quorum_engine.runner.logins import Loan
from quorum_engine.runner.meter import Meter
from quorum_engine.runner.workshop import Workshop
from quorum_engine.trace.trace import Trace

if TYPE_CHECKING:
    from quorum_engine.gateway.scripted.script import Script
    from quorum_engine.gateway.tap import Tap

DELAY_SHARE = 0.05
"""An agent that lost more than this share of its time to the provider is not blamed for running out of it."""


class Line:
    def __init__(self, spec: RunSpec, workshop: Workshop, link: RunLink, meter: Meter) -> None:
        self._spec = spec
        self._workshop = workshop
        self._link = link
        self._meter = meter
        self._reported: object = None
        self._script: Script | None = None
        self.keys = Keys()
        self.tap: Tap | None = None
        self.loan: Loan | None = None
        self.changed = asyncio.Event()
        self.stalled_seconds = 0.0

    @property
    def holds_secrets(self) -> bool:
        """Whether the agent was given something real."""
        return self.tap is None and bool(self.keys.key or self.keys.logins)

    @property
    def limit_reached(self) -> Limit | None:
        return (self.tap.limit_reached if self.tap else None) or self._meter.cap_exceeded()

    @property
    def fatal(self) -> RunError | None:
        return _error(self.tap.fatal) if self.tap else None

    async def connect(self, adapter: Adapter) -> None:
        """Gives the adapter's seat its endpoint, and its home any login."""
        credential, seat = self._spec.arm.credential, adapter.seat
        if credential is None:
            return
        try:
            self.keys = find_keys(self._spec.arm, self._workshop.operator)
        except NotSignedIn as error:
            raise RunError("setup", "auth", str(error)) from error
        key = self.keys.key
        self._workshop.scrubber.add([key] if key else [])
        if self._spec.arm.mode == "rehearsed":
            credential, key = await self._rehearse(adapter, credential)
        if key and credential.uses_gateway:
            tap = self.tap = await self._open_tap(credential, key)
            seat.endpoint = Endpoint(credential.api, tap.url, tap.token)
        elif key:
            seat.endpoint = Endpoint(credential.api, credential.base_url, key)
        if self.keys.logins:
            shared = (credential.max_concurrency or 1) > 1
            self.loan = Loan(self.keys.logins, seat.home, self._workshop.scrubber, shared=shared)
            await self.loan.begin()

    async def disconnect(self) -> None:
        try:
            if self.tap:
                await self.tap.close()
        finally:
            if self._script:
                self._workshop.scripted_model.release(self._script)
            if self.loan:
                self.loan.end()

    def trouble(self, logged: Failure | None) -> RunError | None:
        if self.tap and (seen := self.tap.fatal or self.tap.conversation_trouble):
            return _error(seen)
        if logged is None:
            return None
        known = classify(logged.status, logged.text.encode()) if logged.status else None
        return _error(known) or RunError("gauntlet", "provider-error", f"a model request failed: {logged.text[:600]}")

    def report_throttling(self, trace: Trace) -> None:
        seen = self.tap.trouble if self.tap else trace.last_failure
        if seen is not None and seen is not self._reported and seen.status == 429:
            self._reported = seen
            self._link.throttled(seen.retry_after if isinstance(seen, Trouble) else None)

    def delay(self, trace: Trace, limit_seconds: float) -> RunError | None:
        """Why running out of time would not be the agent's doing."""
        if error := self.trouble(trace.last_failure) or _error(self.tap.trouble if self.tap else None):
            return error
        lost = self.tap.waited_seconds if self.tap else trace.seconds_lost
        if lost > DELAY_SHARE * limit_seconds:
            return RunError("gauntlet", "provider-error", f"time ran out after {lost:.0f} s were lost to the provider")
        if (lost := self.stalled_seconds) > DELAY_SHARE * limit_seconds:
            return RunError("unknown", "internal", f"time ran out after quorum itself had stood still for {lost:.0f} s")
        return None

    def answered_by(self, trace: Trace) -> list[str]:
        if self.tap and self.tap.models:
            return sorted(self.tap.models)
        return sorted({usage.model for usage in trace.usage.values() if usage.model})

    def wrong_model(self, trace: Trace) -> RunError | None:
        if self.tap:
            return _error(self.tap.wrong_model())
        credential = self._spec.arm.credential
        if credential is None or credential.auth in ("subscription", "oauth"):  # the account picks the model
            return None
        models = {usage.model for usage in trace.usage.values() if usage.model and usage.thread == MAIN}
        if not models or any(is_related(credential, model) for model in models):
            return None
        message = f"the credential asks for {credential.model}, but {', '.join(sorted(models))} answered"
        return RunError("gauntlet", "wrong-model", message)

    async def _rehearse(self, adapter: Adapter, credential: Credential) -> tuple[Credential, str]:
        scenario = self._spec.scenario
        if (toolbox := adapter.toolbox()) is None or "oracle" not in scenario.solutions:
            lack = f"{scenario.name} has no solutions/oracle.yaml" if toolbox else "the agent's tools are not known"
            raise RunError("setup", "setup-failed", f"cannot rehearse: {lack}")
        script = self._script = await self._workshop.scripted_model.enrol(
            scenario.solutions["oracle"],
            toolbox,
            api=credential.api,
            cwd=lambda: adapter.seat.cwd,
            prompts=scenario.turns,
        )
        return credential.model_copy(update={"base_url": script.url}), script.key

    async def _open_tap(self, credential: Credential, key: str) -> "Tap":
        from quorum_engine.gateway.tap import Route

        return await self._workshop.gateway.open(
            Route(credential, key), caps=self._spec.conditions.caps, purse=self._meter, on_change=self.changed.set
        )


def _error(trouble: Trouble | None) -> RunError | None:
    if trouble is None:
        return None
    return RunError("stopped" if trouble.cause == "budget" else "gauntlet", trouble.cause, trouble.message)
