import { FixedRates } from '../../analysis/rates.js';
import type { Finding, Monthly } from '../../analysis/savings/finding.js';
import {
  type HeldHour,
  isInteractive,
  type OvernightApp,
  overnightFindings,
  type SessionDay,
  type SessionFinding,
  sessionDays,
  sessionFindings,
} from '../../analysis/savings/sessions.js';
import type { UsageDay, UsageRow } from '../../analysis/usage.js';
import { addDays } from '../../base/calendar.js';
import { compare, entryOf, groupBy, total } from '../../base/collections.js';
import { MEMORY } from '../../base/resources.js';
import { readSpanning } from '../../chargeback/late-failures.js';
import type { SurveyedDay } from '../../clusters/survey.js';
import type { Store } from '../../store/store.js';
import { appsTable } from '../../tables/apps.js';
import { readBatches } from '../../tables/reader.js';
import { usageTable } from '../../tables/usage.js';

/** Use by the hour is a large table, so it is read for the last days and the largest sessions alone. */
const SESSION_DAYS = 14;
const MOST_SESSIONS = 50;
/** The apps' table is larger still, and serves only to name the app. */
const MOST_DAYS_FOR_IDS = 3;
/** Between polls, use is spread evenly, so with few of them every app looks level. */
const FEWEST_POLLS = 24;
/** The hours give the fuller evidence, so they are kept unless whole days show clearly more. */
const SEES_MORE = 1.1;

type SessionsByDay = ReadonlyMap<SurveyedDay, readonly SessionDay[]>;

function holderOf({ cluster, user, queue }: Pick<SessionDay, 'cluster' | 'user' | 'queue'>): string {
  return `${cluster}\n${user}\n${queue}`;
}

/** Finds the interactive apps that held their resources level for hours. */
export class IdleSessions {
  /** What was not looked at. */
  readonly notes: string[] = [];
  private readonly firstDate: string;
  private readonly watched: Map<string, SurveyedDay>;
  private readonly sessions: SessionDay[] = [];
  private readonly rates = new FixedRates();

  constructor(
    private readonly store: Store,
    days: readonly SurveyedDay[],
  ) {
    const last = days.findLast(({ summary }) => summary.closed)?.date;
    this.firstDate = last ? addDays(last, 1 - SESSION_DAYS) : '';
    const isWatched = ({ date, summary }: SurveyedDay): boolean =>
      date >= this.firstDate && (summary.source === 'logs' || (summary.polls >= FEWEST_POLLS && !summary.backfilled));
    this.watched = new Map(days.filter(isWatched).map((day) => [`${day.cluster}/${day.date}`, day]));
  }

  add(day: UsageDay, rows: readonly UsageRow[]): void {
    if (rows.length === 0 || !this.watched.has(`${day.cluster}/${day.date}`)) return;
    this.sessions.push(...sessionDays(day, rows, this.rates.on(day)));
  }

  async findings({ monthly, lastDate }: { monthly: Monthly; lastDate: string }): Promise<Finding[]> {
    const context = { monthly, firstDate: this.firstDate, lastDate };
    const sizeOf = (days: readonly SessionDay[]): number => total(days.map((day) => day.memorySeconds));
    const holders = [...groupBy(this.sessions, holderOf)];
    if (holders.length > MOST_SESSIONS) {
      this.notes.push(
        `Only the ${MOST_SESSIONS} largest users of shells and notebooks were examined. Give --team or --user to examine the others.`,
      );
    }
    const largest = holders.sort(([, a], [, b]) => sizeOf(b) - sizeOf(a)).slice(0, MOST_SESSIONS);
    const byDay = groupBy(
      largest.flatMap(([, days]) => days).sort((a, b) => compare(a.day, b.day)),
      (session) => this.dayOf(session),
    );
    const [hours, overnight] = await Promise.all([this.readHours(byDay), this.readOvernight(byDay)]);
    const paceOf = (findings: readonly Finding[]): number => total(findings.map((finding) => finding.monthly));
    const [byHours, byApps]: [SessionFinding[], Finding[]] = [[], []];
    for (const [holder, days] of largest) {
      // The hourly and the daily method can find the same session, so only the larger finding is counted.
      const ofHours = sessionFindings(days, hours.get(holder) ?? [], context);
      const ofApps = overnightFindings(overnight.get(holder) ?? [], context);
      if (paceOf(ofApps) > SEES_MORE * paceOf(ofHours)) byApps.push(...ofApps);
      else byHours.push(...ofHours);
    }
    byHours.sort((a, b) => b.monthly - a.monthly);
    const toName = [...groupBy(byHours, ({ latest }) => this.dayOf(latest))].slice(0, MOST_DAYS_FOR_IDS);
    for (const [day, findings] of toName) await this.nameApps(day, findings);
    return [...byHours.map(({ latest: _, ...finding }) => finding), ...byApps];
  }

  private dayOf({ cluster, day }: SessionDay): SurveyedDay {
    return this.watched.get(`${cluster}/${day}`) as SurveyedDay;
  }

  private async readOvernight(byDay: SessionsByDay): Promise<Map<string, OvernightApp[]>> {
    const apps: OvernightApp[] = [];
    for (const [day, own] of byDay) {
      const sessions = new Map(own.map((session) => [`${holderOf(session)}\n${session.job}`, session]));
      for (const row of (await readSpanning(this.store, day)) ?? []) {
        const session = sessions.get(`${holderOf(row)}\n${row.job}`);
        if (!session || row.outcome !== 'running') continue;
        apps.push({ app: row.id, session, amount: Number(row.cost - row.sharedIdleCost) });
      }
    }
    return groupBy(apps, ({ session }) => holderOf(session));
  }

  private async readHours(byDay: SessionsByDay): Promise<Map<string, HeldHour[]>> {
    const hours = new Map<string, HeldHour[]>();
    for (const [day, own] of byDay) {
      const wanted = new Set(own.map(holderOf));
      for await (const rows of readBatches(this.store, usageTable, day, { containing: own.map(({ user }) => user) })) {
        for (const row of rows.filter((each) => each.resource === MEMORY && wanted.has(holderOf(each)))) {
          entryOf(hours, holderOf(row), () => []).push({ start: row.hour_start, memorySeconds: row.used_seconds });
        }
      }
    }
    for (const own of hours.values()) own.sort((a, b) => Date.parse(a.start) - Date.parse(b.start));
    return hours;
  }

  private async nameApps(day: SurveyedDay, findings: SessionFinding[]): Promise<void> {
    const columns = ['cluster', 'application_id', 'user', 'queue', 'name', 'used_MB_seconds'] as const;
    const containing = findings.map(({ user }) => user);
    const largest = new Map<string, { id: string; memorySeconds: number }>();
    for await (const apps of readBatches(this.store, appsTable, day, { columns, containing })) {
      for (const app of apps.filter(({ name }) => isInteractive(name))) {
        if (app.used_MB_seconds <= (largest.get(holderOf(app))?.memorySeconds ?? 0)) continue;
        largest.set(holderOf(app), { id: app.application_id, memorySeconds: app.used_MB_seconds });
      }
    }
    for (const finding of findings) {
      const app = largest.get(holderOf(finding.latest));
      if (app) finding.evidence += ` On ${day.date} it was ${app.id} on ${day.cluster}.`;
    }
  }
}
