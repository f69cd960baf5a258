// An OpenCode plugin that tells quorum what the database does not: retries, and whether a turn is under way.
import { appendFileSync, renameSync, writeFileSync } from "node:fs";

const { QUORUM_ACTIVITY_FILE: file, QUORUM_RETRIES_FILE: retries, QUORUM_MAX_TOKENS_FIELD: field } = process.env;
delete process.env.QUORUM_ACTIVITY_FILE; // an OpenCode that the agent starts must not report in our place
const busy = new Set();
const questions = new Set();

function report() {
  if (!file) return;
  writeFileSync(`${file}.new`, questions.size ? "asking" : busy.size ? "working" : "idle");
  renameSync(`${file}.new`, file);
}

export const Quorum = async () => {
  report();

  return {
    // This comes before the message is stored, and the session's status changes after.
    "chat.message": async ({ sessionID }) => {
      busy.add(sessionID);
      report();
    },
    "chat.params": async (_, request) => {
      if (!field || request.maxOutputTokens === undefined) return;
      request.options[field] = request.maxOutputTokens;
      request.maxOutputTokens = undefined;
    },
    event: async ({ event: { type, properties } }) => {
      const { sessionID, status } = properties ?? {};
      if (type === "session.status" && status.type === "idle") {
        busy.delete(sessionID);
        questions.delete(sessionID);
      } else if (type === "session.status") {
        busy.add(sessionID);
        if (status.type === "retry") {
          const retry = { sessionID, time: Date.now(), message: status.message };
          appendFileSync(retries, `${JSON.stringify({ retry })}\n`);
        }
      } else if (type === "question.asked") questions.add(sessionID);
      else if (type === "question.replied" || type === "question.rejected") questions.delete(sessionID);
      else return;
      report();
    },
  };
};
