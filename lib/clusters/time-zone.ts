import { isSameZone } from '../base/calendar.js';
import { UserError } from '../base/errors.js';
import type { ClusterAccess } from './access.js';
import type { DayRules } from './record.js';

export const DEFAULT_CLOSE_AFTER_MINUTES = 15;

/** Returns the recorded time zone and closing delay, or else those in the settings, or else the fallbacks. */
export function dayRulesOf({ cluster, fallbackTimeZone }: ClusterAccess, recorded: DayRules | undefined): DayRules {
  const timeZone = recorded?.timeZone ?? cluster.timeZone ?? fallbackTimeZone;
  if (!timeZone) {
    throw new UserError(
      `Cluster ${cluster.name} has no time zone yet. Give --time-zone or timeZone, such as Europe/Berlin.`,
    );
  }
  const closeAfterMinutes = recorded?.closeAfterMinutes ?? cluster.closeAfterMinutes ?? DEFAULT_CLOSE_AFTER_MINUTES;
  return { timeZone, closeAfterMinutes };
}

/** Days cut in another zone, or closed by other polls, would not fit those already written. */
export function checkAgainstRecord({ cluster }: ClusterAccess, record: DayRules): void {
  const { name, timeZone = record.timeZone, closeAfterMinutes = record.closeAfterMinutes } = cluster;
  const rebuild = `yarn-usage rebuild --cluster ${name} --time-zone ${timeZone}`;
  if (!isSameZone(timeZone, record.timeZone)) {
    throw new UserError(
      `Cluster ${name} keeps its days in ${record.timeZone}, and days in ${timeZone} would overlap them. ` +
        `Go back to ${record.timeZone}, or rebuild every day in the new zone with "${rebuild}" and the same store.`,
    );
  }
  if (closeAfterMinutes !== record.closeAfterMinutes) {
    throw new UserError(
      `Cluster ${name} closes its days after ${record.closeAfterMinutes} minutes, not ${closeAfterMinutes}. ` +
        `Set closeAfterMinutes back, or rebuild every day with "${rebuild}" and the new settings.`,
    );
  }
}
