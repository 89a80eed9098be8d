import { total } from '../../base/collections.js';
import { counted, duration } from '../../base/words.js';
import { atLimitSentences } from '../../queues/explain/limits.js';
import { pressureOn } from '../../queues/explain/queue.js';
import { paragraph } from '../../queues/explain/words.js';
import { command, commandFor } from '../commands.js';
import type { PageFigures } from '../figures/figures.js';
import type { LimitFigures, QueueFigures } from '../figures/queues.js';
import { amount, longDate, share, UNKNOWN_MARK, use } from '../format.js';
import { type Content, html, section } from '../html.js';
import { table, twoLines } from '../table.js';

const MOST_QUEUES = 300;
const MOST_WAITS = 50;
const MOST_LIMITS = 200;

type LongestWait = NonNullable<QueueFigures['longestWait']>;

function known(value: number | undefined, words: (value: number) => string): string {
  return value === undefined ? UNKNOWN_MARK : words(value);
}

function timeOf(seconds: number | undefined): string {
  return known(seconds, (value) => (value === 0 ? 'none' : duration(value)));
}

function leftOut(figures: PageFigures, count: number, what: string, tableName: string): Content {
  return (
    count > 0 &&
    html` This leaves out ${counted(count, what)}; see ${commandFor(figures, `combine --table ${tableName}`)}.`
  );
}

export function queuesSection(figures: PageFigures): Content {
  const queues = figures.ofClusters?.queues ?? [];
  const list = table<QueueFigures>(
    queues.slice(0, MOST_QUEUES),
    [
      { heading: 'Queue', isText: true, cell: (row) => twoLines(row.queue, figures.groups.length > 1 && row.group) },
      { heading: 'GB-hours used', cell: (row) => known(row.used, (used) => use('memory', used)) },
      { heading: 'Use against its guarantee', cell: (row) => share(row.usedOfGuarantee, row.guaranteed) },
      { heading: 'GB-hours above its guarantee', cell: (row) => known(row.borrowed, (used) => use('memory', used)) },
      {
        heading: 'Time short of its guarantee',
        value: (row) => row.starvedSeconds,
        cell: (row) => timeOf(row.starvedSeconds),
      },
      {
        heading: 'Who held the capacity meanwhile',
        isText: true,
        cell: ({ borrowers, starvedSeconds }) =>
          starvedSeconds === undefined ? UNKNOWN_MARK : [...borrowers].sort((a, b) => b[1] - a[1])[0]?.[0],
      },
      {
        heading: 'Containers preempted',
        value: (row) => row.preempted,
        cell: ({ preempted, preemptedBelowIdeal: below = 0 }) =>
          twoLines(known(preempted, amount), below > 0 && `${amount(below)} while below its share`),
      },
    ],
    { noun: 'queue', shown: 10 },
  );
  const rest = queues.slice(MOST_QUEUES);
  const restUse = use('memory', total(rest.map(({ used = 0 }) => used)));
  const others =
    rest.length > 0 &&
    html` Another ${counted(rest.length, 'queue')} used ${restUse} GB-hours; see ${commandFor(figures, 'top --by group,queue --limit all')}.`;
  const about = html`A queue is short when it has work pending and holds less than it is guaranteed. All but the use and the preemptions covers only the time that the polls watched.${others}`;
  return queues.length > 0 && section('queues', 'Queues', about, list);
}

/** In the words of `explain`. */
function causeOf({ row, limits }: LongestWait): string {
  const limit = limits.find(({ bound_by }) => bound_by);
  const causes = [...pressureOn(row), ...(limit ? paragraph(...atLimitSentences(limit)) : [])];
  if (causes.length > 0) return causes.join(' ');
  return row.observed_seconds
    ? 'No poll saw the queue short of capacity or at a limit that day.'
    : 'The polls did not watch the scheduler that day, so the cause is not known.';
}

export function waitsSection(figures: PageFigures): Content {
  const waits = (figures.ofClusters?.queues ?? [])
    .flatMap(({ longestWait }) => longestWait ?? [])
    .sort((a, b) => b.seconds - a.seconds);
  const [longest] = waits;
  if (!longest) return false;
  const list = table<LongestWait>(
    waits.slice(0, MOST_WAITS),
    [
      {
        heading: 'Queue',
        isText: true,
        cell: (wait) => twoLines(wait.row.queue, figures.clusters.length > 1 && wait.cluster),
      },
      { heading: 'Longest wait', value: (wait) => wait.seconds, cell: (wait) => timeOf(wait.seconds) },
      { heading: 'Day', value: (wait) => Date.parse(wait.date), cell: (wait) => longDate(wait.date) },
      { heading: 'What held the queue back that day', isText: true, cell: causeOf },
    ],
    { noun: 'wait', shown: 5 },
  );
  const more = command('explain', { queue: longest.row.queue, day: longest.date, cluster: longest.cluster });
  const about = html`From an app's submission to its launch, for each queue.${leftOut(figures, waits.length - MOST_WAITS, 'quicker queue', 'queues')}`;
  return section('waits', 'Longest waits', about, html`${list}<p class="foot">${more} says more.</p>`);
}

export function limitsSection(figures: PageFigures): Content {
  const limits = figures.ofClusters?.limits ?? [];
  const list = table<LimitFigures>(
    limits.slice(0, MOST_LIMITS),
    [
      { heading: 'User', isText: true, cell: (row) => row.user },
      { heading: 'Queue', isText: true, cell: (row) => twoLines(row.queue, figures.groups.length > 1 && row.group) },
      { heading: 'Held back by', isText: true, cell: (row) => html`<code>${row.setting}</code>` },
      { heading: 'Time held back', value: (row) => row.seconds, cell: (row) => duration(row.seconds) },
      { heading: 'Worst day', value: (row) => Date.parse(row.worstDate), cell: (row) => longDate(row.worstDate) },
    ],
    { noun: 'limit', shown: 8 },
  );
  const about = html`Time with work pending at the queue's user limit. ${command('explain', { user: 'NAME', day: 'DAY' })} says what to change.${leftOut(figures, limits.length - MOST_LIMITS, 'shorter case', 'user_limits')}`;
  return limits.length > 0 && section('limits', 'Users at a limit', about, list);
}
