// Numbers and dates in words.

/** @import { Cost, Usage } from "../state/types.js" */

const dayMillis = 86_400_000;

/** @param {number} millis */
export function duration(millis) {
  if (millis < 9950) return `${(Math.max(millis, 100) / 1000).toFixed(1)} s`;
  return seconds(Math.round(millis / 1000));
}

/** @param {number} count */
export function seconds(count) {
  if (count < 60) return `${count} s`;
  if (count < 3600) return `${Math.floor(count / 60)} min ${count % 60} s`;
  return `${Math.floor(count / 3600)} h ${Math.floor((count % 3600) / 60)} min`;
}

/** @param {Usage} usage */
export const tokens = ({ inputTokens, outputTokens }) =>
  (inputTokens ? `${inputTokens.toLocaleString()} tokens in, ${outputTokens.toLocaleString()} out` : "");

/** @param {Cost} spent */
export function cost({ costUsd, costEstimated, costUnpriced }) {
  if (!costUsd) return "";
  if (costUsd < 0.0001 && !costUnpriced) return "under $0.0001";
  const qualifier = costUnpriced ? "at least " : costEstimated ? "about " : "";
  return `${qualifier}$${costUsd.toFixed(costUsd < 1 ? 4 : 2)}`;
}

/** @param {number} bytes */
export function size(bytes) {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 2 ** 20 ? `${Math.round(bytes / 1024)} KiB` : `${(bytes / 2 ** 20).toFixed(1)} MiB`;
}

const dayAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const dayInYear = new Intl.DateTimeFormat(undefined, { month: "long", day: "numeric" });
const fullDay = new Intl.DateTimeFormat(undefined, { dateStyle: "long" });

/** @param {string} time */
export const moment = (time) => dayAndTime.format(new Date(time));

/** @param {string} time */
export function day(time) {
  const date = new Date(time);
  const today = new Date();
  const daysAgo = Math.round((today.setHours(0, 0, 0, 0) - date.setHours(0, 0, 0, 0)) / dayMillis);
  if (daysAgo <= 0) return "Today";
  if (daysAgo === 1) return "Yesterday";
  return (date.getFullYear() === today.getFullYear() ? dayInYear : fullDay).format(date);
}
