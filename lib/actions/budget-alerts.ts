import { randomUUID } from 'node:crypto';
import { UserError } from '../base/errors.js';
import { parseJson } from '../base/json.js';
import { mapAhead } from '../base/read-ahead.js';
import { type AlertMark, alertText, claimAlerts } from '../chargeback/budget/alerts.js';
import { type BudgetFigures, type BudgetStatus, budgetFiguresOf, type Level } from '../chargeback/budget/status.js';
import { changeJsonFile } from '../store/change-file.js';
import type { Store } from '../store/store.js';
import { alertsKey, teamKey } from '../store/team-keys.js';

const FORMAT = 1;
const ALERTS_AT_ONCE = 8;

/** The `detail` of the event. */
export interface BudgetAlert extends BudgetFigures {
  id: string;
  level: Level;
  message: string;
  store: string;
  /** The address of the team's folder for the month. */
  files: string;
}

async function changeMarks(
  store: Store,
  month: string,
  change: (marks: AlertMark[]) => AlertMark[],
): Promise<AlertMark[]> {
  const key = alertsKey(month);
  const read = (body: Buffer | undefined): { format: number; marks: AlertMark[] } => {
    const { format, marks } = body ? (parseJson(body) ?? {}) : { format: FORMAT, marks: [] };
    if (format === FORMAT && Array.isArray(marks)) return { format, marks };
    throw new UserError(
      `${store.locate(key)} is damaged, or from a newer release. Restore it, or delete it to have the month's alerts sent again.`,
    );
  };
  return (await changeJsonFile(store, key, read, (file) => ({ ...file, marks: change(file.marks) }))).marks;
}

/**
 * Sends those of a month's alerts that are due. Each is claimed first, so that two runs never both send it, and counts as
 * sent only once `send` has succeeded. So none is lost, and one is repeated only if a run dies just after sending it.
 */
export async function sendAlerts(
  { store, now }: { store: Store; now: () => number },
  month: string,
  statuses: readonly BudgetStatus[],
  send: (alert: BudgetAlert) => Promise<void>,
): Promise<BudgetAlert[]> {
  const run = randomUUID();
  const byTeam = new Map(statuses.map((status) => [status.team, status]));
  const marks = await changeMarks(store, month, (marks) => claimAlerts(marks, statuses, { run, now: now() }));
  const alerts = marks
    .filter(({ claim }) => claim?.run === run)
    .map(({ id, team, level }): BudgetAlert => {
      const status = byTeam.get(team) as BudgetStatus;
      const places = { store: store.locate(''), files: store.locate(teamKey(team, month, '')) };
      return { id, level, ...budgetFiguresOf(status), message: alertText(status, level), ...places };
    });
  if (alerts.length === 0) return [];

  const failures = new Map<string, unknown>();
  await mapAhead(alerts, ALERTS_AT_ONCE, (alert) => send(alert).catch((error) => failures.set(alert.id, error)));
  await changeMarks(store, month, (marks) =>
    marks.flatMap((mark) => {
      if (mark.claim?.run !== run) return mark;
      return failures.has(mark.id) ? [] : { ...mark, claim: undefined };
    }),
  );
  if (failures.size > 0) throw [...failures.values()][0];
  return alerts;
}
