"""Where `quorum` opens: the lab's batches, and the ways to a new one."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from textual.geometry import Region

from quorum_engine.campaign.local_client import LocalClient
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.lab.discovery import scenarios_folder
from quorum_engine.store.targets import results_root
from quorum_tui.keys import key
from quorum_tui.screens.batch import BatchScreen
from quorum_tui.screens.page import Page
from quorum_tui.viewing.aside import aside
from quorum_tui.viewing.live import OPENED_READ_ONLY, LiveBatch
from quorum_tui.viewing.shelf import Shelf
from quorum_tui.widgets.batches import BatchList, Synopsis
from quorum_tui.widgets.panel import FRAME, Panel

_RESCAN_SECONDS = 2
_SHORTEST_SYNOPSIS = 8


class HomeScreen(Page):
    KEYS_TITLE = "Batches"
    BINDINGS = [
        key("enter", "choose", "open", "Open the batch", bar=True),
        key("/", "filter", "filter", "Filter by id, state, title or arm", bar=True),
        key("escape", "clear", "clear", "Clear the filter"),
        key("N n", "new", "new campaign", "Set up a new campaign", bar=True, steers=True),
        key("D", "demo", "demo", "Start the offline demo", bar=True, steers=True),
        key("I", "init", "init", "Make this folder a lab, if it is none", bar=True, steers=True),
    ]

    def __init__(self, lab: Path, *, read_only: bool = False) -> None:
        super().__init__()
        self.lab, self._read_only, self.query_text = lab, read_only, ""
        self.shelf = Shelf(results_root(lab, None))
        self.synopsis = Synopsis()
        self.list = BatchList(self, self.synopsis)
        self.wanted = asyncio.Event()
        self.starting = False
        self.is_lab = scenarios_folder(lab, None).is_dir()
        self._watched: BatchScreen | None = None

    @property
    def read_only(self) -> str | None:
        return OPENED_READ_ONLY if self._read_only else None

    def panels(self) -> list[Panel]:
        return [self.list, self.synopsis]

    def share_out(self, area: Region) -> None:
        if not self.list.length or area.height < 2 * _SHORTEST_SYNOPSIS:
            self.list.place(area)
            self.synopsis.place(None)
            return
        above, below = area.split_horizontal(min(self.list.length + FRAME.height, area.height // 2))
        self.list.place(above)
        self.synopsis.place(below)

    def farewell(self) -> str:
        if self._watched:
            return self._watched.farewell()
        self.shelf.scan()
        for newest in filter(self.shelf.is_stale, (self.shelf.folders or [])[:1]):  # it may have started this moment
            self.shelf.read(newest)
        return "".join(entry.farewell for entry in list(self.shelf.entries.values()) if entry.status[1] == "running")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if self.read_only and action in ("new", "demo", "init"):
            return False
        listed = bool(self.shelf.folders)
        return {"new": self.is_lab, "init": not self.is_lab, "choose": listed, "filter": listed}.get(action, True)

    def on_mount(self) -> None:
        self.run_worker(self._keep_current())

    def on_screen_resume(self) -> None:
        self.wanted.set()

    async def _keep_current(self) -> None:
        while True:
            self.wanted.clear()
            if self.is_current:
                await self._catch_up()
            with suppress(TimeoutError):
                async with asyncio.timeout(_RESCAN_SECONDS):
                    await self.wanted.wait()

    async def _catch_up(self) -> None:
        shelf, listing = self.shelf, self.list
        await aside(shelf.scan)
        self._list()
        for folder in [listing.folders[index] for index in listing.in_view()] if listing.folders else ():
            if shelf.is_stale(folder):
                await aside(partial(shelf.read, folder))
                listing.redraw()
        if self.query_text:
            await aside(lambda: list(map(shelf.read, shelf.unread)))
            self._list()

    def _list(self) -> None:
        if (folders := self.shelf.matching(self.query_text)) != self.list.folders:
            self.list.show(folders)
            self.lay_out()
            self.refresh_bindings()
        self.list.redraw()

    def action_filter(self) -> None:
        from quorum_tui.screens.dialogs import Prompt

        before = self.query_text
        prompt = Prompt("filter", before, "id, state, title or arm", on_change=self._filter)
        self.app.push_screen(prompt, lambda text: self._filter(before if text is None else text))

    def action_clear(self) -> None:
        self._filter("")

    def _filter(self, text: str) -> None:
        self.query_text = text.strip()
        self._list()
        self.wanted.set()

    def open(self, batch_dir: Path | None) -> None:
        if batch_dir:
            self._watched = BatchScreen(LiveBatch(LocalClient(batch_dir), read_only=self._read_only))
            self.app.push_screen(self._watched, self._returned)

    def _returned(self, _: None) -> None:
        self._watched = None

    def action_choose(self) -> None:
        if self.list.folders:
            self.open(self.list.folders[self.list.cursor])

    def action_new(self) -> None:
        from quorum_tui.screens.campaign import CampaignScreen

        if not self.starting:
            self.app.push_screen(CampaignScreen(self.lab, self.open))

    def action_demo(self) -> None:
        def start() -> Path:
            from quorum_engine.operations.demo import draft_demo
            from quorum_engine.operations.launch import Launch

            return asyncio.run(Launch(asyncio.run(draft_demo(self.shelf.root, paced=True))).start_detached())

        self._work(start, self._demo_started)

    def _demo_started(self, batch_dir: Path) -> None:
        if self.is_active:
            self.open(batch_dir)

    def action_init(self) -> None:
        from quorum_tui.screens.dialogs import Confirm

        def init() -> Path:
            from quorum_engine.operations.author import init_lab

            init_lab(self.lab)
            return self.lab

        details = [str(self.lab.resolve()), "It adds scenarios/, schemas/, quorum.yaml and lines to .gitignore."]
        self.app.push_screen(
            Confirm("Make this folder a lab?", details, "init"),
            lambda yes: self._work(init, self._became_lab) if yes else None,
        )

    def _became_lab(self, _: Path) -> None:
        self.is_lab = True
        self.refresh_bindings()

    def _work(self, work: Callable[[], Path], done: Callable[[Path], None]) -> None:
        async def working() -> None:
            try:
                done(await asyncio.to_thread(work))
            except (ConfigError, OSError) as error:
                self.notify(str(error), severity="error", timeout=15)
            self.starting = False
            self.list.redraw()

        if not self.starting:
            self.starting = True
            self.list.redraw()
            self.run_worker(working())
