// What test/simulation has found, each in its shortest form.
import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { reportDays } from '../../lib/actions/days.js';
import { setExcluded } from '../../lib/actions/exclude.js';
import { priceDays } from '../../lib/actions/price.js';
import { rebuildCluster } from '../../lib/actions/rebuild.js';
import { repairClock } from '../../lib/actions/repair.js';
import { retireClusters } from '../../lib/actions/retire.js';
import { checkHasCost, draftStatement } from '../../lib/actions/statement.js';
import { sweepStore } from '../../lib/actions/sweep.js';
import { at, DAY, HOUR, MINUTE, scenarioOf, simulate, steadyApp, tableFiles } from '../support/simulation.js';

const BORN = at('2026-03-09 22:00');
const MIDNIGHT = BORN + 2 * HOUR;
const chargeback = { prices: [{ from: '2026-01-01', perDay: 2400 }] };

/** A new cluster, polled once, whose one app holds a vcore from its birth on. */
async function started(scenario = {}, settings = {}) {
  const apps = [steadyApp(BORN, Infinity)];
  const run = await simulate(scenarioOf(BORN, apps, scenario), { chargeback, newCluster: true, ...settings });
  await run.pollAndWriteAt(BORN + MINUTE);
  return run;
}

const gapsOf = async ({ store, cluster }) => (await draftStatement(store, { month: '2026-03' }, cluster.now)).gaps;
const usedOn = async (run, date) => (await run.summary(date))?.used_vcore_seconds;

test('a cluster whose record is deleted is not called whole until a sweep has made it again', async () => {
  const run = await started();
  await run.pollAndWriteAt(BORN + HOUR, { final: true });
  await run.store.delete('clusters/default.json');
  expect(await gapsOf(run)).toMatchObject([{ detail: expect.stringContaining('its record is gone') }]);
  await sweepStore(run.task);
  expect(await gapsOf(run)).toEqual([]);
});

test('a cluster stays out of the figures when its record is made again', async () => {
  const run = await started();
  await setExcluded(run.task, true);
  await run.store.delete('clusters/default.json');
  await sweepStore(run.task);
  expect(await draftStatement(run.store, { month: '2026-03' }, BORN + DAY)).toMatchObject({
    excluded: ['default'],
    charges: [],
  });
});

test('a second name is refused for that reason when the record of the first is damaged', async () => {
  const run = await started();
  await run.store.put('clusters/default.json', '{');
  run.task.cluster.name = 'twin';
  await expect(run.pollAt(BORN + HOUR)).rejects.toThrow('This ResourceManager is cluster default');
});

test('the time before midnight is billed once when the poll that closed the day is damaged afterwards', async () => {
  const run = await started();
  const { poll } = await run.pollAndWriteAt(MIDNIGHT + HOUR);
  await run.store.put(poll.key, '');
  await run.pollAndWriteAt(MIDNIGHT + 2 * HOUR, { final: true });
  expect([await usedOn(run, '2026-03-09'), await usedOn(run, '2026-03-10')]).toEqual([7200, 7200]);
});

test('a restart is not taken for a stranger because the poll before it is dated in the future', async () => {
  const scenario = { restarts: [] };
  const run = await started(scenario);
  await run.pollAndWriteAt(BORN + 9 * DAY);
  scenario.restarts.push({ time: BORN + 10 * MINUTE, recovers: false });
  await expect(run.pollAndWriteAt(BORN + 20 * MINUTE)).rejects.toThrow(/^The poll is stored.*clusters repair default/);
});

test('days that rest on a poll from the future are named until they are repaired', async () => {
  const run = await started();
  await run.pollAndWriteAt(BORN + 2 * DAY);
  await run.pollAndWriteAt(BORN + 20 * MINUTE).catch(() => {});
  const advice = { detail: expect.stringContaining('clusters repair default') };
  expect(await gapsOf(run)).toContainEqual(expect.objectContaining(advice));
  await repairClock(run.task);
  expect(await gapsOf(run)).toMatchObject([{ from: '2026-03-09', kind: 'open' }]);
});

