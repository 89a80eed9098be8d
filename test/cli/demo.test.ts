import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { useCommand } from '../support/command.js';
import { temporaryFolder } from '../support/simulation.js';

const yarnUsage = useCommand();

test('the demo says that it is simulated, completes two weeks, shows the planted causes, and ends with the path of its page', async () => {
  const store = temporaryFolder();
  const { code, stdout } = await yarnUsage(['demo', '--store', store]);
  expect(code).toBe(0);
  expect(stdout).toMatch(/^Simulated/);
  expect(stdout.match(/: (complete|estimated), \d+ apps/g)).toHaveLength(14);
  for (const cause of [
    /Rates +\+[\d,.]+ +10\.0% more for the same usage/,
    /like days:\n +fx-revaluation-\* .* dearer runs/,
    /analyst_3 .* came from analytics/,
    /a month: dearer job, fx-revaluation/,
    /a month: failing job, export-partners/,
    /a month: idle session \(a hint\), Spark shell \(analyst_4\)/,
  ]) {
    expect(stdout).toMatch(cause);
  }
  expect(readFileSync(stdout.trimEnd().split('\n').at(-1), 'utf8')).toContain('Cost by team');
  expect((await yarnUsage(['demo', '--store', store])).stderr).toContain('is not empty');
});
