"""Serf's tools, with the other names under which it offers some of them to OpenAI's and Google's models."""

from quorum_engine.agents.canonical import ToolTable

REPLY_TOOL = "communicate"
TOOLS = ToolTable(
    {
        **dict.fromkeys(("shell", "exec_command", "run_shell_command", "bash"), ("Bash", {})),
        "read_file": ("Read", {}),
        "write_file": ("Write", {}),
        "edit_file": ("Edit", {}),
        **dict.fromkeys(("grep", "grep_files", "grep_search"), ("Grep", {})),
        **dict.fromkeys(("glob", "find_files", "list_dir", "list_directory"), ("Glob", {})),
        "use_skill": ("Skill", {"skill_name": "skill"}),
        "delegate": ("Agent", {"task": "prompt", "agent_type": "subagent_type"}),
        "ask_user": ("AskUserQuestion", {}),
        "web_fetch": ("WebFetch", {}),
        "web_search": ("WebSearch", {}),
    }
)
