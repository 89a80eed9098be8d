import type { PeriodRequest } from '../actions/answers/period.js';
import { explainDay } from '../actions/explain.js';
import { explainBill } from '../actions/explain-bill.js';
import { UserError } from '../base/errors.js';
import { parseChanges } from '../queues/explain/what-if.js';
import { formatOf, limitOf, type OutputOptions, writeAnswer } from './answer-output.js';
import { type CommonOptions, openContext } from './common.js';
import { billView } from './explain-bill-view.js';
import { describeFilters, filtersOf } from './filters.js';
import { paragraphLines, printLines, warn } from './terminal.js';

export interface ExplainOptions extends CommonOptions, OutputOptions, PeriodRequest {
  team?: string;
  user?: string;
  queue?: string;
  set?: string[];
}

/** A team or a period asks why a bill moved. A user or a queue alone asks why its jobs were slow on a day. */
export function runExplain(options: ExplainOptions): Promise<void> {
  const { team, month, from, to } = options;
  return (team ?? month ?? from ?? to) === undefined ? runExplainDay(options) : runExplainBill(options);
}

async function runExplainBill(options: ExplainOptions): Promise<void> {
  if (options.set)
    throw new UserError('--set tries a user limit on one day. Give it with --user or --queue, and --day.');
  const { from, to, month, day, out } = options;
  const format = formatOf(options);
  const [limit, filters] = [limitOf(options, format), filtersOf(options)];
  const { task, cluster } = await openContext(options);
  const explanation = await explainBill(task, { from, to, month, day, cluster, filters });
  await writeAnswer(billView(explanation, describeFilters(filters, cluster), limit), format, out);
}

async function runExplainDay(options: ExplainOptions): Promise<void> {
  if ((options.format ?? options.out ?? options.limit) !== undefined) {
    throw new UserError('--format, --out and --limit are for a bill. Give --team, --month or --from with them.');
  }
  const [user, queue, day] = [options.user, options.queue, options.day].map((text) => text?.trim());
  if (user === '' || queue === '' || (user ?? queue) === undefined)
    throw new UserError(
      'Say what to explain: why jobs were slow on a day, with --user NAME or --queue NAME, ' +
        'or why a bill changed, with --team NAME, --month or --from.',
    );
  const changes = parseChanges(options.set ?? []);
  const context = await openContext(options);

  const { dates, explanations, warnings } = await explainDay(
    context.task,
    { cluster: context.cluster, day },
    { user, queue, changes },
  );
  for (const warning of warnings) warn(warning);
  for (const [index, paragraphs] of explanations.entries())
    printLines([...(index > 0 ? [''] : []), ...explanationLines(paragraphs)]);
  if (explanations.length > 0) return;
  if (dates.length === 0) {
    const whose = context.cluster ? ` of cluster ${context.cluster}` : '';
    throw new UserError(
      `${context.store.locate('')} has no polls${whose}. Check --store, or start "yarn-usage watch".`,
    );
  }
  const subject = [user && `user ${JSON.stringify(user)}`, queue && `queue ${JSON.stringify(queue)}`].filter(Boolean);
  const names = `"yarn-usage combine --table ${user ? 'leader_board' : 'queues'}" lists the names`;
  throw new UserError(
    `Nothing is known of ${subject.join(' in ')} on ${dates.toSorted().join(' or ')}. Try another --day; ${names}.`,
  );
}

export function explanationLines([heading = '', ...paragraphs]: readonly string[]): string[] {
  return [heading, ...paragraphs.flatMap((text) => ['', ...paragraphLines(text, '  ')])];
}
