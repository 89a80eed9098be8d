import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { reportDays, writeClosedDays } from '../../lib/actions/days.js';
import { rebuildCluster } from '../../lib/actions/rebuild.js';
import { repairClock } from '../../lib/actions/repair.js';
import { draftStatement } from '../../lib/actions/statement.js';
import { sweepStore } from '../../lib/actions/sweep.js';
import { UserError } from '../../lib/base/errors.js';
import { generateScenario } from '../../lib/demo/workload.js';
import { FolderStore } from '../../lib/store/folder.js';
import { useCommand } from '../support/command.js';
import { playedOnce } from '../support/played-once.js';
import { allFiles, at, copyOf, DAY, HOUR, MINUTE, simulate, tableFiles } from '../support/simulation.js';

const START = at('2026-03-09 00:00');
const END = START + 3 * DAY + HOUR;
const chargeback = { prices: [{ from: '2026-01-01', perDay: 1000 }] };
const yarnUsage = useCommand();

const start = () => simulate(generateScenario({ seed: 11, from: START, days: 3, appsPerDay: 40 }), { chargeback });

async function pollOn(run, from, to) {
  for (let time = from; time <= to; time += HOUR) await run.pollAndWriteAt(time);
  return run;
}
const threeDays = playedOnce(start, (run) => pollOn(run, START, END));

function pollKey({ folder }, date, index) {
  return `polls/default/${date}/${readdirSync(join(folder, 'polls/default', date))
    .sort()
    .at(index)}`;
}

const charges = async (store, now = END) => (await draftStatement(store, { month: '2026-03' }, now)).charges;
const inZone = ({ task }, timeZone, rest) => ({ ...task, cluster: { ...task.cluster, timeZone }, ...rest });

/** As S3 answers for an object that was archived. */
function archive(run, key) {
  const get = run.store.get.bind(run.store);
  run.store.get = (wanted) => (wanted === key ? Promise.reject(new UserError(`Cannot read ${key}.`)) : get(wanted));
  return () => delete run.store.get;
}

describe('rebuild', () => {
  test.for([
    ['a poll missing from the middle', (run) => run.store.delete(pollKey(run, '2026-03-10', 12)), 'damaged or gone'],
    [
      'a day of polls missing',
      (run) => rmSync(join(run.folder, 'polls/default/2026-03-10'), { recursive: true }),
      'damaged or gone',
    ],
    [
      'the newest polls missing',
      (run) => rmSync(join(run.folder, 'polls/default/2026-03-12'), { recursive: true }),
      'polls are gone',
    ],
    ['an empty poll', (run) => run.store.put(pollKey(run, '2026-03-10', 12), ''), 'damaged or gone'],
    ['an archived poll', (run) => archive(run, pollKey(run, '2026-03-10', 12)), 'Cannot read polls/'],
    [
      'a bad price',
      (run) => Object.assign(run.task, { chargeback: { prices: [{ from: '2026-01-01', perHour: { 'x.y/z': 1 } }] } }),
      'a rate for',
    ],
  ])('with %s changes nothing', async ([, spoil, cause]) => {
    const run = await threeDays();
    await spoil(run);
    const before = allFiles(run.folder);
    await expect(rebuildCluster(inZone(run, 'Asia/Tokyo'))).rejects.toThrow(
      new RegExp(`${cause}.*Nothing was changed`),
    );
    expect(allFiles(run.folder)).toEqual(before);
  });

  test('killed at any write shows all of the old days or all of the new, and the next run completes it', async () => {
    const run = await threeDays();
    const old = { charges: await charges(run.store), files: tableFiles(run.folder) };
    const whole = new FolderStore(copyOf(run.folder));
    await rebuildCluster(inZone(run, 'Asia/Tokyo', { store: whole }));
    const rebuilt = { charges: await charges(whole), files: tableFiles(whole.locate('')) };
    expect(rebuilt.charges).not.toEqual(old.charges);

    const seen = new Set();
    for (let writes = 0, isKilled = true; isKilled; writes += 7) {
      const folder = copyOf(run.folder);
      const [dying, store] = [new FolderStore(folder), new FolderStore(folder)];
      let left = writes;
      for (const method of ['draft', 'delete']) {
        dying[method] = (key) => {
          if (left-- <= 0) throw new Error('killed');
          return store[method](key);
        };
      }
      isKilled = await rebuildCluster(inZone(run, 'Asia/Tokyo', { store: dying })).then(
        () => false,
        () => true,
      );
      const shown = await charges(store);
      const expected =
        shown[0].cost === old.charges[0].cost && shown.at(-1).cost === old.charges.at(-1).cost ? old : rebuilt;
      seen.add(expected);
      expect(shown).toEqual(expected.charges);
      await sweepStore({ store, now: () => END });
      expect(Object.entries(tableFiles(folder)).filter(([key]) => !key.startsWith('rebuilds/'))).toEqual(
        Object.entries(expected.files),
      );
    }
    expect(seen.size).toBe(2);
  });

  test('is not undone by deleting a damaged record, as its error advises', async () => {
    const run = await threeDays();
    await rebuildCluster(inZone(run, 'Asia/Tokyo'));
    const rebuilt = tableFiles(run.folder);
    await run.store.put('clusters/default.json', '{');
    await expect(charges(run.store)).rejects.toThrow(/delete it and run "yarn-usage sweep"/);
    await run.store.delete('clusters/default.json');
    await sweepStore({ store: run.store, now: () => END });
    run.task.cluster.timeZone = undefined;
    await run.pollAndWriteAt(END + DAY);
    expect(tableFiles(run.folder)).toMatchObject(rebuilt);
    expect(await run.summary('2026-03-12')).toMatchObject({ time_zone: 'Asia/Tokyo' });
  });
});

