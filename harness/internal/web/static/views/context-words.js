// The harness reports in fixed words, for programs. These say the same to a person, with the next step.

/** @import { ModelStatus, Plugin, PromptPart, Tool } from "../state/pages.js" */

const seeLog = "The harness's log has the cause.";

/** @type {Record<string, string>} */
const pluginFaults = {
  NotFound: "This harness has no such plugin. Check its id, or use an image that has it.",
  IncompatibleAPI: "It was built for another version of the plugin API. Build it again, or change the image.",
  ConfigInvalid: "Its config was rejected. The harness's log names the field to mend.",
  Conflict: "It offers a tool, skill, page or provider whose name is taken. Turn off one of the two plugins.",
  SetupFailed: `It failed while it was being set up. ${seeLog} Mend that, and restart the harness.`,
  StartFailed: `It failed to start. ${seeLog} Mend that, and restart the harness.`,
  Exited: `Its program has ended. ${seeLog} Restart the harness to bring it back.`,
  NotExecutable: "Its program cannot be run. Check that the file is executable, and built for this machine.",
  Unresponsive: "Its program did not answer in time. Check that it is a plugin module, and see the harness's log.",
  ProtocolError: "Its program does not speak the module protocol. Check that the entry names the right file.",
  Stopped: `It was stopped, and its cleanup failed. ${seeLog}`,
};

/** @param {Plugin} plugin */
export const pluginFault = ({ reason }) => (reason ? pluginFaults[reason] ?? `It has failed. ${seeLog}` : "");

/**
 * modelStanding returns a badge's tone and text, and what to do.
 * @param {ModelStatus} model
 * @returns {[string, string, string]}
 */
export function modelStanding({ state, plugin, keyField }) {
  const config = plugin ? `the config of ${plugin}` : "its provider's config";
  const key = keyField ? `${keyField} in ${config}` : `the credential in ${config}`;
  /** @type {Record<string, [string, string, string]>} */
  const standings = {
    Ready: ["good", "Ready", ""],
    Checking: ["", "Checking", "Its provider has yet to answer."],
    Unverified: ["", "Not checked", "Its provider cannot tell before the first message."],
    Unreachable: ["warn", "Unreachable", `Its provider gave no answer. Check the network, and ${config}.`],
    KeyRefused: ["bad", "Key refused", `Its provider has refused the key. Replace ${key}.`],
    KeyMissing: ["bad", "No key", `Set ${key}.`],
    NotFound: ["bad", "Not found", "Its provider has no such model for this key. Check the model's name."],
    OutOfQuota: ["bad", "Out of quota", "Add credit or raise the quota at its provider."],
    Unavailable: ["warn", "Unavailable", "Its last calls have failed. Try again later, or choose another model."],
  };
  return standings[state] ?? ["", state, ""];
}

export const modes = {
  default: "A tool that changes anything needs approval, unless a rule says otherwise.",
  auto: "Tools run without approval, unless a rule says otherwise.",
  plan: "This agent is in plan mode, so tools that change anything are denied.",
};

/**
 * toolStanding returns a badge's tone and text, and the reason.
 * @param {Tool} tool
 * @returns {[string, string, string]}
 */
export function toolStanding({ permission, rule, exceptions }) {
  const reasons = [rule && `By the rule ${rule}.`, exceptions && "Rules treat some of its calls differently."];
  const reason = reasons.filter(Boolean).join(" ");
  if (permission === "deny") return ["bad", "Denied", reason || "Plan mode denies it."];
  return permission === "ask" ? ["warn", "Asks first", reason] : ["good", "Allowed", reason];
}

/** @param {PromptPart} part */
export function promptSource({ source, plugin }) {
  return {
    settings: "From the harness's settings",
    files: "From the project or a bundle",
    skills: "The list of skills",
    plugin: `From the plugin ${plugin}`,
    plan: "Plan mode",
    date: "The date",
  }[source];
}
