import json
import os
import re
import tomllib
from pathlib import Path

import pytest

from quorum_engine.agents.registry import adapter_class, dialect_class, log_place
from quorum_engine.contracts.agent import AgentConfig
from quorum_engine.contracts.errors import ConfigError
from tests.support.cli import quorum
from tests.support.conformance import reply, write_scenario
from tests.support.tools import ROOT

HOME = Path("/runs/it's $1/home")


def log_folder(written):
    config = AgentConfig(name="stub", runtime_family="command", command=("true",), session_log_dir=written)
    return log_place(config, HOME, None, None)[1].folder


@pytest.mark.parametrize("written", ["$QUORUM_AGENT_HOME/a/b", "${QUORUM_AGENT_HOME}/a/b/", "~/a/b", "a/b"])
def test_the_log_folder_is_found_from_the_home(written):
    assert log_folder(written) == "a/b"


@pytest.mark.parametrize("written", ["/etc", "~/../other"])
def test_a_log_folder_outside_the_home_is_refused(written):
    with pytest.raises(ConfigError, match=r"stub\.yaml: session_log_dir"):
        log_folder(written)


def test_an_unknown_family_is_answered_with_the_known_ones():
    with pytest.raises(ConfigError, match=r"'hermes' is not supported; use one of .*claude"):
        adapter_class("hermes")
    with pytest.raises(ConfigError, match="no log format"):
        dialect_class("command")


def example(start):
    blocks = re.findall(r"```\w+\n(.*?)```", (ROOT / "docs/adding-an-agent.md").read_text(), re.DOTALL)
    return next(block for block in blocks if block.startswith(start))


def install(folder):
    """What pip leaves in site-packages."""
    project = tomllib.loads(example("[project]"))["project"]
    ((group, entries),) = project["entry-points"].items()
    metadata = folder / "quorum_acme-1.0.dist-info"
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text(f"Name: {project['name']}\nVersion: {project['version']}\n")
    (metadata / "entry_points.txt").write_text(f"[{group}]\nacme = {entries['acme']}\n")
    (folder / "quorum_acme.py").write_text(example("from quorum_engine"))


@pytest.mark.needs("git", "bwrap")
def test_the_documented_adapter_runs_from_an_outside_package(tmp_path, silent_provider):
    lab, program, records = tmp_path / "lab", tmp_path / "tools/acme", example('{"acme"')
    install(tmp_path / "site")
    write_scenario(lab, ["Go on."], [reply("Done.")], "file-contains got 'Go on'\ncheck-transcript tool-called Bash")
    (lab / "coding_agents").mkdir()
    (lab / "coding_agents/acme.yaml").write_text(example("name: acme"))
    (lab / "credentials.yaml").write_text(f"{example('acme_gpt:')}  base_url: {silent_provider}\n")
    program.parent.mkdir()
    program.write_text(f"#!/bin/sh\ncat > got\nmkdir -p ~/.acme\ncat > ~/.acme/log.jsonl <<'LOG'\n{records}LOG\n")
    program.chmod(0o755)
    env = {
        "PYTHONPATH": str(tmp_path / "site"),
        "PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}",
        "OPENAI_API_KEY": "sk-dummy-0123456789",
    }

    ran = quorum("run", "conformance", "--coding-agent", "acme", cwd=lab, env=env)
    summary = quorum("trace", "summary", "-", "--json", env=env, input=records)

    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert json.loads(summary.stdout).items() >= {"format": "acme", "tools": {"Bash": 1}}.items()
