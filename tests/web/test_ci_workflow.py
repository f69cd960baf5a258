import shlex
import subprocess

import yaml

from tests.support.cli import COMMAND, quorum
from tests.support.tools import ROOT

WORKFLOW = yaml.safe_load((ROOT / "docs/ci.md").read_text().split("```yaml")[1].split("```")[0])


def scripts(job):
    return [step["run"] for step in WORKFLOW["jobs"][job]["steps"] if "quorum " in step.get("run", "")]


def test_the_public_job_works_with_no_secret(tmp_path, sandbox):
    assert "secrets." not in str([WORKFLOW.get("env"), WORKFLOW["jobs"]["offline"]])
    quorum("init", tmp_path)
    setting = f'GITHUB_STEP_SUMMARY=summary.md; quorum() {{ {shlex.join(COMMAND)} "$@"; }}'
    script = "\n".join([setting, *scripts("offline"), scripts("live")[-1]])
    subprocess.run(["bash", "-ec", script], cwd=tmp_path, check=True, capture_output=True)
    assert "| oracle (offline) | 100% |" in (tmp_path / "summary.md").read_text()
    assert all((tmp_path / name).stat().st_size for name in ("junit.xml", "report.html", "runs.csv"))


def test_the_paid_jobs_options_exist(tmp_path):
    quorum("init", tmp_path)
    done = quorum(*scripts("live")[0].split()[2:], "--dry-run", cwd=tmp_path, env={"ANTHROPIC_API_KEY": "dummy"})
    assert done.returncode != 64, done.stderr
    assert "claude" in done.stdout
