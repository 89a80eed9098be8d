import { UNPRICED, type UsageDay, type UsageRow } from '../../analysis/usage.js';
import { entryOf, groupBy } from '../../base/collections.js';
import { GPU } from '../../base/resources.js';
import { UNMEASURED } from '../../settings/chargeback.js';
import { type AppDays, keepLargestApp } from './largest-apps.js';
import { addAt, type Daily, seriesOf, sumDaily } from './series.js';
import { addMoney, addRow, type Money, type Named, noSums, sumOf } from './sums.js';

export interface Job extends Named {
  apps: AppDays[];
}

/** One person's work for one team. Idle, start-up and unmeasured capacity each stand as one too. */
export interface Person extends Named {
  team: string;
  isWork: boolean;
  daily: Daily;
  jobs: Job[];
}

export interface Group extends Named {
  clusters: Set<string>;
  /** The part of the cost for capacity that no app held, whoever pays for it. */
  idle: Money;
  daily: Daily;
}

export interface Team extends Named {
  daily: Daily;
  people: Person[];
  groups: Group[];
}

export interface PersonTally extends Pick<Person, 'name' | 'isWork' | 'daily' | 'wasted'> {
  jobs: Map<string, Job>;
}

interface TeamTally {
  people: Map<string, PersonTally>;
  groups: Map<string, Group>;
}

const newTeam = (): TeamTally => ({ people: new Map(), groups: new Map() });
const newPerson = (name: string, isWork: boolean): PersonTally => {
  return { name, isWork, daily: new Map(), wasted: {}, jobs: new Map() };
};
const newJob = (name: string): Job => ({ name, ...noSums(), apps: [] });
const newGroup = (name: string): Group => ({ name, ...noSums(), clusters: new Set(), idle: {}, daily: new Map() });

/** Whether a row's largest app may also be one of those that the same job's row in another queue does not name. */
function movesAmong(rows: readonly UsageRow[]): (row: UsageRow) => boolean {
  if (rows.every(({ queue }) => queue === rows[0]?.queue)) return () => false;
  const crowded = groupBy(
    rows.filter(({ apps }) => apps > 1),
    ({ job }) => job,
  );
  return ({ job, largestApp }) => crowded.get(job)?.some((other) => other.largestApp?.id !== largestApp?.id) ?? false;
}

/** Adds up days by team, person and job. All that is kept lies under one team, so that a team's page takes just that. */
export class Breakdown {
  private readonly tallies = new Map<string, TeamTally>();

  constructor(private readonly days: number) {}

  add(day: UsageDay, index: number): void {
    const { rows } = day;
    // A payer's rows stand together, which spares most of the look-ups.
    for (let start = 0, end = 1; start < rows.length; start = end++) {
      const first = rows[start] as UsageRow;
      while (rows[end]?.user === first.user && rows[end]?.team === first.team) end++;
      this.addPayer(rows.slice(start, end), day, index);
    }
  }

  personOf({ team, user }: Pick<UsageRow, 'team' | 'user'>): PersonTally | undefined {
    return this.tallies.get(team)?.people.get(user);
  }

  teams(): Team[] {
    return [...this.tallies].map(([team, tally]) => {
      const people = [...tally.people.values()].map(
        ({ jobs, ...person }): Person => ({
          ...sumOf(jobs.values()),
          ...person,
          team,
          jobs: [...jobs.values()],
        }),
      );
      return { name: team, ...sumOf(people), daily: sumDaily(people), people, groups: [...tally.groups.values()] };
    });
  }

  private addPayer(rows: UsageRow[], day: UsageDay, index: number): void {
    const { currency } = day;
    const { team: teamName, user, isWork } = rows[0] as UsageRow;
    const team = entryOf(this.tallies, teamName, newTeam);
    const person = entryOf(team.people, user, () => newPerson(user, isWork));
    const group = entryOf(team.groups, day.group, () => newGroup(day.group));
    group.clusters.add(day.cluster);
    let [cost, idle, memory, vcores, gpus] = [0, 0, 0, 0, 0];
    const mayHaveMoved = movesAmong(rows);
    for (const row of rows) {
      const job = entryOf(person.jobs, row.job, () => newJob(row.job));
      addRow(job, row, currency);
      addRow(group, row, currency);
      keepLargestApp(job.apps, row, day, index, mayHaveMoved(row));
      cost += row.cost;
      idle += row.idleCost;
      memory += row.memorySeconds;
      vcores += row.vcoreSeconds;
      gpus += row.otherSeconds?.[GPU] ?? 0;
    }
    this.addDaily(person.daily, 'memory', index, memory);
    this.addDaily(person.daily, 'vcores', index, vcores);
    this.addDaily(person.daily, 'gpus', index, gpus);
    if (currency === UNPRICED) return;
    this.addDaily(person.daily, currency, index, cost);
    this.addDaily(group.daily, currency, index, cost);
    if (teamName !== UNMEASURED) addMoney(group.idle, currency, idle);
  }

  private addDaily(daily: Daily, measure: string, index: number, value: number): void {
    if (value !== 0) addAt(seriesOf(daily, measure, this.days), index, value);
  }
}