test('a day in the old zone that another run wrote beside a rebuild is removed as advised', async () => {
  const run = await started({}, { timeZone: 'Asia/Tokyo' });
  await run.pollAndWriteAt(BORN + HOUR, { final: true });
  const oldFiles = tableFiles(run.folder);
  run.task.cluster.timeZone = 'UTC';
  await rebuildCluster(run.task);
  for (const [key, text] of Object.entries(oldFiles)) await run.store.put(key, text);
  run.cluster.now += DAY;
  expect(await gapsOf(run)).toMatchObject([{ from: '2026-03-10', kind: 'outdated' }]);
  await run.report('2026-03-10');
  expect([await gapsOf(run), await usedOn(run, '2026-03-09')]).toEqual([[], 3600]);
});

test('apps that only a poll from the future had listed are still billed once it is set aside', async () => {
  const apps = [steadyApp(BORN + 5 * MINUTE, BORN + 15 * MINUTE), steadyApp(BORN + HOUR, BORN + 2 * HOUR)];
  const run = await started({ apps });
  await run.pollAndWriteAt(BORN + 2 * DAY);
  await run.pollAndWriteAt(MIDNIGHT + HOUR).catch(() => {});
  await repairClock(run.task);
  await sweepStore(run.task);
  expect(await usedOn(run, '2026-03-09')).toBe(600 + 3600);
});

test('a cluster that goes on after a final poll by mistake is not ended again because that poll is deleted', async () => {
  const run = await started();
  const { poll } = await run.pollAndWriteAt(BORN + 10 * MINUTE, { final: true });
  await run.store.delete(poll.key);
  await run.pollAndWriteAt(BORN + HOUR);
  expect(await run.summary('2026-03-09')).toMatchObject({ closed: false });
});

test('a repair takes the last poll back even within its day', async () => {
  const run = await started();
  await run.pollAndWriteAt(MIDNIGHT + HOUR);
  await run.pollAndWriteAt(MIDNIGHT + 9 * HOUR);
  run.cluster.now = MIDNIGHT + 2 * HOUR;
  await repairClock(run.task);
  await run.pollAndWriteAt(MIDNIGHT + 2 * HOUR, { final: true });
  expect(await run.summary('2026-03-10')).toMatchObject({ closed: true, lived_seconds: 7200 });
});

test('a rebuild on a machine whose clock is behind changes nothing', async () => {
  const run = await started();
  await run.pollAndWriteAt(MIDNIGHT + HOUR);
  const before = tableFiles(run.folder);
  await expect(rebuildCluster({ ...run.task, now: () => BORN - 2 * DAY })).rejects.toThrow('Check the clock');
  expect(tableFiles(run.folder)).toEqual(before);
});

test('a damaged summary outside every life is removed by the report that its error advises', async () => {
  const run = await started();
  await run.store.put('summary/day=2026-03-05/default.csv', 'x');
  await expect(gapsOf(run)).rejects.toThrow('report --cluster default --from 2026-03-05');
  await run.report('2026-03-05');
  expect(await gapsOf(run)).toMatchObject([{ from: '2026-03-09', kind: 'open' }]);
});

test('a month with no day is not said to be from the old tool because a record is gone', async () => {
  const run = await started();
  await run.store.delete('clusters/default.json');
  const statement = await draftStatement(run.store, { month: '2026-03' }, run.cluster.now);
  expect(() => checkHasCost(run.store, statement)).toThrow(/has no day of 2026-03.*its record is gone/);
});

test.for(['damaged', 'deleted'])('a repair removes the days that came of a future poll which is %s', async (fate) => {
  const run = await started();
  const { poll } = await run.pollAndWriteAt(BORN + 4 * DAY);
  await (fate === 'deleted' ? run.store.delete(poll.key) : run.store.put(poll.key, ''));
  await expect(run.pollAndWriteAt(BORN + 20 * MINUTE)).rejects.toThrow('clusters repair default');
  expect(await gapsOf(run)).toContainEqual(expect.objectContaining({ kind: 'outdated', to: '2026-03-09' }));
  await repairClock(run.task);
  expect(await gapsOf(run)).toMatchObject([{ from: '2026-03-09', to: '2026-03-09', kind: 'open' }]);
});

