// The values of the API, as harness/api defines them, and the transcript that the page makes of a session's events.

export interface Caller {
  name: string;
  role: "user" | "approver" | "admin";
}

export interface Session {
  id: string;
  owner?: string;
  title: string;
  model?: string;
  planMode: boolean;
  busy: boolean;
  state?: "queued" | "running" | "waiting";
  snippet?: string;
  createdAt: string;
  updatedAt: string;
}

export interface Usage {
  inputTokens: number;
  outputTokens: number;
}

export interface Cost {
  costUsd?: number;
  costEstimated?: boolean;
  costUnpriced?: boolean;
}

export interface TurnStatus extends Cost {
  id: string;
  state: string;
  prompt?: string;
  text?: string;
  usage: Usage;
  model?: string;
  timing?: { totalMs: number; queuedMs?: number; waitingMs?: number };
  error?: { code: string; message: string };
}

export interface Attachment {
  id: string;
  name: string;
  mediaType: string;
  size: number;
}

export interface Question {
  id: string;
  kind: "approval" | "connect";
  sessionId: string;
  callId: string;
  tool: string;
  // A number that JavaScript would round is a JSON.rawJSON value.
  input: any;
  subject?: string;
  service?: string;
  url?: string;
  createdAt: string;
  outcome?: string;
  reason?: string;
  owner?: string;
  answeredBy?: string;
  approvers?: string[];
  needsApprover?: boolean;
}

export interface Permission {
  decision: string;
  source: string;
  rule?: string;
  subject?: string;
  principal?: string;
}

export interface SessionEvent extends Cost {
  id: string;
  type: string;
  time: string;
  turnId: string;
  parentCallId?: string;
  text?: string;
  reasoning?: string;
  model?: string;
  calls?: { id: string; tool: string; input: any }[];
  cut?: boolean;
  callId?: string;
  isError?: boolean;
  permission?: Permission;
  interaction?: Question;
  turn?: TurnStatus;
  waitMs?: number;
  attachments?: Attachment[];
}

export interface History extends Cost {
  items: SessionEvent[];
  earlier?: string;
  cursor: string;
  usage: Usage;
}

export interface Settings {
  // The model is empty while a session follows the harness's.
  model: string;
  planMode: boolean;
}

// An Unsent is a message that the harness has not confirmed.
export interface Unsent {
  // The id is that of its turn.
  id: string;
  session: string;
  text: string;
  files: File[];
  // It is attempted once the harness may have it.
  isAttempted: boolean;
  isWithdrawn: boolean;
}

export type Markup = string | { tag: string; attributes: Record<string, string>; children: Markup[] };

export interface Reply {
  kind: "reply";
  key: string;
  text: string;
  reasoning: string;
  // A draft is still being streamed.
  isDraft: boolean;
  // The markup is the text as the harness last rendered it, which may be a little behind.
  rendered?: { text: string; markup: Markup[] };
}

export interface Call {
  kind: "call";
  // The key is unique in the session. A model may use an id again.
  key: string;
  id: string;
  sessionId: string;
  tool: string;
  input: any;
  started: boolean;
  // The output is what the call has written while it ran.
  output: string;
  outputCut: boolean;
  permission?: Permission;
  // The question is the last that the call has asked. It is also an item of the turn.
  question?: Question;
  result?: { text: string; isError: boolean; attachments: Attachment[] };
  // The items are what its subagent did.
  items: Item[];
}

export interface Asked {
  kind: "question";
  key: string;
  question: Question;
}

export interface Note {
  kind: "note";
  key: string;
  text: string;
  detail?: string;
}

export type Item = Reply | Call | Asked | Note;

export interface Turn {
  id: string;
  prompt: string;
  attachments: Attachment[];
  startedAt: string;
  items: Item[];
  retry?: { reason: string; until: number; count: number };
  // A turn that was removed from the queue ends without having started.
  isStarted: boolean;
  isPaused: boolean;
  awaitsApproval: boolean;
  // The end is set once the turn has ended.
  end?: TurnStatus;
  // The version counts the changes, so that a turn that has none is not drawn again.
  version: number;
}

export interface Route {
  // The name is the first segment of the path, or "chat".
  name: string;
  // The id is that of a plugin's page or of a session, or empty.
  id: string;
}
