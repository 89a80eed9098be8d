import { UNKNOWN as UNKNOWN_NAME } from '../../analysis/usage.js';
import { groupBy, total } from '../../base/collections.js';
import { counted, someOf } from '../../base/words.js';
import { commandFor } from '../commands.js';
import type { Group } from '../figures/breakdown.js';
import type { PageFigures } from '../figures/figures.js';
import { type Lacks, lacking, largestFirst, type Named, sumMoney, sumOf } from '../figures/sums.js';
import { share } from '../format.js';
import { type Content, type Html, html, section } from '../html.js';
import { costCell, costColumns, headingIn, runsCell, sharesOf, useColumn } from '../sums-columns.js';
import { type PageColumn, table, twoLines, withBar } from '../table.js';

const MOST_PEOPLE = 2500;
const MOST_JOBS = 100;
const MOST_GROUPS = 200;

/** The first `most` rows, and a footer in which the rest are summed so that the total still adds up. */
function cutTo<Row extends Named>(
  all: readonly Row[],
  most: number,
  noun: string,
  lacks: Lacks,
): { rows: Row[]; footer: Summed<Row>[] } {
  const summed = (name: string, parts: readonly Row[]): Summed<Row> => ({ name, ...sumOf(parts), parts });
  const rest = all.slice(most);
  const others = rest.length > 0 ? [summed(counted(rest.length, `other ${noun}`), rest)] : [];
  return {
    rows: all.slice(0, most),
    footer: [...others, lacking(summed(`All ${counted(all.length, noun)}`, all), lacks)],
  };
}

interface Summed<Row> extends Named {
  parts: readonly Row[];
}

/** A partial day's total cost is known, but not the cost of all its apps. */
function lacksOfApps({ lacksUse, lacksCost }: Lacks): Lacks {
  return { lacksUse, lacksCost: lacksCost || lacksUse };
}

function howToSeeAll(figures: PageFigures, isCut: boolean, by: string): Html | false {
  return isCut && html` ${commandFor(figures, `top --by ${by} --limit all`)} lists them all.`;
}

function shareColumn(figures: PageFigures, rows: readonly Named[]): PageColumn<Named> {
  const { heading, cell, fractionOf } = sharesOf(figures);
  const most = Math.max(...rows.map((row) => fractionOf(row) ?? 0));
  return { heading, cell: (row) => ('parts' in row ? cell(row) : withBar(cell(row), (fractionOf(row) ?? 0) / most)) };
}

export function leaderBoardSection(figures: PageFigures): Content {
  const { people } = figures;
  const { rows, footer } = cutTo(people, MOST_PEOPLE, 'user', lacksOfApps(figures));
  const board = table<Named>(
    rows,
    [
      { heading: 'Person', isText: true, cell: (person) => person.name },
      ...costColumns(figures),
      shareColumn(figures, rows),
      useColumn('memory'),
      useColumn('vcores'),
      figures.total.gpus > 0 && useColumn('gpus'),
    ],
    { noun: 'user', shown: 10, footer },
  );
  const about = html`By the person billed. Idle capacity that is charged on its own is not here.${howToSeeAll(figures, people.length > MOST_PEOPLE, 'user')}`;
  return people.length > 0 && section('people', 'Leader board', about, board);
}

export function largestJobsSection(figures: PageFigures): Content {
  const people = figures.teams.flatMap((team) => team.people).filter(({ isWork }) => isWork);
  const owned = people.flatMap((person) => person.jobs.map((job) => ({ job, owner: person.name })));
  const jobs = [...groupBy(owned, ({ job }) => job.name)]
    .filter(([name]) => name !== UNKNOWN_NAME)
    .map(([name, own]) => ({ name, ...sumOf(own.map(({ job }) => job)), owners: own.map(({ owner }) => owner) }))
    .sort(largestFirst(figures.currencies));
  const { rows, footer } = cutTo(jobs, MOST_JOBS, 'job', lacksOfApps(figures));
  const list = table<Named & { owners?: string[] }>(
    rows,
    [
      {
        heading: 'Job',
        isText: true,
        cell: (job) => twoLines(job.name, someOf([...new Set(job.owners)].sort(), { most: 2 })),
      },
      ...costColumns(figures),
      shareColumn(figures, rows),
      { heading: 'Runs started', cell: runsCell },
      useColumn('memory'),
    ],
    { noun: 'job', shown: 10, footer },
  );
  const lacksJobs = owned.some(({ job }) => job.name === UNKNOWN_NAME);
  const about = html`A job is all the runs of one recurring thing; * stands for what differs between their names.${lacksJobs && ' Days that do not record their jobs are left out.'}${howToSeeAll(figures, jobs.length > MOST_JOBS, 'job')}`;
  return jobs.length > 0 && section('jobs', 'Largest jobs', about, list);
}

export function groupsSection(figures: PageFigures): Content {
  const { groups, currencies, ofClusters, clusters } = figures;
  if (clusters.length < 2 || groups.length === 0) return false;
  const { rows, footer } = cutTo(groups, MOST_GROUPS, 'group', figures);
  type Row = Group | Summed<Group>;
  const partsOf = (row: Row): readonly Group[] => ('parts' in row ? row.parts : [row]);
  const idleIn = (currency: string): PageColumn<Row> => ({
    heading: headingIn('Idle or starting', currency, figures),
    cell: (row) => {
      const cost = sumMoney(partsOf(row).map(({ idle }) => idle));
      return costCell({ cost, lacksCost: row.lacksCost || row.lacksUse }, currency);
    },
  });
  const loadOf = (row: Row): string => {
    const loads = partsOf(row).flatMap(({ name }) => ofClusters?.capacity.memoryByGroup.get(name) ?? []);
    return share(total(loads.map(({ used }) => used)), total(loads.map(({ offered }) => offered)));
  };
  const list = table<Row>(
    rows,
    [
      {
        heading: 'Group',
        isText: true,
        cell: (row) =>
          twoLines(row.name, 'clusters' in row && row.clusters.size > 1 && counted(row.clusters.size, 'cluster')),
      },
      ...costColumns(figures),
      shareColumn(figures, rows),
      ...(ofClusters ? currencies.map(idleIn) : []),
      useColumn('memory'),
      ofClusters !== undefined && { heading: 'Memory in use', cell: loadOf },
    ],
    { noun: 'group', shown: 10, footer },
  );
  const about = html`A cluster that is in no group stands for itself.${howToSeeAll(figures, groups.length > MOST_GROUPS, 'group')}`;
  return section('groups', `${currencies.length > 0 ? 'Cost' : 'Use'} by cluster group`, about, list);
}
