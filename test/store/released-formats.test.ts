import { cpSync, existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { describe, expect, test } from 'vitest';
import { combine } from '../../lib/actions/combine.js';
import { reportDays } from '../../lib/actions/days.js';
import { listClusters } from '../../lib/actions/list-clusters.js';
import { writePage } from '../../lib/actions/page.js';
import { draftStatement, outlineOf } from '../../lib/actions/statement.js';
import { sweepStore } from '../../lib/actions/sweep.js';
import { clustersOf } from '../../lib/settings/settings.js';
import { FolderStore } from '../../lib/store/folder.js';
import { TABLES } from '../../lib/tables/index.js';
import { tableFiles, temporaryFolder } from '../support/simulation.js';

const DATE = '2026-03-09';

function copyOf(fixture) {
  const folder = temporaryFolder();
  cpSync(fixture, folder, { recursive: true });
  return { folder, store: new FolderStore(folder), now: Date.now };
}

const rowsOf = (text) => parse(text, { columns: true }).map(({ version: _, settings_hash: __, ...row }) => row);

// Simulated days as each format stored them. They are never made again: a new format gets a folder of its own.
describe.for([
  ['test/fixtures/store-format-1', DATE],
  ['test/fixtures/store-format-2', '2026-03-08'],
])('%s', ([fixture, from]) => {
  test('gives the same figures from its evidence, cluster record and settings', async () => {
    const copy = copyOf(fixture);
    const task = { ...copy, cluster: clustersOf({ cluster: 'prod' })[0] };
    const { days } = await reportDays(task, { from, to: DATE }, Date.now());
    const [stored, rebuilt] = [tableFiles(fixture), tableFiles(copy.folder)];
    for (const { keys } of days) expect(keys).toHaveLength(TABLES.length);
    for (const key in stored) expect(rowsOf(rebuilt[key]), key).toMatchObject(rowsOf(stored[key]));
  });

  test.for(TABLES.filter(({ name }) => existsSync(join(fixture, name))))('can combine $name', async ({ name }) => {
    const chunks = [];
    const write = async (chunk) => void chunks.push(Buffer.from(chunk));
    await combine(copyOf(fixture).store, { table: name, from: DATE }, write, Date.now());
    expect(rowsOf(Buffer.concat(chunks))).toMatchObject(rowsOf(tableFiles(fixture)[`${name}/day=${DATE}/prod.csv`]));
  });

  test('has an issued statement that still stands, and makes a page', async () => {
    const { store } = copyOf(fixture);
    expect((await draftStatement(store, { month: '2026-03' }, Date.now())).revision).toMatchObject({ number: 1 });
    expect(await writePage(store, {}, Date.now())).toContain('Cost by team');
  });
});

test('format 2 keeps its group, life and retirement, in the record and in the evidence', async () => {
  const copy = copyOf('test/fixtures/store-format-2');
  const expected = [{ group: 'batch', state: 'ended', lives: [{ from: '2026-03-08 21:00', to: '2026-03-09 05:00' }] }];
  expect(await listClusters(copy)).toMatchObject(expected);
  await copy.store.delete('clusters/prod.json');
  await sweepStore(copy);
  expect(await listClusters(copy)).toMatchObject(expected);
});

test("format 2 gives an EMR cluster's day again from EMR's facts, its polls and log, and the bill's extract", async () => {
  const fixture = 'test/fixtures/store-format-2-emr';
  const copy = { ...copyOf(fixture), now: () => Date.parse('2026-04-05T09:00Z') };
  const statement = () => draftStatement(copy.store, { month: '2026-03' }, copy.now());
  const expected = { bills: [{ parts: { teams: '1.00', unmatched: '2.00' } }] };
  expect(outlineOf(await statement())).toMatchObject(expected);
  for (const folder of ['clusters', 'index', ...TABLES.map(({ name }) => name)])
    rmSync(join(copy.folder, folder), { recursive: true });
  await sweepStore(copy);
  const cost = `cost/day=${DATE}/j-TESTCLUSTER0001.csv`;
  expect(rowsOf(tableFiles(copy.folder)[cost])).toMatchObject(rowsOf(tableFiles(fixture)[cost]));
  expect(outlineOf(await statement())).toMatchObject(expected);
  expect(await statement()).toMatchObject({
    revision: { number: 1, reason: 'First issue' },
    budgets: [{ team: 'risk' }],
  });
});
