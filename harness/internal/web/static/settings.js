import { call, get, repeat, sessionPath, sleep } from "./api.js";
import { byID, el } from "./dom.js";

// No event tells of a change in another tab, or of a rollout that brings another model.
const pollMillis = 2000;
const defaults = { model: "", planMode: false };
const deferred = "The change applies from the next turn.";

// Settings runs the controls for the model and plan mode of one session, until the signal ends. They show only what the
// harness has confirmed. Before there is a session, they show what it will be created with.
export class Settings {
  // shown is undefined until the harness has told it. Its model is empty while the session follows the harness's.
  shown;
  #session;
  #signal;
  #models = [];
  #failedChanges = 0;
  #lastRequest = Promise.resolve();

  constructor(session, signal, inherited = defaults) {
    this.#session = session;
    this.#signal = signal;
    if (!session) this.shown = inherited;
    byID("model").onchange = (event) => this.#change({ model: event.target.value });
    byID("plan").onchange = (event) => this.#change({ planMode: event.target.checked });
    this.#note("");
    this.#draw();
    this.#poll();
  }

  // confirm returns the settings with which a turn would now run, or null if the person has reason to expect others.
  // It waits for the harness for as long as the turn is wanted.
  async confirm(wanted) {
    const failedBefore = this.#failedChanges;
    return this.#inTurn(async () => {
      const expected = this.#summary();
      await repeat(() => this.#read(), wanted);
      const surprising = this.#failedChanges > failedBefore || (expected && expected !== this.#summary());
      return surprising ? null : this.shown;
    });
  }

  #summary() {
    if (!this.shown || this.#models.length === 0) return "";
    return `${this.shown.model || this.#defaultModel()} ${this.shown.planMode}`;
  }

  #defaultModel() {
    return this.#models.find((model) => model.default)?.id;
  }

  // inTurn runs requests one after another, so that an older reply never replaces a newer one.
  #inTurn(request) {
    const result = this.#lastRequest.then(request);
    this.#lastRequest = result.catch(() => {});
    return result;
  }

  async #poll() {
    while (!this.#signal.aborted) {
      // The event stream tells of a lost connection.
      if (!document.hidden) await this.#inTurn(() => this.#read()).catch(() => {});
      await sleep(pollMillis);
    }
  }

  async #read() {
    const [models, session] = await Promise.all([get("/v1/models"), this.#session && get(sessionPath(this.#session))]);
    this.#models = models.items;
    if (session) this.#adopt(session);
    this.#draw();
  }

  async #change(change) {
    if (!this.#session) {
      this.shown = { ...this.shown, ...change };
      return;
    }
    this.#draw();
    await this.#inTurn(() => this.#save(change));
    this.#draw();
  }

  async #save(change) {
    try {
      const session = await call("PATCH", sessionPath(this.#session), change);
      this.#adopt(session);
      // Of all changes, only turning plan mode on reaches a running turn.
      this.#note(session.busy && !change.planMode ? deferred : "");
    } catch (error) {
      this.#failedChanges++;
      this.#note(`Not changed. ${error.message}`);
    }
  }

  #adopt({ model = "", planMode, busy }) {
    this.shown = { model, planMode };
    if (!busy && byID("settings-note").textContent === deferred) this.#note("");
  }

  #note(text) {
    if (!this.#signal.aborted) byID("settings-note").textContent = text;
  }

  #draw() {
    if (this.#signal.aborted) return;
    const { model, planMode } = this.shown ?? defaults;
    byID("plan").disabled = !this.shown;
    byID("plan").checked = planMode;
    byID("model").disabled = !this.shown;
    drawModels(byID("model"), this.shown ? this.#models : [], model);
  }
}

// drawModels touches the list only where it is wrong, because the person may have it open.
function drawModels(select, models, chosen) {
  const options = models.map(({ id, default: isDefault }) => el("option", { value: isDefault ? "" : id }, id));
  const listed = options.some((option) => option.value === chosen);
  if (chosen && !listed) options.push(el("option", { value: chosen }, chosen));
  const same = options.length === select.length && options.every((option, i) => option.isEqualNode(select[i]));
  if (!same) select.replaceChildren(...options);
  if (select.value !== chosen) select.value = chosen;
}
