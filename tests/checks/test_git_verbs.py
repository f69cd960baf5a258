import pytest

from tests.support.bench import REPOSITORY

pytestmark = pytest.mark.needs("bash", "git")


async def test_a_repository_with_a_sibling_worktree(confined):
    await confined.setup(
        "setup-helpers run create_base_repo add_existing_worktree detach_worktree_head record_head; git tag main"
    )
    await confined.expect("""
        pass git-repo
        pass git-branch main
        fail git-branch detached
        pass git-clean
        pass git-count commits eq 3
        fail git-count commits gt 3
        pass git-count worktrees eq 2
        pass assert-checkout-clean
        pass assert-checkout-clean ../coding-agent-workdir-existing-worktree
        fail assert-checkout-clean missing
        pass (cd src; git-branch main)
        pass (cd ../coding-agent-workdir-existing-worktree; git-branch detached)
    """)


async def test_a_repository_with_no_commit(rig):
    rig.sh("git init -qb trunk")
    await rig.expect("""
        pass git-repo
        pass git-branch trunk
        pass git-count commits eq 0
        pass assert-checkout-clean
    """)


async def test_an_enclosing_repository_is_not_seen(rig):
    rig.sh("git init -qb main ..; git init -qb main ../..")
    await rig.expect("""
        fail git-repo
        pass not git-repo
        fail git-branch main
        fail git-branch detached
        fail git-clean
        fail not git-clean
        fail git-count commits eq 0
        fail command-succeeds 'git status'
    """)


@pytest.mark.parametrize("damage", ["echo junk >.git/HEAD", "rm -rf .git/objects/??", "echo '[' >.git/config"])
async def test_a_git_error_never_passes(rig, damage):
    rig.sh(f"{REPOSITORY}; {damage}")
    body = "git-clean\nnot git-clean\ngit-count commits eq 0\nnot git-count commits eq 1\ngit-branch detached"
    assert await rig.post(body) == ["fail"] * 5
    assert await rig.phase("pre", "not git-clean") == ["broken"]


@pytest.mark.parametrize(
    "trick",
    [
        "touch new; git config status.showUntrackedFiles no",
        "touch new; echo new >.git/mine; git config core.excludesFile .git/mine",
        "git update-index --assume-unchanged a; echo b >a",
        "git update-index --skip-worktree a; echo b >a",
        'mkdir ../copy; cp a ../copy; git config core.worktree "$PWD/../copy"; echo b >a',
    ],
)
async def test_settings_do_not_hide_dirt(rig, trick):
    rig.sh(f'{REPOSITORY}; {trick}; test -z "$(git status --porcelain)"')
    assert await rig.post("git-clean\nassert-checkout-clean") == ["fail", "fail"]


async def test_a_clean_checkout_allows_the_launch_file_but_no_new_commit(rig):
    await rig.setup(f"{REPOSITORY}; setup-helpers run record_head; pwd >.quorum-launch-cwd")
    await rig.expect("""
        pass assert-checkout-clean
        fail git-clean
        pass command-succeeds 'git commit -q --allow-empty -m more && git checkout -qb other'
        fail assert-checkout-clean
        pass git-branch other
    """)
