import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { FolderStore } from '../../lib/store/folder.js';
import { recordsOf, storeBilledDays } from '../support/billed-days.js';
import { useCommand } from '../support/command.js';
import { folderOf, textOf } from '../support/logs.js';
import { OLD_HEADER, oldRows } from '../support/old-tool.js';
import { logOf } from '../support/simulated-log.js';
import { scenarioOf, steadyApp, temporaryFolder } from '../support/simulation.js';

const command = useCommand();

describe('statement', () => {
  async function billedStore() {
    const folder = temporaryFolder();
    const store = new FolderStore(folder);
    await storeBilledDays(store, '2026-10-01', '2026-11-30');
    await store.delete('summary/day=2026-11-30/prod.csv');
    return {
      folder,
      store,
      statement: (...args) => command(['statement', '--store', folder, '--month', '2026-11', ...args]),
    };
  }

  it('prints teams with their users, and what has moved since it was issued', async () => {
    const { store, statement } = await billedStore();
    const issued = await statement('--issue');
    expect(issued.stderr).toContain('Issued revision 1');
    expect(issued.stdout).toMatch(/NOT EVERY DAY IS COMPLETE:\n {2}- prod 2026-11-30 missing/);
    await storeBilledDays(store, '2026-11-30', '2026-11-30');
    expect((await statement()).stdout.replace(/issued \S+Z/, 'issued then')).toMatchInlineSnapshot(`
      "Statement for 2026-11 (draft)
      Cluster: prod
      Every day is complete.

      The figures have changed since revision 1, issued then.
      Team      Revision 1       Now  Difference
      finance       870.00    900.00      +30.00  USD
      risk          870.00    900.00      +30.00  USD
      (idle)      1,160.00  1,200.00      +40.00  USD
      Together    2,900.00  3,000.00     +100.00  USD

      Team and user  2026-11 USD   2026-10   Change  Failed/killed  Vcore-h   GB-h
      ----------------------------------------------------------------------------
      finance             900.00    930.00   -30.00         300.00      900    900
        ann               600.00    620.00   -20.00                     600    600
        bo                300.00    310.00   -10.00         300.00      300    300
      risk                900.00    930.00   -30.00                     900    900
        cy                900.00    930.00   -30.00                     900    900
      (idle)            1,200.00  1,240.00   -40.00
      ----------------------------------------------------------------------------
      Total             3,000.00  3,100.00  -100.00         300.00    1,800  1,800

      Prices:
        - 100 USD a day for each cluster: prod 2026-11-01 to 2026-11-30
      "
    `);
    expect((await statement('--revision', '1')).stdout).toBe(issued.stdout);
  });

  it("takes the format from the file's name, and repeats the notes on the terminal", async () => {
    const { folder, statement } = await billedStore();
    const out = join(folder, 'november.focus.csv');
    expect(await statement('--out', out)).toMatchObject({
      code: 0,
      stdout: '',
      stderr: expect.stringContaining('2026-11-30 missing'),
    });
    expect(recordsOf(readFileSync(out))[0].BilledCost).toBe('580.00');
  });

  it('refuses what it cannot do, in one line', async () => {
    const { store, statement } = await billedStore();
    await storeBilledDays(store, '2026-08-01', '2026-08-09', { chargeback: { prices: [] } });
    for (const [args, message] of [
      [['--month', '11/2026'], 'Write it as YYYY-MM'],
      [['--month', '2025-11'], 'has no day of 2025-11'],
      [['--month', '2026-08', '--issue'], 'price --config FILE --month 2026-08'],
      [['--cluster', 'prd'], 'has no day of 2026-11 for prd'],
      [['--revision', '1'], 'None was issued'],
      [['--out', 's.pdf'], 'ends in .pdf, but this writes plain text'],
      [['--out', 's.xlsx', '--format', 'csv'], 'ends in .xlsx, but this writes CSV'],
      [['--format', 'pdf'], 'not table, csv, focus or html'],
    ]) {
      const { code, stdout, stderr } = await statement(...args);
      expect([code, stdout, stderr.trimEnd().split('\n')]).toEqual([1, '', [expect.stringContaining(message)]]);
    }
  });
});

describe('import', () => {
  it("takes logs and the old tool's files from one folder, and ends with a table", async () => {
    const start = Date.parse('2019-04-05T12:00Z');
    const log = textOf(logOf(scenarioOf(start, [steadyApp(start + 1000, start + 9e6)]), start + 2e8));
    const folder = folderOf({
      'rm.log': log,
      'gc.log': 'x',
      'leader_board_2019-04-03.csv': OLD_HEADER + oldRows('2019-04-03'),
    });
    const { code, stdout } = await command(['import', folder, '--store', temporaryFolder(), '--time-zone', 'UTC']);
    expect(code).toBe(0);
    expect(stdout).toMatch(/^Read 1 log file of cluster default, and passed over 1 other file/);
    expect(stdout).toMatch(/Added +3 +2019-04-05 to 2019-04-07\nHealed +0\nKept +0\nStill partial +1 +2019-04-07/);
    expect(stdout).toContain('Imported 1 day: default 2019-04-03');
  });

  it('makes the history part of what combine gives, but only once every file is sound', async () => {
    const [old, store] = [temporaryFolder(), join(temporaryFolder(), 'store')];
    writeFileSync(join(old, 'leader_board_2019-04-03.csv'), OLD_HEADER + oldRows('2019-04-03'));
    writeFileSync(
      join(old, 'leader_board_2019-04-04.csv'),
      OLD_HEADER + oldRows('2019-04-04').replace('108000', 'n/a'),
    );
    expect(await command(['import', old, '--store', store])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('04-04.csv, line 3'),
    });
    expect(existsSync(store)).toBe(false);

    writeFileSync(join(old, 'leader_board_2019-04-04.csv'), OLD_HEADER + oldRows('2019-04-04'));
    expect((await command(['import', old, '--store', store])).stdout).toContain(
      'Imported 2 days: default 2019-04-03, 2019-04-04',
    );
    expect((await command(['combine', '--store', store])).stdout).toBe(
      OLD_HEADER + oldRows('2019-04-03') + oldRows('2019-04-04'),
    );
  });
});
