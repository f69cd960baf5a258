"""Runs a scenario's scripts on a Bench, with no agent."""

import subprocess

from quorum_engine.checks.phases import Bench
from quorum_engine.contracts.agent import AgentConfig
from quorum_engine.contracts.run import Arm, Conditions, LabFiles, RunSpec
from quorum_engine.contracts.scenario import Scenario
from quorum_engine.contracts.settings import Settings
from tests.support.tools import ROOT

REPOSITORY = (
    "git init -qb main; git config user.name t; git config user.email t@t; echo a >a; git add a; git commit -qm a"
)


def checks_file(pre=":", post=":"):
    return f"pre() {{\n{pre}\n}}\npost() {{\n{post}\n}}\n"


def status(record):
    return "broken" if record.broken else "pass" if record.passed else "fail"


class Rig:
    def __init__(self, root, enclosure):
        self.enclosure = enclosure
        self.workdir = enclosure.workdir
        self.lab = root / "the lab's"
        self.folder = self.lab / "scenarios/one"
        self.folder.mkdir(parents=True)
        self.agent = AgentConfig(name="stub", runtime_family="command", command=("true",))
        self.settings = {}
        self.plugin = None
        self.plugin_problem = None

    def sh(self, command):
        """Acts as the agent would."""
        return subprocess.run(
            ["bash", "-ec", command], cwd=self.workdir, check=True, capture_output=True, text=True
        ).stdout

    def build(self, checks="", setup=None):
        lab = LabFiles(
            root=self.lab,
            fixtures=(self.lab / "fixtures", ROOT / "fixtures"),
            setup_helpers=self.lab / "setup-helpers",
            settings=Settings.model_validate(self.settings),
        )
        spec = RunSpec(
            run_id="run",
            run_dir=self.enclosure.run_dir,
            batch_id="batch",
            scenario=Scenario(name="one", path=self.folder, checks=checks, setup=setup),
            arm=Arm(name="stub", agent=self.agent, plugin=self.plugin),
            conditions=Conditions(lab=lab),
        )
        self.bench = Bench(spec, self.enclosure, lambda: self.plugin_problem)
        return self.bench

    async def setup(self, text):
        await self.build(setup=text).setup()

    async def phase(self, name, body, *trace):
        """The status of each record."""
        await self.build(checks_file(**{name: body})).setup()
        if not self.enclosure.sealed:
            self.enclosure.seal()
        await self.bench.phase(name, *trace)
        return [status(record) for record in self.bench.records]

    async def post(self, body, *trace):
        return await self.phase("post", body, *trace)

    async def expect(self, table, *trace):
        """Runs lines of the form `pass|fail|broken CHECK` in post()."""
        rows = [tuple(line.split(None, 1)) for line in table.strip().splitlines()]
        statuses = await self.post("\n".join(check for _, check in rows), *trace)
        wrong = [(got, *row) for got, row in zip(statuses, rows, strict=True) if got != row[0]]
        assert not wrong, wrong