test('a cluster that is out of the figures is not repaired, as its days would come back unmended', async () => {
  const run = await started();
  await setExcluded(run.task, true);
  await expect(repairClock(run.task)).rejects.toThrow('clusters include default');
});

test('a repair finds the days that a damaged future poll closed, though polling has gone on since', async () => {
  const run = await started();
  await run.pollAndWriteAt(MIDNIGHT + HOUR);
  const { poll } = await run.pollAndWriteAt(BORN + 9 * DAY);
  await run.store.put(poll.key, '');
  await run.store.put(`${poll.key}.set-aside`, '');
  await expect(run.pollAt(MIDNIGHT + 2 * DAY + HOUR)).rejects.toThrow('clusters repair default');
  await repairClock(run.task);
  expect((await run.summary('2026-03-10')).last_poll).toBe('2026-03-12T01:00:00+00:00');
});

test('a repair that cannot replace a swollen day says so, and so does the statement', async () => {
  const run = await started();
  const { poll } = await run.pollAndWriteAt(MIDNIGHT + HOUR);
  await run.pollAndWriteAt(MIDNIGHT + 2 * HOUR);
  await run.pollAndWriteAt(BORN + 2 * DAY);
  await run.store.put(poll.key, '');
  run.cluster.now = MIDNIGHT + 3 * HOUR;
  await expect(repairClock(run.task)).rejects.toThrow(/2026-03-10 rests on a wrong clock.*--force/);
  expect(await gapsOf(run)).toContainEqual(expect.objectContaining({ detail: expect.stringContaining('repair') }));
  await reportDays(run.task, { from: '2026-03-10', force: true }, run.cluster.now);
  await repairClock(run.task);
  expect(await usedOn(run, '2026-03-10')).toBe(7200);
});

test('a record that is made again keeps a life whole though the poll after a mistaken final one is damaged', async () => {
  const run = await started();
  await run.pollAndWriteAt(MIDNIGHT + HOUR, { final: true });
  const { poll } = await run.pollAndWriteAt(MIDNIGHT + 20 * HOUR);
  await run.pollAndWriteAt(MIDNIGHT + 25 * HOUR);
  await run.store.put(poll.key, '');
  await run.store.delete('clusters/default.json');
  await sweepStore(run.task);
  expect(await run.summary('2026-03-10')).toMatchObject({ lived_seconds: 86_400, used_vcore_seconds: 86_400 });
});

test('a cost is worked out again if its summary is damaged and the cluster turns out to have lived on', async () => {
  const run = await started({ apps: [] });
  await run.pollAndWriteAt(BORN + HOUR, { final: true });
  await run.store.put('summary/day=2026-03-09/default.csv', '');
  await run.pollAndWriteAt(MIDNIGHT + 20 * MINUTE);
  expect(await run.rows('cost', '2026-03-09')).toMatchObject([{ cost: '200.00' }]);
});

test('price restores a damaged app_cost of a day that the current prices do not cover', async () => {
  const run = await started();
  await run.pollAndWriteAt(MIDNIGHT + HOUR);
  const before = tableFiles(run.folder);
  await run.store.put('app_cost/day=2026-03-09/default.csv', '');
  const later = { prices: [{ from: '2026-03-10', perDay: 1 }] };
  const { notes } = await priceDays({ ...run.task, chargeback: later }, { from: '2026-03-09' });
  expect(notes.join()).toContain('its cost is kept');
  expect(tableFiles(run.folder)).toEqual(before);
});

