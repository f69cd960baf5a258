// A Pi extension that tells quorum whether the interactive session is at work, and takes exact messages from it.
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

export default function (pi) {
  const file = process.env.QUORUM_ACTIVITY_FILE;
  const background = new Set();
  let running = false;
  let dialogs = 0;

  const on = (event, change) =>
    pi.on(event, (details, context) => {
      if (!context.hasUI) return;
      change(details);
      writeFileSync(`${file}.new`, dialogs ? "asking" : running || background.size ? "working" : "idle");
      renameSync(`${file}.new`, file);
    });

  on("session_start", () => {});
  on("agent_start", () => (running = true));
  on("agent_settled", () => (running = false));
  on("ui_prompt_start", () => dialogs++);
  on("ui_prompt_end", () => dialogs--);

  pi.on("input", ({ source }) => {
    const message = join(dirname(file), ".quorum-message");
    if (source !== "interactive" || !existsSync(message)) return { action: "continue" };
    const text = readFileSync(message, "utf8");
    rmSync(message);
    return { action: "transform", text };
  });

  // The pi-subagents package announces its background runs. The end of one is followed by a turn of the parent.
  pi.events.on("subagent:async-started", (run) => background.add(run.id));
  pi.events.on("subagent:async-complete", (run) => background.delete(run.id ?? run.runId));
}
