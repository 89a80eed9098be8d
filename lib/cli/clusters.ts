import { setExcluded } from '../actions/exclude.js';
import { type ClusterLine, listClusters } from '../actions/list-clusters.js';
import { repairClock } from '../actions/repair.js';
import { retireClusters } from '../actions/retire.js';
import { taskFor } from '../actions/task.js';
import { groupBy } from '../base/collections.js';
import { UserError } from '../base/errors.js';
import { counted, groupDigits } from '../base/words.js';
import { FOLDERS } from '../store/keys.js';
import { type CommonOptions, openContext } from './common.js';
import { dayLine, tellingDays } from './day-view.js';
import { alignedLines, print, printLines, shorten } from './terminal.js';

/** Of a group's clusters that have ended, more than this are counted and not listed. */
const MOST_ENDED_LISTED = 3;
const LONGEST_NAME = 40;

export async function runClusters(options: CommonOptions & { all?: boolean }): Promise<void> {
  const { store, task } = await openContext(options);
  const lines = await listClusters(task, options.cluster);
  if (lines.length === 0) throw new UserError(`${store.locate('')} has no such cluster. Check --store and --cluster.`);
  const byGroup = groupBy(lines, (line) => line.group);
  const rows = [...byGroup.values()].flatMap((own) => {
    const ended = own.filter(({ state, twins }) => state === 'ended' && twins.length === 0);
    if (options.all || ended.length <= MOST_ENDED_LISTED) return own.flatMap(rowsOf);
    return [...own.filter((line) => !ended.includes(line)).flatMap(rowsOf), countedRow(ended)];
  });
  const heading = ['Cluster', 'Group', 'State', 'From', 'To', 'Last poll', 'Time zone'];
  if (lines.some(({ emr }) => emr)) heading.push('In EMR');
  printLines(alignedLines([heading, ...rows], 'l'.repeat(heading.length)));
  for (const { name, twins, needsRepair } of lines) {
    if (needsRepair)
      print(`A clock was ahead for ${name}. Once it is right, run "yarn-usage clusters repair ${name}".`);
    for (const duplicate of twins.filter((other) => name < other || !lines.some((line) => line.name === other))) {
      print(
        `${name} and ${duplicate} hold the same apps, which are billed twice. Take one out with "yarn-usage clusters exclude NAME".`,
      );
    }
  }
}

/** A row for each life. */
function rowsOf({ name, group, state, lives, lastPoll = '', timeZone = '', emr }: ClusterLine): string[][] {
  const inEmr = emr ? (emr.id === name ? '' : `${emr.id} `) + shorten(emr.name, LONGEST_NAME) : '';
  return lives
    .toReversed()
    .map(({ from, to = '' }, index) =>
      index === 0 ? [name, group, state, from, to, lastPoll, timeZone, inEmr] : ['', '', '', from, to],
    );
}

function countedRow(ended: readonly ClusterLine[]): string[] {
  const times = ended.flatMap(({ lives }) => lives.flatMap(({ from, to = from }) => [from, to])).sort();
  return [
    `${groupDigits(ended.length)} (see --all)`,
    ended[0]?.group ?? '',
    'ended',
    times[0] ?? '',
    times.at(-1) ?? '',
  ];
}

export async function runRetire(choice: string, options: CommonOptions & { on?: string }): Promise<void> {
  const { task } = await openContext(options);
  for (const { cluster, endedAt } of await retireClusters(tellingDays(task), choice, options.on)) {
    print(`${cluster} ended at ${endedAt}.`);
  }
}

export async function runExclude(name: string, options: CommonOptions, isExcluded: boolean): Promise<void> {
  const { store, task } = await openContext(options);
  const days = counted(await setExcluded(taskFor(task, name), isExcluded), 'day');
  print(
    isExcluded
      ? `${name} is out of the figures, with ${days} moved to ${store.locate(FOLDERS.excluded)}. "clusters include" undoes it.`
      : `${name} is in the figures again, with ${days}.`,
  );
}

export async function runRepair(name: string, options: CommonOptions): Promise<void> {
  const { task } = await openContext(options);
  const { setAside, refiled, days } = await repairClock(taskFor({ ...task, chargeback: undefined }, name));
  const written = days.filter(({ status }) => status !== 'unknown');
  for (const day of written) print(dayLine(day));
  print(
    `${name}: set aside ${counted(setAside, 'poll')} dated ahead, stored ${counted(refiled, 'poll')} again at the right time, ` +
      `and removed ${counted(days.length - written.length, 'day')}.`,
  );
}
