import { UNPRICED, type UsageDay, type UsageRow } from '../../analysis/usage.js';
import { entryOf, groupBy } from '../../base/collections.js';
import { GPU } from '../../base/resources.js';
import { UNMEASURED } from '../../settings/chargeback.js';
import { keepLargestApp, type LargestApps, type ListedApp, mayBeListed, noApps } from './largest-apps.js';
import { addAt, type Daily, SeriesByPerson, seriesOf, sumDaily } from './series.js';
import { addMoney, addRow, type Money, type Named, noSums, sumOf } from './sums.js';

export interface Job extends Named, LargestApps {}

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

export interface PersonTally extends Pick<Person, 'name' | 'isWork' | 'wasted'> {
  /** Counts up from 0, over all teams. */
  number: number;
  jobs: Map<string, Job>;
}

interface TeamTally {
  people: Map<string, PersonTally>;
  groups: Map<string, Group>;
}

const newTeam = (): TeamTally => ({ people: new Map(), groups: new Map() });
const newJob = (name: string): Job => Object.assign(noSums(), noApps(), { name });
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
  /** By measure. */
  private readonly daily = new Map<string, SeriesByPerson>();
  private people = 0;

  constructor(private readonly days: number) {}

  add(day: UsageDay, index: number): void {
    const { rows } = day;
    for (let start = 0, end = 1; start < rows.length; start = end++) {
      const first = rows[start] as UsageRow;
      while (rows[end]?.team === first.team) end++;
      this.addTeam(rows.slice(start, end), day, index);
    }
  }

  personOf({ team, user }: Pick<UsageRow, 'team' | 'user'>): PersonTally | undefined {
    return this.tallies.get(team)?.people.get(user);
  }

  *listedApps(): Generator<ListedApp> {
    for (const [team, { people }] of this.tallies) {
      for (const [user, { jobs }] of people) {
        for (const [job, { apps }] of jobs) for (const app of apps) yield { team, user, job, app };
      }
    }
  }

  teams(): Team[] {
    return [...this.tallies].map(([team, tally]) => {
      const people = [...tally.people.values()].map(({ jobs, number, ...person }): Person => {
        return { ...sumOf(jobs.values()), ...person, team, daily: this.dailyOf(number), jobs: [...jobs.values()] };
      });
      return { name: team, ...sumOf(people), daily: sumDaily(people), people, groups: [...tally.groups.values()] };
    });
  }

  private dailyOf(person: number): Daily {
    const daily: Daily = new Map();
    for (const [measure, byPerson] of this.daily) {
      const series = byPerson.of(person);
      if (series) daily.set(measure, series);
    }
    return daily;
  }

  /** A team's rows stand together, and so do each person's, which spares most of the look-ups. */
  private addTeam(rows: UsageRow[], day: UsageDay, index: number): void {
    const { currency } = day;
    const { team: name } = rows[0] as UsageRow;
    const team = entryOf(this.tallies, name, newTeam);
    const [memory, vcores, gpus, cost] = ['memory', 'vcores', 'gpus', currency].map((measure) =>
      entryOf(this.daily, measure, () => new SeriesByPerson(this.days)),
    ) as [SeriesByPerson, SeriesByPerson, SeriesByPerson, SeriesByPerson];

    for (let start = 0, end = 1; start < rows.length; start = end++) {
      const first = rows[start] as UsageRow;
      while (rows[end]?.user === first.user) end++;
      const person = team.people.get(first.user) ?? this.openPerson(team, first);
      let mayHaveMoved: ReturnType<typeof movesAmong> | undefined;
      for (let place = start; place < end; place++) {
        const row = rows[place] as UsageRow;
        const job = person.jobs.get(row.job) ?? openJob(person, row.job);
        addRow(job, row, currency);
        if (mayBeListed(job, row)) {
          mayHaveMoved ??= movesAmong(rows.slice(start, end));
          keepLargestApp(job, row, day, index, mayHaveMoved(row));
        }
        memory.add(person.number, index, row.memorySeconds);
        vcores.add(person.number, index, row.vcoreSeconds);
        gpus.add(person.number, index, row.otherSeconds?.[GPU] ?? 0);
        cost.add(person.number, index, row.cost);
      }
    }
    this.addToGroup(
      entryOf(team.groups, day.group, () => newGroup(day.group)),
      rows,
      day,
      index,
    );
  }

  private addToGroup(group: Group, rows: UsageRow[], { cluster, currency }: UsageDay, index: number): void {
    group.clusters.add(cluster);
    let cost = 0;
    let idle = 0;
    for (const row of rows) {
      addRow(group, row, currency);
      cost += row.cost;
      idle += row.idleCost;
    }
    if (currency === UNPRICED) return;
    if (cost !== 0) addAt(seriesOf(group.daily, currency, this.days), index, cost);
    if (rows[0]?.team !== UNMEASURED) addMoney(group.idle, currency, idle);
  }

  private openPerson(team: TeamTally, { user: name, isWork }: UsageRow): PersonTally {
    return entryOf(team.people, name, () => ({ name, isWork, number: this.people++, wasted: {}, jobs: new Map() }));
  }
}

function openJob(person: PersonTally, name: string): Job {
  return entryOf(person.jobs, name, () => newJob(name));
}
