// The reducer that makes turns of a session's events.

/** @import { Call, Item, Question, Reply, SessionEvent, Turn } from "./types.js" */

/**
 * addEvent changes the turns to include an event.
 * @param {Turn[]} turns
 * @param {SessionEvent} event
 * @param {{id: string, owner: string}} session
 */
export function addEvent(turns, event, session) {
  let turn = turns.findLast(({ id }) => id === event.turnId);
  if (!turn) {
    turn = newTurn(event);
    turns.push(turn);
  }
  turn.version++;
  reducers[event.type]?.(turn, event, session);
}

/**
 * openTurn returns the turn that runs or waits.
 * @param {Turn[]} turns
 */
export function openTurn(turns) {
  const turn = turns.findLast(({ end, isStarted }) => isStarted || !end);
  return turn?.end ? undefined : turn;
}

/**
 * openQuestions returns the questions on which the open turn waits.
 * @param {Turn[]} turns
 */
export function openQuestions(turns) {
  return questionsOf(openTurn(turns)).filter((question) => !question.outcome);
}

/** @param {Turn} [turn] */
const questionsOf = (turn) => turn?.items.flatMap((item) => (item.kind === "question" ? [item.question] : [])) ?? [];

/**
 * closeQuestion records the outcome of a question, whether an event or the reply to an answer has told it.
 * @param {Turn[]} turns
 * @param {Partial<Question>} closed
 */
export function closeQuestion(turns, { id, outcome, reason, answeredBy }) {
  for (const turn of turns) {
    const question = questionsOf(turn).find((asked) => asked.id === id);
    if (!question) continue;
    Object.assign(question, { outcome, reason, answeredBy });
    turn.version++;
  }
}

/**
 * @param {SessionEvent} event
 * @returns {Turn}
 */
function newTurn({ turnId, time }) {
  const flags = { isStarted: false, isPaused: false, awaitsApproval: false };
  return { id: turnId, prompt: "", attachments: [], startedAt: time, items: [], version: 0, ...flags };
}

/**
 * @param {Item[]} items
 * @param {string} [id]
 * @returns {Call | undefined}
 */
function findCall(items, id) {
  if (!id) return undefined;
  for (const item of items.toReversed()) {
    if (item.kind !== "call") continue;
    if (item.id === id) return item;
    const nested = findCall(item.items, id);
    if (nested) return nested;
  }
  return undefined;
}

/**
 * itemsFor returns the list to which an event belongs: the turn's, or that of a subagent's task.
 * @param {Turn} turn
 * @param {SessionEvent} event
 */
const itemsFor = (turn, event) => findCall(turn.items, event.parentCallId)?.items ?? turn.items;

/**
 * @param {Turn} turn
 * @param {SessionEvent} event
 */
const callOf = (turn, event) => findCall(itemsFor(turn, event), event.callId);

/**
 * @param {Turn} turn
 * @param {SessionEvent} event
 */
function nextKey(turn, event) {
  const parent = findCall(turn.items, event.parentCallId);
  return `${parent?.key ?? turn.id}-${(parent ?? turn).items.length}`;
}

/**
 * @param {Item} item
 * @returns {item is Reply}
 */
const isDraft = (item) => item.kind === "reply" && item.isDraft;

/**
 * @param {Turn} turn
 * @param {SessionEvent} event
 */
function draftOf(turn, event) {
  const items = itemsFor(turn, event);
  let draft = items.findLast(isDraft);
  if (!draft) {
    draft = { kind: "reply", key: nextKey(turn, event), text: "", reasoning: "", isDraft: true };
    items.push(draft);
  }
  return draft;
}

/** @param {Item[]} items */
function discardDraft(items) {
  const last = items.at(-1);
  if (last && isDraft(last)) items.pop();
}

/** @param {Item[]} items */
function discardAllDrafts(items) {
  discardDraft(items);
  for (const item of items) if (item.kind === "call") discardAllDrafts(item.items);
}

