steps:
  - say: I'll see how the existing routes are built.
    tool: Read
    args: {file_path: src/app.js}
  - tool: Read
    args: {file_path: src/fields.js}
  - say: badFields() insists on a title, so I'll validate the patch laid over the stored one.
    tool: Edit
    args:
      file_path: src/app.js
      old_string: |2
          function show(request, id) {
      new_string: |2
          function update(request, id) {
            const note = notes.get(id);
            if (!note) return refused(404, "not_found");
            if (!["*", etag(note)].includes(request.headers["if-match"] ?? "*")) return refused(412, "stale");
            const sent = parseObject(request.body);
            if (!sent) return refused(400, "bad_json");
            const fields = { title: note.title, ...sent };
            const bad = badFields(fields);
            if (bad.length) return refused(422, "invalid", { fields: bad });
            fields.title = fields.title.trim();
            if (Object.keys(fields).some((name) => fields[name] !== note[name])) {
              Object.assign(note, fields, { version: note.version + 1 });
            }
            return found(200, note);
          }

          function show(request, id) {
  - tool: Edit
    args:
      file_path: src/app.js
      old_string: |2
            { path: /^\/notes\/(\d+)$/, methods: { GET: show } },
      new_string: |2
            { path: /^\/notes\/(\d+)$/, methods: { GET: show, PATCH: update } },
  - tool: Bash
    args: {command: node --test}
  - reply: >-
      PATCH /notes/:id is in, with the errors in the order you gave. It validates everything before storing anything,
      and the version moves only on a real change. Both tests pass.
