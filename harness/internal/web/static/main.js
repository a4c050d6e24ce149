import { get, messageOf } from "./net/api.js";
import { loadReasons } from "./state/answers.js";
import { signIn } from "./state/caller.js";
import { watchQuestions } from "./state/inbox.js";
import { startComposer } from "./state/composer.js";
import { startRouter } from "./state/router.js";
import { startSessionList } from "./state/sessions.js";
import { state } from "./state/state.js";
import { drawWith, notify, update } from "./state/store.js";
import { render } from "./vendor/preact.js";
import { app, documentTitle } from "./views/app.js";
import { ignoreHastyClicks } from "./views/clicks.js";
import { routeOf } from "./views/routes.js";

function draw() {
  render(app(state), /** @type {Element} */ (document.getElementById("app")));
  const title = documentTitle(state);
  if (document.title !== title) document.title = title;
}

async function start() {
  if (!(await signIn())) return update(() => (state.phase = "signed-out"));
  const { items } = await get("/v1/pages");
  update(() => {
    state.pages = items;
    state.phase = "ready";
  });
  startSessionList();
  startComposer();
  loadReasons();
  return startRouter((route, signal) => {
    watchQuestions(signal);
    return routeOf(route).enter?.(route, signal);
  });
}

ignoreHastyClicks();
addEventListener("hashchange", () => location.reload());
drawWith(draw);
start().catch((error) => notify(messageOf(error)));
