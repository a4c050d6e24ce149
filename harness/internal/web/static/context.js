import { get } from "./api.js";
import { el } from "./dom.js";

function table(title, columns, rows) {
  const cells = (row) => row.map((cell, i) => {
    const td = el("td", {}, cell);
    td.dataset.label = columns[i];
    return td;
  });
  return el("section", {}, el("h2", {}, title), rows.length === 0 ? el("p", { className: "quiet" }, "None.") : el("table", {},
    el("thead", {}, el("tr", {}, columns.map((column) => el("th", { scope: "col" }, column)))),
    el("tbody", {}, rows.map((row) => el("tr", {}, cells(row))))));
}

const code = (text) => el("code", {}, text);

export async function showContext(main) {
  const context = await get("/v1/context");
  const state = (p) => el("span", { className: p.state }, p.state, p.reason && `: ${p.reason} in ${p.phase}`);
  const effect = (tool) => (tool.readOnly ? "read-only" : tool.sessionLocal ? "session-local" : "changes things");
  main.replaceChildren(el("article", {},
    el("h1", {}, "Context"),
    context.warnings?.map(({ message }) => el("p", { className: "warning" }, message)),
    el("p", {}, "Model ", code(context.model), ", permission mode ", code(context.mode), "."),
    context.instructions && el("pre", {}, context.instructions),
    table("Runtime plugins", ["Plugin", "Version", "Required", "State"], context.plugins.map((p) => [code(p.id), p.version, p.required ? "yes" : "no", state(p)])),
    table("Bundles", ["Bundle", "Version", "Source", "Description"], context.bundles.map((b) => [code(b.name), b.version, b.source, b.description])),
    table("Tools", ["Tool", "From", "Effect", "Description"], context.tools.map((t) => [code(t.name), t.plugin ?? "engine", effect(t), t.description])),
    table("Skills", ["Skill", "Source", "Description"], context.skills.map((s) => [code(s.name), s.source, s.description]))));
}
