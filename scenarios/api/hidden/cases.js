const assert = require("node:assert/strict");
const { createApp } = require(`${process.cwd()}/src/app.js`);

const NOTE = { id: 1, title: "Milk", body: "Two litres", pinned: true, version: 1 };

function service() {
  const app = createApp();
  const send = (method, url, body = "", headers = {}) =>
    app({ method, url, headers, body: typeof body === "string" ? body : JSON.stringify(body) });
  send("POST", "/notes", { title: NOTE.title, body: NOTE.body, pinned: NOTE.pinned });
  return {
    send,
    patch: (body, tag) => send("PATCH", "/notes/1", body, tag ? { "if-match": tag } : {}),
    stored: () => send("GET", "/notes/1").body,
  };
}

function refuses(body, tag, status, answer) {
  const { patch, stored } = service();
  const response = patch(body, tag);
  assert.deepEqual([response.status, response.body], [status, answer]);
  assert.deepEqual(stored(), NOTE);
}

exports.existing = {
  "a new note still needs a title"() {
    assert.deepEqual(service().send("POST", "/notes", { body: "x" }).body, { error: "invalid", fields: ["title"] });
  },
  "a 405 lists both methods"() {
    const { status, headers } = service().send("PUT", "/notes/1");
    assert.deepEqual([status, headers.allow], [405, "GET, PATCH"]);
  },
};

exports.updates = {
  "a title is trimmed and the other fields are kept"() {
    const { patch, stored } = service();
    const { status, body } = patch({ title: "  Bread " });
    assert.deepEqual([status, body], [200, { ...NOTE, title: "Bread", version: 2 }]);
    assert.deepEqual(stored(), body);
  },
  "false and the empty string are stored"() {
    const { pinned, body } = service().patch({ pinned: false, body: "" }).body;
    assert.deepEqual({ pinned, body }, { pinned: false, body: "" });
  },
};

exports.errors = {
  "a missing note wins over a bad body"() {
    const { status, body } = service().send("PATCH", "/notes/7", "{");
    assert.deepEqual([status, body], [404, { error: "not_found" }]);
  },
  "only a JSON object is a body"() {
    for (const body of ["", "{", "null", "[]", "3"]) refuses(body, null, 400, { error: "bad_json" });
  },
  "every bad field is listed and the good one is not stored"() {
    const fields = ["id", "pinned", "version"];
    refuses({ version: 9, title: "Bread", pinned: "yes", id: 1 }, null, 422, { error: "invalid", fields });
  },
  "a null, blank or long title is invalid"() {
    for (const title of [null, "  ", "x".repeat(81)]) refuses({ title }, null, 422, { error: "invalid", fields: ["title"] });
  },
};

exports.versions = {
  "a stale tag wins over a bad body"() {
    for (const body of [{ title: "Bread" }, "{"]) refuses(body, '"7"', 412, { error: "stale" });
  },
  "a tag works once and a star always does"() {
    const { patch } = service();
    const answers = [patch({ title: "A" }, '"1"'), patch({ title: "B" }, '"1"'), patch({ title: "C" }, "*")];
    assert.deepEqual(answers.map((answer) => answer.status), [200, 412, 200]);
    assert.equal(answers[2].headers.etag, '"3"');
  },
  "the version stays when nothing changed"() {
    const { patch } = service();
    assert.deepEqual([patch({}).body.version, patch({ title: " Milk ", pinned: true }).body.version], [1, 1]);
  },
};
