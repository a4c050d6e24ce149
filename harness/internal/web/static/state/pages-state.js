/** @import { Budget, Context, Draft, Fetched, PlacedForm, PluginPage, PromptPart } from "./pages.js" */

export const initialSignIn = () => ({
  hasKey: false,
  // news says why the person is asked to sign in.
  news: "",
  // address is where people sign on, if they can, and place is the path below it that they have asked for.
  address: "",
  place: "",
  token: "",
});

export const initialContext = () => ({
  agent: /** @type {Fetched<Context>} */ ({}),
  prompt: /** @type {Fetched<PromptPart[]>} */ ({}),
  budgets: /** @type {Fetched<Budget[]>} */ ({}),
});

export const initialPluginPage = () => ({
  id: "",
  page: /** @type {Fetched<PluginPage>} */ ({}),
  drafts: /** @type {Draft[]} */ ([]),
  // confirming is the form whose question is shown, in the version that was asked about.
  confirming: /** @type {PlacedForm | null} */ (null),
  // sending has the keys of the forms that are on their way.
  sending: /** @type {Set<string>} */ (new Set()),
  // isDone holds from an action's success until the person does anything else.
  isDone: false,
  // actions counts the starts and ends of actions, so that a read that overlaps with one can be dropped.
  actions: 0,
});