describe('report', () => {
  const report = (run, rest) => reportDays(run.task, { from: '2026-03-09', to: '2026-03-11', ...rest }, END);

  test('is not misled by one bad read', async () => {
    const run = await threeDays();
    const before = tableFiles(run.folder);
    const [key, get] = [pollKey(run, '2026-03-10', 12), run.store.get.bind(run.store)];
    let reads = 0;
    run.store.get = async (wanted) =>
      wanted === key && reads++ === 0 ? (await get(wanted)).subarray(0, 99) : get(wanted);
    expect((await report(run)).days.map(({ keys }) => keys.length > 0)).toEqual([true, true, true]);
    expect(tableFiles(run.folder)).toEqual(before);
  });

  test('keeps an intact cost when the summary and the polls are damaged, until it is forced', async () => {
    const run = await threeDays();
    await run.store.put('summary/day=2026-03-10/default.csv', 'x');
    for (const date of ['2026-03-09', '2026-03-10', '2026-03-11', '2026-03-12'])
      rmSync(join(run.folder, 'polls/default', date), { recursive: true });
    const before = tableFiles(run.folder);
    await expect(report(run)).rejects.toThrow(/2026-03-10: Its summary is damaged.*--force/);
    expect(tableFiles(run.folder)).toEqual(before);
    await report(run, { from: '2026-03-10', to: '2026-03-10', force: true });
    expect(await run.summary('2026-03-10')).toMatchObject({ status: 'partial' });
  });

  test.for(['summary', 'leader_board', 'apps', 'capacity', 'queues', 'cost', 'app_cost'])(
    'or price, as advised, restores a damaged %s',
    async (table) => {
      const run = await threeDays();
      const before = tableFiles(run.folder);
      writeFileSync(join(run.folder, table, 'day=2026-03-10/default.csv'), 'x\n');
      const question = { leader_board: ['combine'], apps: ['top', '--by', 'app'] }[table] ?? ['page', '--out', '-'];
      const { code, stderr } = await yarnUsage([...question, '--store', run.folder]);
      expect([code, stderr]).toEqual([
        1,
        expect.stringContaining(`${table}/day=2026-03-10/default.csv is damaged (line 1`),
      ]);
      expect((await yarnUsage([...stderr.match(/"yarn-usage (.*)"/)[1].split(' '), '--store', run.folder])).code).toBe(
        0,
      );
      expect(tableFiles(run.folder)).toEqual(before);
    },
  );
});

