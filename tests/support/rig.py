"""One adapter and its real CLI, straight against the scripted model, with no runner or gateway between them."""

import asyncio
import json
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from quorum_engine.agents.adapter import Adapter, Endpoint, Seat
from quorum_engine.agents.registry import adapter_class, dialect_class, log_place
from quorum_engine.contracts.credential import Credential
from quorum_engine.contracts.run import Arm, Conditions, LabFiles, Plugin, RunSpec
from quorum_engine.contracts.scenario import Scenario
from quorum_engine.contracts.solution import Solution
from quorum_engine.gateway.scripted.model import Script, ScriptedModel
from quorum_engine.lab.lab import Lab
from quorum_engine.sandbox import layout
from quorum_engine.trace.capture import Capture
from quorum_engine.trace.dialect import LogPlace
from quorum_engine.trace.reader import LogReader
from quorum_engine.trace.trace import Trace
from tests.support.tools import ROOT
from tests.support.typist import Typist


def make_adapter(enclosure, family, *, plugin=None, endpoint=None, mode="rehearsed", **credential):
    """`credential` holds the fields of the arm's credential. `plugin` is a folder."""
    arm = Arm(
        name=family,
        agent=Lab(ROOT).agent(family),
        mode=mode,
        credential=Credential(**{"model": "some-model", "harnesses": (family,), **credential}),
        plugin=plugin and Plugin(name=plugin.name, label=plugin.name, path=plugin),
    )
    spec = RunSpec(
        run_id="run",
        run_dir=enclosure.run_dir,
        batch_id="batch",
        scenario=Scenario(name="rig", path=Path("rig")),
        arm=arm,
        conditions=Conditions(lab=LabFiles(root=ROOT)),
    )
    if plugin:
        enclosure.expose(plugin)
    return adapter_class(family)(Seat(spec, enclosure, endpoint, enclosure.workdir))


def skills_only_plugin(folder):
    skill = folder / "bare/skills/tidying/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("---\nname: tidying\ndescription: Use to tidy up.\n---\nPut each thing in its place.\n")
    return folder / "bare"


@dataclass
class Rig:
    adapter: Adapter
    script: Script
    capture: Capture

    @property
    def trace(self):
        return self.capture.trace

    async def turn(self, prompt, turn=0):
        result = await self.adapter.take_turn(prompt, turn, lambda _: None)
        await self.capture.poll()
        return result

    async def converse(self, conversation):
        """Runs `conversation(typist)` at the interactive UI."""
        following = asyncio.create_task(self.capture.follow())
        try:
            await Typist(conversation).drive(self)
        finally:
            following.cancel()


@asynccontextmanager
async def rigged(enclosure, family, steps, *, api="openai-chat", **options):
    """With `auth="oauth"` the CLI gets no key, and the scripted model is the credential's `base_url`."""
    model = ScriptedModel()
    try:
        toolbox = make_adapter(enclosure, family, api=api, **options).toolbox()
        script = await model.enrol(Solution(steps=steps), toolbox, api=api, cwd=lambda: enclosure.workdir, prompts=())
        if options.get("auth") == "oauth":
            options["base_url"] = script.url
        else:
            options["endpoint"] = Endpoint(api, script.url, script.key)
        adapter = make_adapter(enclosure, family, api=api, **options)
        await adapter.provision()
        enclosure.seal()
        adapter.prepare()
        dialect, place = log_place(adapter.seat.config, enclosure.home, enclosure.run_dir / layout.RAW_SESSIONS, None)
        yield Rig(adapter, script, Capture(dialect, place, enclosure.run_dir / layout.SESSION))
    finally:
        await model.close()


def access(family, operator=(), **credential):
    fields = {"model": "some-model", "harnesses": (family,), **credential}
    return adapter_class(family).access(Lab(ROOT).agent(family), Credential(**fields), dict(operator))


def trace_of(family, folder, files):
    """`files` maps a name to its records."""
    for name, records in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("".join(json.dumps(record) + "\n" for record in records))
    return Trace(LogReader(dialect_class(family)(), LogPlace(folder, "", "**/*.jsonl")).poll(final=True))
