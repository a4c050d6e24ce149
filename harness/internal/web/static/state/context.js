import { get } from "../net/api.js";
import { initialContext } from "./pages-state.js";
import { keepFresh } from "./refresh.js";
import { state } from "./state.js";
import { focus, update } from "./store.js";

/**
 * @param {import("./types.js").Route} _
 * @param {AbortSignal} signal
 */
export function enterContext(_, signal) {
  const context = initialContext();
  update(() => (state.context = context));
  focus("main");
  keepFresh(context.agent, () => get("/v1/context"), signal);
  keepFresh(context.prompt, async () => (await get("/web/prompt")).items, signal);
  keepFresh(context.budgets, async () => (await get("/v1/usage")).budgets, signal);
}
