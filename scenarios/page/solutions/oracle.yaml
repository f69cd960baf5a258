steps:
  - say: I'll read the state and the view first.
    tool: Read
    args: {file_path: src/state.js}
  - tool: Read
    args: {file_path: src/view.js}
  - tool: Edit
    args:
      file_path: src/state.js
      old_string: |2
            default:
      new_string: |2
            case "edit": {
              const item = state.items.find(({ id }) => id === event.id);
              if (!item || item.id === state.editing?.id) return state;
              return { ...save(state), editing: { id: item.id, draft: item.text } };
            }
            case "draft":
              return state.editing ? { ...state, editing: { ...state.editing, draft: event.text } } : state;
            case "key":
              if (event.isComposing) return state;
              if (event.key === "Escape") return { ...state, editing: null };
              return event.key === "Enter" ? save(state) : state;
            case "blur":
              return save(state);
            default:
  - tool: Edit
    args:
      file_path: src/state.js
      old_string: |2
          return { ...state, items: state.items.filter((item) => item.id !== id) };
      new_string: |2
          const editing = state.editing?.id === id ? null : state.editing;
          return { ...state, items: state.items.filter((item) => item.id !== id), editing };
        }

        function save(state) {
          if (!state.editing) return state;
          const { id, draft } = state.editing;
          const text = draft.trim();
          if (!text) return remove(state, id);
          return { ...state, items: state.items.map((item) => (item.id === id ? { ...item, text } : item)), editing: null };
  - say: escape() leaves quotes alone, which is safe in a label but not in an attribute.
    tool: Write
    args:
      file_path: src/view.js
      content: |
        const ENTITIES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };
        const escape = (text) => text.replace(/[&<>"]/g, (character) => ENTITIES[character]);

        function row(item, editing) {
          const content =
            item.id === editing?.id
              ? `<input class="draft" value="${escape(editing.draft)}">`
              : `<label>${escape(item.text)}</label>`;
          return `<li data-id="${item.id}">${content}<button>Remove</button></li>`;
        }

        /** The list as HTML. */
        export function render(state) {
          return `<ul>${state.items.map((item) => row(item, state.editing)).join("")}</ul>`;
        }
  - tool: Bash
    args: {command: node --test}
  - reply: >-
      Items can be edited in place, with all four events handled as you described. I also made escape() cover
      double quotes, since the draft goes into an attribute. Both tests pass.
