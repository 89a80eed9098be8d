import { counted, duration } from '../../base/words.js';
import { FACTOR, MINIMUM_PERCENT } from '../../ledger/scheduler-snapshot.js';
import type { PollLog } from '../../store/poll-log.js';
import { type Changes, whatIf } from './what-if.js';
import { figure, number, paragraph, type StoredLimit, size } from './words.js';

const MOST_TOLD = 3;
/** With less of the cluster idle than this, a higher limit gives a user little more. */
const NEARLY_FULL_PERCENT = 5;

/** Explains the rows of `user_limits` with the longest time at a limit. */
export async function explainLimits(log: PollLog, rows: readonly StoredLimit[], changes: Changes): Promise<string[]> {
  const held = rows.filter((row) => row.bound_by);
  const hasChanges = Object.keys(changes).length > 0;
  const paragraphs: string[] = [];
  for (const row of held.slice(0, MOST_TOLD)) {
    paragraphs.push(...paragraph(...atLimitSentences(row), !hasChanges && advice(row)));
    if (hasChanges) paragraphs.push(...(await whatIf(log, row, changes)));
  }
  const untold = held.length - MOST_TOLD;
  return paragraphs.concat(
    paragraph(
      untold > 0 && `The user_limits table has ${counted(untold, 'shorter case')} of a user at a limit.`,
      hasChanges && held.length === 0 && 'No poll saw a user limit bind here, so there is none for --set to change.',
    ),
  );
}

export function atLimitSentences(row: StoredLimit): (string | false)[] {
  const [byFactor, byPercent] = [figure(row, 'at_factor_seconds'), figure(row, 'at_minimum_percent_seconds')];
  const isFactor = row.bound_by === FACTOR;
  const [seconds, otherSeconds] = isFactor ? [byFactor, byPercent] : [byPercent, byFactor];
  const limit = size(figure(row, 'limit_MB'), figure(row, 'limit_vcores'));
  const varied = figure(row, 'limit_seconds') < seconds - 1;
  const setting = `${row.bound_by} = ${isFactor ? row.user_limit_factor : row.minimum_user_limit_percent}`;
  const sharing = isFactor ? '' : ` with ${counted(figure(row, 'active_users'), 'user')} asking`;
  const weight = figure(row, 'user_weight') === 1 ? '' : ` and a user weight of ${row.user_weight}`;
  const idle = `${number(figure(row, 'cluster_idle_percent'))}% of ${row.node_label ? `partition ${row.node_label}` : 'the cluster'}`;
  return [
    `${row.user} spent ${duration(seconds)} in ${row.queue} with work pending at a limit ${varied ? 'that was most often' : 'of'} ${limit}, ` +
      `set by ${setting}${weight}${sharing}, while ${idle} was idle.`,
    otherSeconds > 0 &&
      `For another ${duration(otherSeconds)} the limit was set by ${isFactor ? MINIMUM_PERCENT : FACTOR}.`,
  ];
}

function advice(row: StoredLimit): string {
  const setting = `yarn.scheduler.capacity.${row.queue}.${row.bound_by}`;
  if (row.bound_by === MINIMUM_PERCENT) {
    const trial = `--set ${MINIMUM_PERCENT}=100`;
    return `A higher ${setting} lets early users keep more, and later ones wait longer: see ${trial}.`;
  }
  if (figure(row, 'cluster_idle_percent') < NEARLY_FULL_PERCENT)
    return `With so little idle, a higher ${setting} would hardly help.`;
  return `To allow more, raise ${setting}: see --set ${FACTOR}=${2 * figure(row, 'user_limit_factor') || 1}.`;
}
