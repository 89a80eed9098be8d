import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { steadyApp } from '../../lib/demo/causes.js';
import { DEMO_CHARGEBACK } from '../../lib/demo/prices.js';
import { centsIn, recordsOf } from '../support/billed-days.js';
import { useCommand } from '../support/command.js';
import { at, DAY, HOUR, scenarioOf, temporaryFolder } from '../support/simulation.js';
import { storeOf } from '../support/steady-cluster.js';

const yarnUsage = useCommand();
const START = at('2026-03-02 00:00');
const NAMES = ['=cmd|x', '每日报表 👩‍👩‍👧', 'red\x1b[31m\u202e, "quoted"'];

test('the answers print as tables, CSV and JSON, and names stay text in each', async () => {
  const person = { user: 'hive', tags: 'userid=fin_a', queue: 'root.default' };
  const apps = [0, 7].flatMap((day) =>
    NAMES.map((name, index) =>
      steadyApp({ ...person, name }, START + day * DAY + HOUR, START + day * DAY + 2 * HOUR, (3 - index) * (1 + day)),
    ),
  );
  const { folder } = await storeOf(scenarioOf(START - HOUR, apps), '2026-03-02', '2026-03-09', {
    chargeback: DEMO_CHARGEBACK,
  });
  const ask = (...args) => yarnUsage([...args, '--store', folder]);
  const day = ['--day', '2026-03-09'];
  const out = join(temporaryFolder(), 'jobs.csv');
  const [table, , json, change, slow, savings, misspelt] = await Promise.all([
    ask('top', '--by', 'job, type', '--team', 'finance', ...day),
    ask('top', '--by', 'job', '--limit', '2', '--out', out, ...day),
    ask('top', '--by', 'job', '--user', 'fin_*', '--compare', '--format', 'json', ...day),
    ask('explain', '--team', 'finance', '--format', 'csv', ...day),
    ask('explain', '--user', 'fin_a', ...day),
    ask('savings'),
    ask('top', '--team', 'finanse'),
  ]);

  const lines = table.stdout.split('\n').slice(2, 7);
  expect(lines.at(-1)).toMatch(/^Total +5\.76 +384\.0 +96\.0 +3 +100\.0%$/);
  expect(new Set(lines.map((line) => stringWidth(line))).size).toBe(1);
  expect(['\x1b', '\u202e'].filter((control) => table.stdout.includes(control))).toEqual([]);
  expect(recordsOf(readFileSync(out))).toMatchObject([
    { job: '(idle)' },
    { job: "'=cmd|x", cost: '2.88', runs: '1' },
    { job: '(2 more)' },
  ]);
  expect(JSON.parse(json.stdout).rows[0]).toMatchObject({
    job: '=cmd|x',
    cost: '2.88',
    previous_cost: '0.36',
    cost_change: '2.52',
  });
  expect(centsIn(recordsOf(change.stdout), 'change')).toBe(576 - 72);
  expect(slow.stdout).toMatch(/fin_a had 3 apps .* what hive ran for fin_a/);
  expect(savings.stdout).toMatch(/1\. [\d,.]+ USD a month: cluster size \(a hint\), default/);
  expect([misspelt.code, misspelt.stderr]).toEqual([1, expect.stringContaining('matches --team "finanse"')]);
});

test.for([
  [['top', '--by', 'colour'], 'is not one of team, user'],
  [['top', '--by', 'day', '--compare'], '--compare cannot go with --by day'],
  [['top', '--now', '--month', '2026-03'], 'takes no dates'],
  [['top', '--month', '2026-03', '--from', 'today'], 'Give only one of'],
  [['savings', '--out', 'cuts.xlsx'], 'ends in .xlsx'],
])('%j is refused in one line', async ([args, message]) => {
  const { code, stdout, stderr } = await yarnUsage(args, { cwd: temporaryFolder() });
  expect([code, stdout, stderr.split('\n')]).toEqual([1, '', [expect.stringContaining(message), '']]);
});
