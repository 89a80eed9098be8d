import { compare, entryOf } from '../base/collections.js';
import { addAmounts, MEMORY } from '../base/resources.js';
import type { TeamRule } from '../settings/chargeback.js';
import type { JobRow } from '../tables/jobs.js';
import { AppList } from './app-list.js';
import type { AppUse } from './app-use.js';
import { type Account, comparePayees, type DayCharges, divideDay, type JobAccount } from './divide-day.js';
import { jobOf } from './job-names.js';
import type { PriceList } from './price-lists.js';
import { type DayMeasure, tariffOf } from './tariffs.js';
import { Teams } from './teams.js';
import { type NamedCluster, type Terms, termsOf } from './terms.js';

export interface PricedDay {
  jobs: JobRow[];
  /** Undefined if no price covers the day, or its bill does not have it. */
  charges: DayCharges | undefined;
}

/** An account that still takes apps. Its jobs go by name and type of app. */
interface OpenAccount extends Omit<Account, 'jobs'> {
  jobs: Map<string, JobAccount>;
}

/** Prices one day of one cluster. Its apps may come from the ledger or from the stored table. */
export class DayPricer {
  readonly terms: Terms;
  private readonly teams: Teams;
  private readonly apps = new AppList();
  private readonly accounts: OpenAccount[] = [];
  /** By queue, team and user. */
  private readonly index = new Map<string, Map<string, Map<string, OpenAccount>>>();

  constructor(
    readonly list: PriceList | undefined,
    private readonly cluster: NamedCluster,
    date: string,
  ) {
    this.terms = termsOf(list?.settings, cluster, date);
    this.teams = new Teams(this.terms);
  }

  /** The team rules that have taken an app, or the cluster's idle time. */
  get usedRules(): ReadonlySet<TeamRule> {
    return this.teams.used;
  }

  addApp(app: AppUse): void {
    const { outcome, startedInDay, endedInDay, queues } = app;
    for (const share of queues) {
      const { queue, used } = share;
      const { team, user } = this.teams.payerOf(app, queue);
      const account = this.jobAccountOf(this.accountOf(team, user, queue), jobOf(app, user, this.terms.jobs), app.type);
      const { row, apps } = account;
      addAmounts(row.used, used);
      const memorySeconds = used[MEMORY] ?? 0;
      if (memorySeconds > (row.largestApp?.memorySeconds ?? -1)) {
        row.largestApp = { id: app.id, memorySeconds };
        account.largestApp = this.apps.size;
      }
      if (outcome === 'failed') row.failedMemorySeconds += memorySeconds;
      if (share === queues[0] && startedInDay) row.runs++;
      if (share === queues.at(-1)) {
        row.apps++;
        if (endedInDay && outcome === 'failed') row.failedRuns++;
        if (endedInDay && outcome === 'killed') row.killedRuns++;
      }
      if (this.terms.price) apps.push(this.apps.add(app.id, used, outcome, !startedInDay || !endedInDay));
    }
  }

  /** The jobs, as on a day that has no price. */
  unpriced(): PricedDay {
    return {
      jobs: this.sortedAccounts().flatMap(({ jobs }) => jobs.map(({ row }) => row)),
      charges: undefined,
    };
  }

  finish(day: DayMeasure): PricedDay {
    const { terms, list, apps } = this;
    if (!terms.price || !list) return this.unpriced();
    const tariff = tariffOf(terms, terms.price, day, apps.use, apps.size);
    if (!tariff) return this.unpriced();
    const { currency, sharesIdle } = terms;
    const rules = {
      currency,
      sharesIdle,
      owner: this.teams.owner,
      isPartial: day.isPartial,
      priceList: list.id,
      group: this.cluster.group,
    };
    return divideDay(this.sortedAccounts(), apps, tariff, rules);
  }

  private sortedAccounts(): Account[] {
    const accounts = this.accounts.map(({ team, user, queue, jobs }): Account => {
      const keys = [...jobs.keys()].sort(compare);
      return { team, user, queue, jobs: keys.map((key) => jobs.get(key) as JobAccount) };
    });
    return accounts.sort(comparePayees);
  }

  private accountOf(team: string, user: string, queue: string): OpenAccount {
    const known = this.index.get(queue)?.get(team)?.get(user);
    if (known) return known;
    const account: OpenAccount = { team, user, queue, jobs: new Map() };
    const teams = entryOf(this.index, queue, () => new Map());
    entryOf(teams, team, () => new Map()).set(user, account);
    this.accounts.push(account);
    return account;
  }

  private jobAccountOf({ team, user, queue, jobs }: OpenAccount, name: string, appType: string): JobAccount {
    const key = `${name}\n${appType}`;
    const known = jobs.get(key);
    if (known) return known;
    const row: JobRow = {
      team,
      user,
      queue,
      // A part of an app's name would keep all of it in memory, and that can be a whole query.
      job: structuredClone(name),
      type: appType,
      apps: 0,
      runs: 0,
      failedRuns: 0,
      killedRuns: 0,
      failedMemorySeconds: 0,
      used: {},
      largestApp: undefined,
      charge: undefined,
    };
    return entryOf(jobs, key, () => ({ row, apps: [], largestApp: -1 }));
  }
}
