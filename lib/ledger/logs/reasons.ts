import type { Calendar } from '../../base/calendar.js';
import { total } from '../../base/collections.js';
import { counted } from '../../base/words.js';
import type { Doubt, Flaw } from './history.js';
import type { Span } from './spans.js';

/** `unlogged`: before, between or after the logs. */
export type DayDoubt = Omit<Doubt, 'kind'> & { kind: Doubt['kind'] | 'unlogged' };

/** `unlisted`: the polls should have shown it, and did not. */
export type AppFlaw = Flaw['kind'] | 'guessed-queue' | 'unlisted';

/** With these, apps or their usage may be missing. The others make a day estimated. */
export const MISSING: ReadonlySet<DayDoubt['kind'] | AppFlaw> = new Set([
  'unlogged',
  'hole',
  'silence',
  'older-apps',
  'silent-ids',
  'unmeasured',
]);

const MOST_NAMED = 3;

export function describeSpans(calendar: Calendar, spans: readonly Span[]): string {
  const named = spans
    .slice(0, MOST_NAMED)
    .map(({ from, to }) => `from ${calendar.minute(from)} to ${calendar.minute(to)}`);
  return (
    named.join(', ') + (spans.length > MOST_NAMED ? ` and in ${counted(spans.length - MOST_NAMED, 'more gap')}` : '')
  );
}

/** Describes doubts of one kind, which must be in order of time. */
export function describeDoubts(calendar: Calendar, kind: DayDoubt['kind'], gaps: readonly DayDoubt[]): string {
  const spans = describeSpans(calendar, gaps);
  const first = calendar.minute((gaps[0] as DayDoubt).from);
  const count = total(gaps.map((gap) => gap.count ?? 0));
  switch (kind) {
    case 'unlogged':
      return `there is no log ${spans}`;
    case 'hole':
      return `the log is missing ${spans}${count > 0 ? `, with the ids of ${counted(count, 'app')}` : ''}: import the rest, from both ResourceManagers of a pair`;
    case 'silence':
      return `the log is silent ${spans}, and no later id shows that no app came then: import later files, or any that were left out`;
    case 'quiet':
      return `no app is taken to have started ${spans}, as EMR was copying the log and it has no line then`;
    case 'older-apps':
      return `${count > 0 ? counted(count, 'app') : 'apps'} that began before ${first} may hold containers that the log does not show: import earlier or later files`;
    case 'silent-ids':
      return `ids from ${first} on have no summary line, so they went unused or their apps are missing: import the main log`;
    case 'unproven':
      return `without the main log ${spans}, an older app that outlived the log would not show`;
    case 'refused':
      return `the import left out ${counted(count, 'line')} that the rest of the log contradicts`;
    case 'clocks':
      return `the clocks went back, and lines ${spans} may be an hour out`;
    case 'capacity':
      return `the capacity ${spans} is taken from a later line`;
  }
}

export function describeFlaw(kind: AppFlaw, count: number): string {
  const apps = counted(count, 'app');
  switch (kind) {
    case 'counters':
      return `for lack of container lines, the usage of ${apps} is prorated from the summary's counters, which can be far too low`;
    case 'cut':
      return `the log does not show when containers of ${apps} ended, as it broke off or the ResourceManager was down`;
    case 'unwatched':
      return `nothing shows that ${apps} stayed the same through a silence in the log`;
    case 'unmeasured':
      return `the log has neither container lines nor sound counters for ${apps}: import the audit log too`;
    case 'nameless':
      return `the log has no summary line, and so no name or tags, for ${apps}`;
    case 'guessed-queue':
      return `the queue of ${apps} is a guess, as the log gives only the name of its leaf`;
    case 'unlisted':
      return `${apps} of the log left out, as the polls show that they were not there`;
  }
}
