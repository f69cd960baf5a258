import asyncio
import hashlib
import json

import pytest

from quorum_engine.checks.deadline import LARGEST_FILE

pytestmark = pytest.mark.needs("bash")


async def test_globs(rig):
    rig.sh("""
        mkdir -p src/deep/er empty .hidden node_modules/x .git/hooks
        touch top.js src/deep/er/b.js .hidden/.rc node_modules/x/dep.test.js .git/hooks/sample
        ln -s src linked; ln -s nowhere dangling; ln -s . src/loop
    """)
    await rig.expect("""
        pass file-exists empty
        pass file-exists ../coding-agent-workdir/top.js
        fail file-exists top.js/
        fail file-exists TOP.js
        fail file-exists dangling
        fail file-exists 'dangl*'
        pass file-exists '*/*rc'
        pass file-exists '[s-u]o?.js'
        fail file-exists '[^t]op.js'
        fail file-exists '[!t]op.js'
        fail file-exists '{top,x}.js'
        fail file-exists 'src/*.js'
        pass file-exists 'linked/*/er'
        pass file-exists 'src/**'
        fail file-exists 'empty/**'
        pass file-exists '**/top.js'
        pass file-exists 'src/**/*.js'
        pass file-exists '**/src/deep'
        pass file-exists '**/deep/*.js'
        pass file-exists '**/deep/**/b.js'
        fail file-exists '**/deep/**/top.js'
        fail file-exists '**/*.test.js'
        fail file-exists '**/sample'
        pass file-exists 'node_modules/**/*.test.js'
        pass file-exists '**/node_modules'
        pass not file-exists 'missing/**/*'
        pass files-exist . top.js src/deep/er/b.js
        fail files-exist . top.js src
    """)


async def test_file_contains(rig):
    rig.sh(r"printf 'one two\n\xff é\nlast' >text; mkfifo pipe; ln -s /dev/zero zeros")
    await rig.expect(r"""
        pass file-contains text '^one[[:space:]]two$'
        pass file-contains text 'é$'
        pass file-contains text '^last$' surplus
        fail file-contains text 'two\s+.'
        fail file-contains missing x
        pass not file-contains missing x
        fail file-contains . x
        fail file-contains pipe x
        fail file-contains zeros x
        fail not file-contains text last
    """)
    assert rig.bench.records[-1].detail == "text:3: last"


async def test_large_files(rig):
    (rig.workdir / "large").write_text("filler line\n" * 50_000 + "needle\n")
    with (rig.workdir / "huge").open("wb") as file:
        file.truncate(LARGEST_FILE + 1)
    await rig.expect("""
        pass file-contains large needle
        fail file-contains huge needle
        fail not file-contains huge needle
    """)


async def test_a_catastrophic_regex_neither_passes_nor_blocks_the_loop(rig):
    rig.settings = {"time_limits": {"command": 0.3}}
    (rig.workdir / "text").write_text("a" * 60 + "!")
    task = asyncio.create_task(rig.post("not file-contains text '^(a|aa)+$'"))
    turns = 0
    while not task.done():
        await asyncio.sleep(0.001)
        turns += 1
    assert task.result() == ["broken"]
    assert turns > 3


async def test_a_tree_too_deep_to_search_does_not_pass(rig):
    rig.sh("name=$(printf '%0250d' 0); for n in $(seq 20); do mkdir $name; cd $name; done; touch secret")
    assert await rig.post("not file-exists '**/secret'") == ["fail"]


@pytest.mark.parametrize(
    ("change", "detail"),
    [
        ("mkdir .git; touch .git/HEAD", None),
        ("echo other >plan.md", "plan.md has other content"),
        ("chmod 664 plan.md", "plan.md has mode 100664, not 100644"),
        ("rm plan.md", "plan.md is missing"),
        ("mkdir new; touch new/file", "new/file is not in the baseline"),
        ("rm plan.md; ln -s spec.md plan.md", "plan.md is not a regular file"),
    ],
)
async def test_baseline_manifest(rig, change, detail):
    digest = hashlib.sha256(b"").hexdigest()
    files = [{"path": path, "mode": "100644", "sha256": digest} for path in ("plan.md", "spec.md")]
    content = {"schema_version": 1, "roles": {"spec": "spec.md", "plan": "plan.md"}, "files": files}
    (rig.folder / "baseline-manifest.json").write_text(json.dumps(content), encoding="utf-8-sig")
    rig.sh(f"touch plan.md spec.md; chmod 644 *; {change}")
    await rig.post("baseline-manifest")
    assert (rig.bench.records[0].passed, rig.bench.records[0].detail) == (detail is None, detail)


async def test_a_missing_baseline_is_broken(rig):
    assert await rig.post("not baseline-manifest") == ["broken"]
