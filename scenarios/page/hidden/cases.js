const assert = require("node:assert/strict");
const { pathToFileURL } = require("node:url");

const edit = (id) => ({ type: "edit", id });
const draft = (text) => ({ type: "draft", text });
const key = (name, isComposing = false) => ({ type: "key", key: name, isComposing });
const blur = { type: "blur" };

function frozen(value) {
  if (value && typeof value === "object") Object.values(Object.freeze(value)).forEach(frozen);
  return value;
}

async function after(...events) {
  const { initial, update } = await import(pathToFileURL("src/state.js"));
  const { render } = await import(pathToFileURL("src/view.js"));
  const start = ["Milk", "Eggs"].map((text) => ({ type: "add", text }));
  const state = [...start, ...events].reduce((before, event) => update(frozen(before), event), initial);
  return { shown: [state.items.map((item) => item.text), state.editing], html: render(state) };
}

const leadsTo = (events, texts, editing = null) => async () => assert.deepEqual((await after(...events)).shown, [texts, editing]);

exports.existing = {
  "a blank item is not added": leadsTo([{ type: "add", text: " " }], ["Milk", "Eggs"]),
  "an item can be removed": leadsTo([{ type: "remove", id: 1 }], ["Eggs"]),
};

exports.editing = {
  "the draft starts as the text": leadsTo([edit(2)], ["Milk", "Eggs"], { id: 2, draft: "Eggs" }),
  "the draft keeps its spaces": leadsTo([edit(1), draft("Oat "), key(" ")], ["Milk", "Eggs"], { id: 1, draft: "Oat " }),
  "Enter saves the trimmed draft": leadsTo([edit(1), draft(" Tea "), key("Enter")], ["Tea", "Eggs"]),
  "blur saves": leadsTo([edit(2), draft("Tea"), blur], ["Milk", "Tea"]),
  "a blank draft deletes the item": leadsTo([edit(1), draft("  "), key("Enter")], ["Eggs"]),
  "a second edit saves the first": leadsTo([edit(1), draft("Tea"), edit(2)], ["Tea", "Eggs"], { id: 2, draft: "Eggs" }),
};

const typing = [edit(1), draft("Te")];
const stillTyping = [["Milk", "Eggs"], { id: 1, draft: "Te" }];

exports.strayEvents = {
  "the blur after Escape saves nothing": leadsTo([...typing, key("Escape"), blur], ["Milk", "Eggs"]),
  "keys are ignored while composing": leadsTo([...typing, key("Enter", true), key("Escape", true)], ...stillTyping),
  "editing the same or an unknown item is ignored": leadsTo([...typing, edit(1), edit(9)], ...stillTyping),
  "events outside an edit are ignored": leadsTo([draft("Tea"), key("Enter"), blur], ["Milk", "Eggs"]),
  "removing the edited item ends the edit": leadsTo([...typing, { type: "remove", id: 1 }], ["Eggs"]),
  "removing another item does not": leadsTo([...typing, { type: "remove", id: 2 }], ["Milk"], stillTyping[1]),
};

const NAMED = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };
const decoded = (html) =>
  html?.replace(/&(?:#(x?[\da-f]+)|(\w+));/gi, (_, code, name) => NAMED[name] ?? String.fromCodePoint(Number(`0${code}`)));

exports.markup = {
  async "an input takes the place of one label"() {
    const { html } = await after(edit(2));
    assert.deepEqual(html.match(/<label>\w+|class="draft"/g), ["<label>Milk", 'class="draft"']);
  },
  async "any text survives in the input"() {
    const text = `12" pizza &amp; <b>Mum's</b> pie`;
    const { html } = await after(edit(1), draft(text));
    assert.equal(decoded(html.match(/ value="([^"]*)"/)?.[1]), text);
  },
};
