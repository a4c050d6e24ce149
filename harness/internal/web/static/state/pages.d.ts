// What the page Context and the plugins' pages show.

export interface Plugin {
  id: string;
  version?: string;
  required: boolean;
  state: string;
  phase?: string;
  reason?: string;
}

export interface Tool {
  name: string;
  description: string;
  plugin?: string;
  readOnly: boolean;
  sessionLocal: boolean;
  permission: "allow" | "ask" | "deny";
  rule?: string;
  exceptions?: boolean;
}

export interface ModelStatus {
  id: string;
  state: string;
  plugin?: string;
  keyField?: string;
}

export interface Context {
  model: string;
  fallbackModels?: string[];
  models?: ModelStatus[];
  mode: "default" | "auto" | "plan";
  plugins: Plugin[];
  bundles: { name: string; version?: string; description?: string; source: string }[];
  tools: Tool[];
  skills: { name: string; description: string; source: string; plugin?: string }[];
  warnings?: { reason: string; message: string; name?: string }[];
}

export interface PromptPart {
  source: "settings" | "files" | "skills" | "plugin" | "plan" | "date";
  plugin?: string;
  text: string;
  failed?: boolean;
}

export interface Budget {
  name: string;
  caller?: string;
  usd?: number;
  tokens?: number;
  usedUsd: number;
  usedTokens: number;
  spent: boolean;
  resetsAt: string;
}

// The value is the last that was read, and the failure that of the last attempt.
export interface Fetched<T> {
  value?: T;
  failure?: string;
}

export interface Field {
  name: string;
  label?: string;
  value?: string;
  multiline?: boolean;
  hidden?: boolean;
}

export interface Form {
  action: string;
  label: string;
  fields?: Field[];
  confirm?: string;
}

export interface PluginPage {
  id: string;
  title: string;
  view: { sections: { title?: string; text?: string; warning?: boolean; forms?: Form[] }[] };
}

// The key stays the same through the versions of a form. The title is that of its section.
export interface PlacedForm {
  key: string;
  title: string;
  form: Form;
}

// A draft keeps the form as it was when the typing began, because a plugin may hold a version in its hidden fields.
export interface Draft extends PlacedForm {
  values: Record<string, string>;
}