test('price replaces a damaged list, as advised, of a cluster that has no day yet', async () => {
  const run = await started();
  await run.store.put('settings/chargeback/default.json', '{');
  await expect(retireClusters(run.task, 'default')).rejects.toThrow('price --config FILE');
  await priceDays(run.task, { from: '2026-03-01' });
  await sweepStore(run.task);
  expect(await run.rows('cost', '2026-03-09')).toHaveLength(2);
});

test('a day is partial if an app was seen only before its nodes had registered with a restarted ResourceManager', async () => {
  const apps = [steadyApp(BORN, BORN + 1000), steadyApp(BORN + HOUR, Infinity)];
  const run = await started({ apps, restarts: [{ time: MIDNIGHT + HOUR, recovers: true }] });
  await run.pollAndWriteAt(MIDNIGHT + HOUR + 1000);
  expect(await run.summary('2026-03-09')).toMatchObject({ status: 'partial' });
});

test('a day whose summary and cost are both damaged is mended as advised', async () => {
  const run = await started();
  await run.pollAndWriteAt(MIDNIGHT + HOUR);
  const before = tableFiles(run.folder);
  for (const table of ['summary', 'cost']) await run.store.put(`${table}/day=2026-03-09/default.csv`, '');
  const later = { prices: [{ from: '2026-03-10', perDay: 1 }] };
  await expect(reportDays({ ...run.task, chargeback: later }, { from: '2026-03-09' }, run.cluster.now)).rejects.toThrow(
    'report --cluster default --from 2026-03-09 --to 2026-03-09" with settings that do',
  );
  await run.report('2026-03-09');
  expect(tableFiles(run.folder)).toEqual(before);
});

test('a day is kept when the poll that closed it was deleted before the next was taken', async () => {
  const apps = [steadyApp(BORN, MIDNIGHT + 2 * HOUR)];
  const run = await started({ apps, restarts: [{ time: MIDNIGHT + 2 * HOUR, recovers: false }] });
  const { poll } = await run.pollAndWriteAt(MIDNIGHT + HOUR);
  await run.store.delete(poll.key);
  await run.pollAndWriteAt(MIDNIGHT + 2 * HOUR + MINUTE);
  await run.report('2026-03-09');
  expect(await usedOn(run, '2026-03-09')).toBe(7200);
});

test('an app that only the lost closing poll saw end is not billed again on the next day', async () => {
  const run = await started({ apps: [steadyApp(BORN, MIDNIGHT - MINUTE)] });
  const { poll } = await run.pollAndWriteAt(MIDNIGHT + 8 * HOUR);
  await run.pollAndWriteAt(MIDNIGHT + 9 * HOUR);
  await run.store.delete(poll.key);
  // As after a clock has been wrong, a later poll lists all that the ResourceManager remembers.
  run.intercept = (request, _, answerNormally) => {
    request.url = request.url.replace(/finishedTimeBegin=\d+/, 'finishedTimeBegin=1');
    answerNormally();
  };
  await run.pollAndWriteAt(MIDNIGHT + DAY + HOUR);
  expect([await usedOn(run, '2026-03-09'), (await usedOn(run, '2026-03-10')) || 0]).toEqual([7140, 0]);
});

test('a closed day is kept when its closing poll and the record are both gone', async () => {
  const run = await started();
  const { poll } = await run.pollAndWriteAt(MIDNIGHT + 20 * MINUTE);
  for (const key of [poll.key, 'clusters/default.json']) await run.store.delete(key);
  await sweepStore({ ...run.task, now: () => MIDNIGHT + 3 * HOUR });
  expect(await usedOn(run, '2026-03-09')).toBe(7200);
});

test('a cluster whose apps outlived a day cannot be retired on it', async () => {
  const run = await started({ restarts: [{ time: BORN + 3 * DAY, recovers: true }] });
  await run.pollAndWriteAt(BORN + 3 * DAY + HOUR);
  await expect(retireClusters(run.task, 'default', '2026-03-10')).rejects.toThrow('or its apps');
});