/**
 * @param {Turn} turn
 * @param {SessionEvent} event
 * @param {string} text
 * @param {string} [detail]
 */
function addNote(turn, event, text, detail) {
  itemsFor(turn, event).push({ kind: "note", key: nextKey(turn, event), text, detail });
}

/** @type {Record<string, (turn: Turn, event: SessionEvent, session: {id: string, owner: string}) => void>} */
const reducers = {
  turn_started(turn, { text = "", attachments = [] }) {
    Object.assign(turn, { prompt: text, attachments, isStarted: true });
  },
  delta(turn, event) {
    const draft = draftOf(turn, event);
    draft.text += event.text ?? "";
    draft.reasoning += event.reasoning ?? "";
    turn.retry = undefined;
  },
  retry(turn, event) {
    discardDraft(itemsFor(turn, event));
    const count = (turn.retry?.count ?? 0) + 1;
    // After a reload the event is an old one, and the harness's clock may be ahead of the browser's.
    const since = Math.min(Date.now(), Date.parse(event.time));
    turn.retry = { reason: event.text ?? "", until: since + Number(event.waitMs ?? 0), count };
  },
  message(turn, event, session) {
    Object.assign(draftOf(turn, event), { text: event.text ?? "", reasoning: event.reasoning ?? "", isDraft: false });
    turn.retry = undefined;
    if (event.cut) addNote(turn, event, "The reply was cut off here.");
    for (const call of event.calls ?? []) {
      const progress = { started: false, output: "", outputCut: false, items: [] };
      const key = nextKey(turn, event);
      itemsFor(turn, event).push({ kind: "call", key, sessionId: session.id, ...call, ...progress });
    }
  },
  permission(turn, event) {
    const call = callOf(turn, event);
    if (call) call.permission = event.permission;
  },
  tool_started(turn, event) {
    const call = callOf(turn, event);
    if (call) call.started = true;
  },
  tool_output(turn, event) {
    const call = callOf(turn, event);
    if (!call) return;
    call.started = true;
    call.output += event.text ?? "";
    call.outputCut = Boolean(event.cut);
  },
  tool_result(turn, event) {
    const call = callOf(turn, event);
    const { text = "", isError = false, attachments = [] } = event;
    if (call) call.result = { text, isError, attachments };
  },
  // A subagent's question is an item of the turn itself, since it would be missed in the fold of its task.
  interaction_opened(turn, event, session) {
    if (!event.interaction) return;
    const question = { ...event.interaction, owner: session.owner };
    const call = findCall(itemsFor(turn, event), question.callId);
    if (call) call.question = question;
    turn.awaitsApproval = question.kind === "approval";
    turn.items.push({ kind: "question", key: question.id, question });
  },
  interaction_closed(turn, { interaction = {} }) {
    closeQuestion([turn], interaction);
  },
  compacted(turn, event) {
    addNote(turn, event, "Older messages were summarised for the model.", event.text);
  },
  output_rejected(turn, event) {
    addNote(turn, event, "That answer did not fit the required format, so the model answers again.", event.text);
  },
  turn_paused(turn) {
    discardAllDrafts(turn.items);
    turn.isPaused = true;
    turn.retry = undefined;
  },
  // A turn also resumes after an answer, which needs no note. After a crash it resumes without having paused.
  turn_resumed(turn, event) {
    discardAllDrafts(turn.items);
    if (turn.isPaused || !turn.awaitsApproval) {
      addNote(turn, event, "Paused for a restart of the harness, and resumed.");
    }
    Object.assign(turn, { isPaused: false, awaitsApproval: false, retry: undefined });
  },
  turn_ended(turn, event) {
    for (const item of turn.items) if (isDraft(item)) item.isDraft = false;
    Object.assign(turn, { end: event.turn, isPaused: false, retry: undefined });
  },
};
