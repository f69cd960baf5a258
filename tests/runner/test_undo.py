import os

from quorum_engine.runner.undo import hold_work, keep_differences
from quorum_engine.sandbox import layout
from quorum_engine.store.work import Work
from tests.support.labs import write
from tests.support.tools import wait_until


def test_a_change_that_keeps_size_and_time_is_undone_in_old_and_new_files_and_no_home_file_is_copied(tmp_path):
    old, new, login = f"{layout.WORKDIR}/old", f"{layout.WORKDIR}/new", f"{layout.HOME}/login"
    write(tmp_path, {old: "before", login: "secret"})
    wait_until(lambda: (write(tmp_path, {new: "before"}) / new).stat().st_ctime > (tmp_path / old).stat().st_ctime)
    hold_work(tmp_path)
    for path in (tmp_path / old, tmp_path / new):
        status = path.stat()
        path.write_text("after!")
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    (tmp_path / login).unlink()
    keep_differences(tmp_path)

    work = Work(tmp_path)
    assert ([work.read(path, 99) for path in (old, new, login)], work.lost) == ([b"before", b"before", None], {login})
