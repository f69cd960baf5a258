"""Antigravity's tools: the newer names first, then the older ones."""

from quorum_engine.agents.canonical import ToolTable

_FILE = dict.fromkeys(("Path", "AbsolutePath", "TargetFile", "TargetPath"), "file_path")
_WRITE = ("Write", {**_FILE, "Content": "content", "CodeContent": "content"})
_EDIT = (
    "Edit",
    {
        **_FILE,
        "Target": "old_string",
        "Replacement": "new_string",
        "TargetContent": "old_string",
        "ReplacementContent": "new_string",
        "AllowMultiple": "replace_all",
    },
)
_GREP = ("Grep", {"Query": "pattern", "SearchPath": "path"})
_GLOB = ("Glob", {"Pattern": "pattern", "DirectoryPath": "path", "SearchDirectory": "path"})

TOOLS = ToolTable(
    {
        "run_command": ("Bash", {"CommandLine": "command"}),
        "read_file": ("Read", _FILE),
        "write_file": _WRITE,
        "edit_file": _EDIT,
        "invoke_subagent": ("Agent", {"Prompt": "prompt", "TypeName": "subagent_type", "Role": "description"}),
        "ask_question": ("AskUserQuestion", {}),
        "search_web": ("WebSearch", {}),
        "read_url_content": ("WebFetch", {"Url": "url"}),
        "view_file": ("Read", _FILE),
        **dict.fromkeys(("write_to_file", "create_file"), _WRITE),
        **dict.fromkeys(("replace_file_content", "multi_replace_file_content"), _EDIT),
        **dict.fromkeys(("grep_search", "search_directory"), _GREP),
        **dict.fromkeys(("list_dir", "list_directory", "find_by_name", "find_file"), _GLOB),
    }
)
