"""Each key is declared once, with `key`. The key bar, the help, the palette and the manual are derived from that."""

from collections.abc import Iterable

from textual.binding import Binding, BindingType

_STEERS = "steer:"
_SHOWN_AS = {"escape": "esc", "up": "↑", "down": "↓", "left": "←", "right": "→", "comma": ",", "pageup": "pgup"}
_SHOWN_AS |= {"pagedown": "pgdn"}


def key(keys: str, action: str, label: str, explanation: str, *, bar: bool = False, steers: bool = False) -> Binding:
    """`keys` are separated by spaces. `bar` puts it on the key bar; one that `steers` is dropped when read-only."""
    return Binding(
        ",".join(keys.split()),
        action,
        label,
        show=bar,
        key_display=" ".join(_SHOWN_AS.get(name, name) for name in keys.split()),
        tooltip=explanation,
        id=(_STEERS if steers else "") + action,
    )


def offered(bindings: Iterable[BindingType], *, read_only: bool = False) -> list[Binding]:
    """One binding for each action that was declared with `key`."""
    declared = {binding.id: binding for binding in bindings if isinstance(binding, Binding) and binding.tooltip}
    return [binding for name, binding in declared.items() if name and not (read_only and name.startswith(_STEERS))]
