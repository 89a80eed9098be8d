import { EventBridgeClient } from '@aws-sdk/client-eventbridge';
import { type BudgetAlert, sendAlerts } from '../lib/actions/budget-alerts.js';
import { refreshBudgets } from '../lib/actions/refresh-month.js';
import { DAY_MS } from '../lib/base/calendar.js';
import { joinErrors, UserError } from '../lib/base/errors.js';
import { utcMonth } from '../lib/base/month.js';
import { readBudgetStatuses } from '../lib/chargeback/budget/read-statuses.js';
import { BUDGET_ALERT } from '../lib/settings/budget-contract.js';
import { EVENT_BUS_VARIABLE } from '../lib/settings/lambda-contract.js';
import { type Bus, putEvents } from './announce.js';
import { CLIENT_OPTIONS, type Invocation, requiredVariable } from './invocation.js';
import type { RequestFields } from './request.js';

/**
 * The previous month is checked for this many days, because its last days and their bill arrive late. Older months are
 * never checked, so a backfill sends no alerts.
 */
const LATE_DAYS = 7;

type BudgetsAnswer = { keys: string[]; alerts: BudgetAlert[] };

/** The hourly check. */
export async function budgetsAction(_request: RequestFields, invocation: Invocation): Promise<BudgetsAnswer> {
  const bus = { client: new EventBridgeClient(CLIENT_OPTIONS), name: requiredVariable(EVENT_BUS_VARIABLE) };
  return checkBudgets(bus, invocation).finally(() => bus.client.destroy());
}

/** Sends the alerts that are due, and updates the budgets in the month's files. One failure does not stop the rest. */
export async function checkBudgets(bus: Bus, invocation: Invocation): Promise<BudgetsAnswer> {
  const { store, log, now } = invocation;
  const errors: UserError[] = [];
  const noteError = (error: unknown): never[] => {
    if (!(error instanceof UserError)) throw error;
    errors.push(error);
    return [];
  };
  const send = async (alert: BudgetAlert): Promise<void> => {
    await putEvents(bus, BUDGET_ALERT, [alert], ({ id }) => id);
    log.info('Sent a budget alert', { team: alert.team, month: alert.month, reached: alert.level });
  };
  const answer: BudgetsAnswer = { keys: [], alerts: [] };
  const months = [now() - LATE_DAYS * DAY_MS, now()].map(utcMonth);
  for (const month of new Set(months)) {
    const check = async (): Promise<void> => {
      const statuses = await readBudgetStatuses(store, month, now());
      answer.alerts.push(...(await sendAlerts(invocation, month, statuses, send).catch(noteError)));
      answer.keys.push(...(await refreshBudgets(store, month, statuses, now)));
    };
    await check().catch(noteError);
  }
  if (errors.length > 0) throw joinErrors(errors);
  return answer;
}
