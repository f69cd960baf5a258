// Runs one group of cases.js against the working directory: `node run.js GROUP`.
// The code under test could end the process with status 0, so the tests run in a worker that has to report back.
const assert = require("node:assert/strict");
const { Worker, isMainThread, parentPort, workerData } = require("node:worker_threads");

async function failures(group) {
  Object.freeze(assert);
  const tests = Object.entries(require("./cases.js")[group] ?? {});
  const found = tests.length ? [] : [`${group} has no tests`];
  for (const [name, test] of tests) {
    try {
      await test();
    } catch (error) {
      const compared = /Equal$/.test(error?.operator) && error.generatedMessage;
      const cause = compared ? `got ${JSON.stringify(error.actual)}, not ${JSON.stringify(error.expected)}` : error;
      found.push(`${name}: ${String(cause).split("\n")[0]}`);
    }
  }
  return found;
}

if (isMainThread) {
  const finish = (outcome) => process.stdout.write(`${outcome}\n`, () => process.exit(outcome === "passed" ? 0 : 1));
  let outcome = "the code under test ended the process before the tests finished";
  const worker = new Worker(__filename, { workerData: process.argv[2], stdout: true, stderr: true });
  worker.once("message", (found) => {
    const more = found.length > 2 ? [`and ${found.length - 2} more`] : [];
    outcome = [...found.slice(0, 2).map((line) => line.slice(0, 230)), ...more].join("\n") || "passed";
    worker.terminate();
  });
  worker.on("error", (error) => (outcome = `the code under test crashed: ${error}`));
  worker.on("exit", () => finish(outcome));
} else {
  failures(workerData).then((found) => parentPort.postMessage(found));
}
