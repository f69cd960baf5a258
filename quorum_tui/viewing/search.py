"""Finds text in a document: in what is loaded, and then through the rest of its file."""

import asyncio
from collections.abc import Sequence

from quorum_tui.viewing.viewport import Viewport

_BLOCKS_AT_ONCE = 200


async def find(view: Viewport, text: str, start: int, *, backward: bool) -> int | None:
    """The index of the first block from `start` on that holds `text`. The loaded part may have moved."""
    indices: Sequence[int] = range(start, -1, -1) if backward else range(start, len(view.blocks))
    while True:
        for count, index in enumerate(indices):
            if count % _BLOCKS_AT_ONCE == 0:
                await asyncio.sleep(0)
            if view.holds(index, text):
                return index
        first, last = view.document.extent
        if await view.document.seek_text(text, first if backward else last, backward=backward) is None:
            return None
        view.sync()
        if backward:
            indices = [index for index, block in enumerate(view.blocks) if block.key < first][::-1]
        else:
            indices = [index for index, block in enumerate(view.blocks) if block.last_key >= last]