test('a restart is no stranger where the only poll is dated in the future', async () => {
  const run = await simulate(scenarioOf(BORN, [], { restarts: [] }));
  await run.pollAt(BORN + 3 * HOUR);
  run.cluster.scenario.restarts.push({ time: BORN + 5 * MINUTE, recovers: false });
  await expect(run.pollAt(BORN + 10 * MINUTE)).rejects.toThrow('The poll is stored');
});

test('a damaged claim lets in no second name', async () => {
  const run = await started();
  await run.store.put(`index/epochs/${BORN}`, '{"clu');
  run.task.cluster.name = 'twin';
  await expect(run.pollAt(BORN + HOUR)).rejects.toThrow('This ResourceManager is cluster default');
});

test('another ResourceManager is refused under a live name whose polls are all gone', async () => {
  const run = await started();
  const other = await simulate(scenarioOf(BORN - DAY, []), { store: run.store });
  for await (const key of run.store.list('polls/')) await run.store.delete(key);
  await expect(other.pollAt(BORN + HOUR)).rejects.toThrow('This is not the ResourceManager of cluster default');
  await expect(run.pollAt(BORN + HOUR)).resolves.toBeDefined();
});

test('a cost that has lost its last row, of idle capacity, is in doubt', async () => {
  const run = await started();
  await run.pollAndWriteAt(MIDNIGHT + 20 * MINUTE);
  const key = 'cost/day=2026-03-09/default.csv';
  await run.store.put(key, String(await run.store.get(key)).replace(/.*\(idle\).*\n/, ''));
  const { priceDoubts } = await draftStatement(run.store, { month: '2026-03' }, run.cluster.now);
  expect(priceDoubts).toMatchObject([{ detail: expect.stringContaining('lacks the row') }]);
});

test('a damaged price list can be replaced though a summary is damaged too', async () => {
  const run = await started();
  await run.pollAndWriteAt(BORN + HOUR, { final: true });
  for (const key of ['settings/chargeback/default.json', 'summary/day=2026-03-09/default.csv'])
    await run.store.put(key, 'x');
  await expect(priceDays(run.task, { from: '2026-03-01' })).rejects.toThrow('now the price list');
  run.task.chargeback = undefined;
  await run.report('2026-03-09');
  expect(await gapsOf(run)).toEqual([]);
});

test('a poll after the end is named, though its run died before the record took it in', async () => {
  const run = await started();
  await retireClusters(run.task, 'default');
  const record = await run.store.get('clusters/default.json');
  await run.pollAt(BORN + 3 * DAY);
  await run.store.put('clusters/default.json', record);
  expect(await gapsOf(run)).toContainEqual(expect.objectContaining({ kind: 'outdated', to: '2026-03-12' }));
});

test('apps forgotten before a restart are missed, though none had ended by the poll before', async () => {
  const apps = [1, 2, 3, 4].map((hour) => steadyApp(MIDNIGHT + hour * HOUR, MIDNIGHT + hour * HOUR + MINUTE));
  const run = await started({ apps, remembers: 2, restarts: [{ time: MIDNIGHT + DAY, recovers: true }] });
  await run.pollAndWriteAt(MIDNIGHT + DAY + HOUR);
  expect(await run.summary('2026-03-10')).toMatchObject({ status: 'partial', apps: 2 });
});

test('a stranger is refused though the only poll cannot be read', async () => {
  const run = await started();
  for await (const key of run.store.list('polls/')) await run.store.put(key, '');
  const stranger = await simulate(scenarioOf(BORN - DAY, []), { store: run.store });
  await expect(stranger.pollAt(BORN + HOUR)).rejects.toThrow('not the ResourceManager');
});

test('a name can be moved though its last poll is gone', async () => {
  const run = await started();
  const { poll } = await run.pollAndWriteAt(MIDNIGHT + HOUR);
  await run.store.delete(poll.key);
  await retireClusters(run.task, 'default');
  const successor = await simulate(scenarioOf(BORN - DAY, []), { store: run.store });
  expect(await successor.pollAt(MIDNIGHT + 2 * HOUR)).toHaveProperty('key');
});

