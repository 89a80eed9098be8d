import { parseHTML } from 'linkedom';
import { expect, test } from 'vitest';
import { statementLines } from '../../lib/cli/statement-view.js';
import { dayGap } from '../../lib/clusters/gaps.js';
import { statementHtml } from '../../lib/page/statement.js';

const statement = {
  month: '2026-03',
  clusters: ['prod'],
  timeZones: {},
  gaps: [dayGap('prod', '2026-03-17', 'missing', 'there is no report')],
  charges: [],
  previous: { month: '2026-02', hasGaps: false, costs: [] },
  revision: { number: 2, issuedAt: 'later', reason: 'ann works for <finance>' },
  since: { revision: { number: 1, issuedAt: 'earlier' }, changes: [] },
};
const REASON = 'The reason for revision 2: ann works for <finance>';
const CHANGE = "No team's total has moved, but the details have changed since revision 1, issued earlier.";

test("a revision's reason and its changes are not listed among the days that are not complete", () => {
  expect(statementLines(statement).slice(1)).toEqual([
    REASON,
    'Cluster: prod',
    'NOT EVERY DAY IS COMPLETE:',
    '  - prod 2026-03-17 missing: there is no report',
    '',
    CHANGE,
  ]);
  const { document } = parseHTML(statementHtml(statement));
  const textsOf = (selector) => [...document.querySelectorAll(selector)].map(({ textContent }) => textContent);
  expect(textsOf('li')).toEqual(['prod 2026-03-17 missing: there is no report']);
  expect(textsOf('p')).toEqual([REASON, 'Cluster: prod', 'NOT EVERY DAY IS COMPLETE:', CHANGE]);
});
