import { sentence } from "../net/api.js";
import { h } from "../vendor/preact.js";
import { modelStanding, modes, pluginFault, promptSource, toolStanding } from "./context-words.js";
import { pageHead } from "./page-head.js";
import { fold, visible } from "./parts.js";

/** @import { State } from "../state/state.js" */
/** @import { Budget, Context, Plugin, PromptPart, Tool } from "../state/pages.js" */
/** @import { Child } from "../vendor/preact.js" */

// A longer part of the prompt starts folded.
const maxOpenPrompt = 600;

/** @param {State} state */
export function contextView(state) {
  const { agent, prompt, budgets } = state.context;
  const context = agent.value;
  return h("article", { class: "page context-page" },
    pageHead("Context", agent),
    context && [
      problems(context).map((text) => h("p", { class: "warning" }, visible(text))),
      list("models", "Model", "", modelRows(context)),
      (budgets.failure || Boolean(budgets.value?.length)) &&
        list("budgets", "Budgets", budgets.failure ?? "", budgets.value?.map(budgetRow) ?? []),
      list("instructions", "Instructions",
        prompt.failure || "What the model is told before your first message in a new session, in this order.",
        prompt.value?.map((part, index) => promptRow(state, part, index)) ?? []),
      list("tools", "Tools", modes[context.mode], [...droppedRows(context), ...context.tools.map(toolRow)]),
      list("plugins", "Runtime plugins", "", context.plugins.map(pluginRow)),
      list("skills", "Skills", "", context.skills.map(({ name, source, plugin, description }) =>
        row(name, [plugin ?? source], null, description))),
      list("bundles", "Bundles", "", context.bundles.map(({ name, version, source, description }) =>
        row(name, [version, source], null, description))),
    ]);
}

/** @param {Context} context */
function problems({ models = [], plugins, warnings = [] }) {
  const refused = models.filter((model) => modelStanding(model)[0] === "bad");
  return [
    ...refused.map((model) => `The model ${model.id} cannot be used. ${modelStanding(model)[2]}`),
    ...warnings.map(({ message }) => sentence(message)),
    ...plugins.filter(({ state }) => state === "failed")
      .map((plugin) => `The plugin "${plugin.id}" is not running. ${pluginFault(plugin)}`),
  ];
}

/**
 * @param {string} id
 * @param {string} title
 * @param {string} introduction
 * @param {Child[]} rows
 */
function list(id, title, introduction, rows) {
  const text = introduction || (rows.length === 0 && "None.");
  return h("section", { id: `context-${id}` },
    h("h2", null, title),
    text && h("p", { class: "quiet" }, text),
    rows.length > 0 && h("ul", { class: "rows" }, rows));
}

/**
 * @param {string} name
 * @param {(string | false | undefined)[]} facts
 * @param {Child} mark
 * @param {...(string | undefined)} notes
 */
function row(name, facts, mark, ...notes) {
  return h("li", null,
    h("div", { class: "row-head" },
      h("span", null,
        h("code", null, visible(name)), " ", h("span", { class: "quiet" }, facts.filter(Boolean).join(" · "))),
      mark),
    notes.map((note) => note && h("p", { class: "quiet" }, visible(note))));
}

/**
 * @param {string} tone
 * @param {string} text
 */
const badge = (tone, text) => h("span", { class: `badge ${tone}` }, text);

/** @param {Context} context */
function modelRows({ model, fallbackModels = [], models = [] }) {
  return [model, ...fallbackModels].map((id, index) => {
    const status = models.find((other) => other.id === id);
    const [tone, text, nextStep] = status ? modelStanding(status) : ["", "", ""];
    return row(id, [index === 0 ? "default" : `fallback ${index}`], text && badge(tone, text), nextStep);
  });
}

/** @param {Budget} budget */
function budgetRow({ name, caller, usd, tokens, usedUsd, usedTokens, spent, resetsAt }) {
  const used = [
    usd && usedUsd.toLocaleString(undefined, { style: "currency", currency: "USD" }),
    tokens && `${usedTokens.toLocaleString()} tokens`,
  ];
  const share = Math.max(usd ? usedUsd / usd : 0, tokens ? usedTokens / tokens : 0);
  const end = new Date(resetsAt).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  const outlook = spent ? `The agent cannot answer until ${end}, unless an admin raises it.` : `It renews on ${end}.`;
  const mark = spent ? badge("bad", "Spent") : badge("", `${Math.floor(share * 100)}% used`);
  return row(name, [caller], mark, `${used.filter(Boolean).join(" and ")} used. ${outlook}`);
}

/**
 * @param {State} state
 * @param {PromptPart} part
 * @param {number} index
 */
function promptRow(state, part, index) {
  const props = { key: `prompt ${index}`, open: part.text.length <= maxOpenPrompt };
  const failure = "This part cannot be shown. If turns fail too, the harness's log has the cause.";
  return h("li", null, fold(state, props, promptSource(part),
    () => (part.failed ? h("p", { class: "failed" }, failure) : h("pre", null, visible(part.text)))));
}

/** @param {Context} context */
function droppedRows({ warnings = [] }) {
  return warnings.filter(({ reason }) => reason === "ToolLeftOut").map(({ name = "" }) =>
    row(name, [], badge("bad", "Left out"), "The model is not offered it. Its name is taken, or the log says why."));
}

/** @param {Tool} tool */
function toolRow(tool) {
  const [tone, text, reason] = toolStanding(tool);
  const effect = tool.readOnly ? "read-only" : tool.sessionLocal ? "session-local" : "changes things";
  return row(tool.name, [tool.plugin ?? "engine", effect], badge(tone, text), tool.description, reason);
}

/** @param {Plugin} plugin */
function pluginRow(plugin) {
  const tone = { active: "good", failed: "bad" }[plugin.state] ?? "";
  const state = plugin.state.charAt(0).toUpperCase() + plugin.state.slice(1);
  const facts = [plugin.version, plugin.required ? "required" : "optional"];
  return row(plugin.id, facts, badge(tone, state), pluginFault(plugin));
}
