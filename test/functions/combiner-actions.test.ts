import { expect, it } from 'vitest';
import { answerCombinerRequest } from '../../functions/combiner-actions.js';
import { monthsToRefresh, refreshMonth } from '../../lib/actions/refresh-month.js';
import { FolderStore } from '../../lib/store/folder.js';
import { storeBilledDays } from '../support/billed-days.js';
import { at, DAY, tableFiles } from '../support/simulation.js';
import { CHARGEBACK, invocationOf, polledCluster } from './support.js';

async function setUp() {
  const simulation = await polledCluster('2026-03-04 00:20', { chargeback: CHARGEBACK, every: DAY });
  await simulation.report('2026-02-28', '2026-03-02');
  const read = async (key) => (await simulation.store.get(key))?.toString();
  return { ...simulation, read, combiner: (event) => answerCombinerRequest(event, invocationOf(simulation)) };
}

it('combines into a key that names the request, and says which days are missing', async () => {
  const { combiner, read } = await setUp();
  expect(await combiner({})).toMatchObject({
    keys: ['combined/leader_board.csv'],
    files: 3,
    missing: ['default 2026-03-03'],
  });
  expect((await read('combined/leader_board.csv')).match(/,etl,86400,/g)).toHaveLength(3);
  expect(await combiner({ table: 'apps', cluster: 'default', from: '2026-03-02', to: '2026-03-03' })).toMatchObject({
    keys: ['combined/cluster=default/apps_from_2026-03-02_to_2026-03-03.csv'],
    files: 1,
    missing: ['default 2026-03-03'],
  });
});

it('leaves the combined file as it was when a day is damaged', async () => {
  const { combiner, read, store } = await setUp();
  const before = await read((await combiner({})).keys[0]);
  await store.put('leader_board/day=2026-03-02/default.csv', 'other,columns\n');
  await expect(combiner({})).rejects.toThrow('is damaged');
  expect(await read('combined/leader_board.csv')).toBe(before);
});

it("drafts last month's statement, and issues it once", async () => {
  const { combiner, read } = await setUp();
  const draft = await combiner({ action: 'statement' });
  expect(draft.statement.month).toBe('2026-02');
  expect(await read(draft.keys.find((key) => key.endsWith('draft.csv')))).toContain(',data,etl,USD,1.00,');

  const issue = { action: 'statement', month: '2026-03', issue: true };
  const first = await combiner(issue);
  expect(first).toMatchObject({ isNew: true, statement: { revision: 1 } });
  expect(await read(first.keys.find((key) => key.endsWith('1.csv')))).toContain(',data,etl,USD,2.00,');
  expect(await combiner(issue)).toMatchObject({ isNew: false, statement: { revision: 1 } });
});

it('writes a page on demand', async () => {
  const { combiner, read } = await setUp();
  const { keys } = await combiner({ action: 'page', from: '2026-03-01' });
  expect(keys).toEqual(['combined/page_from_2026-03-01.html']);
  expect(await read(keys[0])).toMatch(/^<!doctype html>.*\betl\b/is);
});

it.each([
  [{ action: 'refresh', month: '2026-03' }, 'has no such days'],
  [{ table: '../polls' }, 'There is no table'],
  [{ action: 'statement', month: '2026-13' }, 'YYYY-MM'],
  [{ action: 'refresh', month: 'March' }, 'YYYY-MM'],
  [{ month: '2026-03' }, 'takes no "month"'],
])('refuses %j', async (event, message) => {
  await expect(
    answerCombinerRequest(event, invocationOf({ store: new FolderStore('absent'), cluster: { now: 0 } })),
  ).rejects.toThrow(message);
});

it('refreshes the next month too once it has begun, as its statement looks back', async () => {
  const { store } = await setUp();
  expect(await monthsToRefresh(store, [{ date: '2026-02-28' }])).toEqual(['2026-02', '2026-03']);
  expect(await monthsToRefresh(store, [{ date: '2026-03-01' }, { date: '2026-03-02' }])).toEqual(['2026-03']);
});

it.each([
  ['prepares', 'stream'],
  ['publishes', 'put'],
])('leaves the newest files when a later refresh overtakes one while it %s', async (_, method) => {
  const { store, folder, report, read } = await setUp();
  let clock = at('2026-03-04 00:30');
  const now = () => clock++;
  const slowStore = new FolderStore(folder);
  let newest: Promise<object> | undefined;
  slowStore[method] = async (...args) => {
    newest ??= report('2026-03-03')
      .then(() => refreshMonth(store, '2026-03', now))
      .then(() => tableFiles(folder));
    await newest;
    return store[method](...args);
  };
  await refreshMonth(slowStore, '2026-03', now);

  expect(tableFiles(folder)).toEqual(await newest);
  expect(await read('combined/month=2026-03/leader_board.csv')).toContain('\n2026,3,3,');
  expect(await read('statements/2026-03/draft.csv')).toContain(',data,etl,USD,3.00,');
});

it('finishes a refresh while days keep being written', async () => {
  const { store, folder, cluster, read } = await setUp();
  const busyStore = new FolderStore(folder);
  let ended = 0;
  busyStore.get = async (key) => {
    if (key.startsWith('cost/'))
      await storeBilledDays(store, '2026-03-01', '2026-03-01', { cluster: `etl-${ended++}` });
    return store.get(key);
  };
  expect(await refreshMonth(busyStore, '2026-03', () => cluster.now)).toContain('statements/2026-03/draft.csv');
  expect(await read('statements/2026-03/draft.csv')).toContain(',finance,');
});
