"""Gemini CLI's tools, and the names that older versions gave them."""

from quorum_engine.agents.canonical import ToolTable

TOOLS = ToolTable(
    {
        "run_shell_command": ("Bash", {"is_background": "run_in_background"}),
        "read_file": ("Read", {"file_path": "file_path", "absolute_path": "file_path"}),
        "read_many_files": ("Read", {}),
        "write_file": ("Write", {}),
        "replace": ("Edit", {"allow_multiple": "replace_all"}),
        "grep_search": ("Grep", {"dir_path": "path"}),
        "search_file_content": ("Grep", {"dir_path": "path"}),
        "glob": ("Glob", {"dir_path": "path"}),
        "list_directory": ("Glob", {"dir_path": "path"}),
        "activate_skill": ("Skill", {"name": "skill"}),
        "invoke_agent": ("Agent", {"agent_name": "subagent_type"}),
        "delegate_to_agent": ("Agent", {"agent_name": "subagent_type", "objective": "prompt"}),
        "codebase_investigator": ("Agent", {"objective": "prompt"}),
        "generalist": ("Agent", {"request": "prompt"}),
        "ask_user": ("AskUserQuestion", {}),
        "write_todos": ("TodoWrite", {}),
        "web_fetch": ("WebFetch", {}),
        "google_web_search": ("WebSearch", {}),
    }
)
