import { expect, test } from 'vitest';
import { dayGap, describeGaps } from '../../lib/clusters/gaps.js';

const silent = dayGap('prod', '2026-03-04', 'silent', 'it has not been polled since 12:00');

test.each(['missing', 'open'] as const)("a silent cluster's last day is named once, though it is %s too", (kind) => {
  expect(describeGaps([dayGap('prod', '2026-03-04', kind, 'there is no report'), silent])).toEqual([
    'prod 2026-03-04 silent: there is no report; it has not been polled since 12:00',
  ]);
});

test.each([
  ['an earlier day', dayGap('prod', '2026-03-03', 'missing', '')],
  ['a run of days', { ...dayGap('prod', '2026-03-04', 'missing', ''), from: '2026-03-01' }],
  ["another cluster's day", dayGap('lab', '2026-03-04', 'missing', '')],
])('%s that is missing keeps its own line', (_, missing) => {
  expect(describeGaps([missing, silent])).toEqual([
    expect.stringContaining(' missing: '),
    'prod 2026-03-04 silent: it has not been polled since 12:00',
  ]);
});