test('a day that cannot be written holds up no later day, and is written once it can be', async () => {
  const run = await start();
  await run.pollEvery(HOUR, START, END);
  const restore = archive(run, pollKey(run, '2026-03-09', 5));
  await expect(writeClosedDays(run.task)).rejects.toThrow(/^default 2026-03-09: Cannot read polls/);
  expect([await run.summary('2026-03-09'), (await run.summary('2026-03-11')).closed]).toEqual([undefined, true]);
  restore();
  await writeClosedDays(run.task);
  expect(tableFiles(run.folder)).toEqual(tableFiles((await threeDays()).folder));
});

describe("a ResourceManager's clock that is ahead", () => {
  const FAULT = START + DAY + 7 * HOUR + 10 * MINUTE;
  const untilTheFault = playedOnce(start, (run) => pollOn(run, START, FAULT));
  const usageOf = ({ folder }) =>
    Object.entries(tableFiles(folder)).filter(([key]) => /^(cost|usage|leader_board)/.test(key));

  /** `ours` is our clock meanwhile. */
  async function pollAhead(run, time, by, ours = time) {
    run.task.now = () => ours;
    return run.pollAndWriteAt(time + by).finally(() => {
      run.task.now = () => run.cluster.now;
    });
  }

  test.for([17 * HOUR, 400 * DAY])('by %i ms for one poll has no lasting effect', async (by) => {
    const run = await untilTheFault();
    await expect(pollAhead(run, FAULT, by)).rejects.toThrow(/ahead of this machine's, so the poll is set aside/);
    await pollOn(run, FAULT + 50 * MINUTE, END);
    expect(usageOf(run)).toEqual(usageOf(await threeDays()));
    expect(await run.summary('2026-03-10')).toMatchObject({ status: 'complete' });
  });

  test('for several polls closes no day, and is undone once it is right again', async () => {
    const run = await untilTheFault();
    await pollAhead(run, FAULT, 17 * HOUR).catch(() => {});
    for (const minutes of [5, 10]) expect((await pollAhead(run, FAULT + minutes * MINUTE, 17 * HOUR)).days).toEqual([]);
    await pollOn(run, FAULT + 50 * MINUTE, END);
    expect(usageOf(run)).toEqual(usageOf(await threeDays()));
  });

  test('steadily gives each day once our own clock has reached its end', async () => {
    const run = await start();
    await pollAhead(run, START - 4 * HOUR, 3 * HOUR).catch(() => {});
    for (let time = START - 3 * HOUR; time < START + DAY; time += HOUR) await pollAhead(run, time, 3 * HOUR);
    expect(await run.summary('2026-03-09')).toBeUndefined();
    await pollAhead(run, START + DAY, 3 * HOUR);
    expect(await run.summary('2026-03-09')).toMatchObject({ closed: true, status: 'complete' });
  });

  test.for([
    [400 * DAY, 3],
    [17 * HOUR, 30],
  ])(
    'by %i ms, with ours as wrong, is mended by the command that the error names, %i polls later',
    async ([by, polls]) => {
      const run = await untilTheFault();
      await pollAhead(run, FAULT, by, FAULT + by);
      const next = FAULT + 50 * MINUTE;
      await expect(run.pollAndWriteAt(next)).rejects.toThrow('clusters repair default');
      for (let count = 1; count < polls; count++) await run.pollAndWriteAt(next + count * HOUR).catch(() => {});
      await repairClock(run.task);
      await pollOn(run, next + polls * HOUR, END);
      const mended = allFiles(run.folder);
      expect(usageOf(run)).toEqual(usageOf(await threeDays()));
      await repairClock(run.task);
      // The record is stored as a repair begins and ends, and so takes in the newest poll.
      expect(allFiles(run.folder)).toEqual({ ...mended, 'clusters/default.json': expect.any(String) });
    },
  );
});