test('a sweep finds a cluster by its polls when its record and the index are both gone', async () => {
  const run = await started();
  for (const folder of ['clusters/', 'index/open/'])
    for await (const key of run.store.list(folder)) await run.store.delete(key);
  run.cluster.now = BORN + DAY;
  await sweepStore(run.task);
  expect(await usedOn(run, '2026-03-09')).toBe(60);
  expect(await gapsOf(run)).toContainEqual(expect.objectContaining({ cluster: 'default', kind: 'silent' }));
});

test('two names for one cluster are noticed though their days have different dates', async () => {
  const run = await started();
  await run.pollAndWriteAt(BORN + HOUR, { final: true });
  await setExcluded(run.task, true);
  const twin = await started({}, { store: run.store, cluster: 'twin', timeZone: 'Asia/Tokyo' });
  await twin.pollAndWriteAt(BORN + HOUR, { final: true });
  await setExcluded(run.task, false);
  run.cluster.now = BORN + DAY;
  expect(await gapsOf(run)).toMatchObject([{ cluster: 'twin', kind: 'doubled', from: '2026-03-10' }]);
});

test('an open day does not close under the cost of its first hour', async () => {
  const run = await started({ apps: [] });
  await run.pollAndWriteAt(BORN + HOUR);
  await run.report('2026-03-09');
  run.task.chargeback = { prices: [{ from: '2026-03-10', perDay: 1 }] };
  await run.pollAndWriteAt(BORN + HOUR + MINUTE);
  for await (const key of run.store.list('settings/price-lists/')) await run.store.delete(key);
  await run.pollAndWriteAt(MIDNIGHT + HOUR);
  expect(await gapsOf(run)).toContainEqual(expect.objectContaining({ kind: 'open', from: '2026-03-09' }));
});

test('a cluster that was retired by mistake lives on, though it has restarted since', async () => {
  const apps = [steadyApp(BORN + DAY, BORN + DAY + HOUR)];
  const run = await started({ apps, restarts: [{ time: BORN + 3 * DAY, recovers: true }] });
  await retireClusters(run.task, 'default');
  await run.pollAndWriteAt(BORN + 3 * DAY + HOUR);
  expect(await usedOn(run, '2026-03-10')).toBe(3600);
});

test('a repair mends two times at which the clocks were ahead', async () => {
  const run = await started();
  const pollAhead = async (time, by) => {
    await run.pollAndWriteAt(time + by);
    await expect(run.pollAt(time + MINUTE)).rejects.toThrow('clusters repair');
  };
  await pollAhead(BORN + HOUR, 3 * HOUR);
  await pollAhead(BORN + DAY, 17 * HOUR);
  await repairClock(run.task);
  await run.pollAndWriteAt(MIDNIGHT + DAY + HOUR);
  expect(await usedOn(run, '2026-03-10')).toBe(86_400);
});

test('a sweep finds a second life whose entry in the index is gone', async () => {
  const run = await started();
  await run.pollAndWriteAt(BORN + HOUR, { final: true });
  const second = await simulate(scenarioOf(at('2026-04-02 10:00'), []), { store: run.store });
  await second.pollAndWriteAt(at('2026-04-02 11:00'));
  await run.store.delete('index/open/default');
  await sweepStore(second.task);
  expect((await draftStatement(run.store, { month: '2026-04' }, second.cluster.now)).gaps).toMatchObject([
    { kind: 'open' },
  ]);
});

test('apps forgotten in an outage are missed, though the poll before it is damaged', async () => {
  const apps = [1, 2, 3, 4].map((hour) => steadyApp(MIDNIGHT + hour * HOUR, MIDNIGHT + hour * HOUR + MINUTE));
  const run = await started({ apps, remembers: 2 });
  const [first] = await Readable.from(run.store.list('polls/')).toArray();
  await run.pollAt(MIDNIGHT + DAY + HOUR);
  await run.store.put(first, '');
  await run.report('2026-03-10');
  expect(await run.summary('2026-03-10')).toMatchObject({ status: 'partial', apps: 2 });
});
