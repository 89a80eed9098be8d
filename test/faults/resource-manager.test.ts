import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { reportDays, sweepDays } from '../../lib/actions/days.js';
import { takePoll } from '../../lib/actions/poll.js';
import { Random } from '../../lib/demo/random.js';
import { generateScenario } from '../../lib/demo/workload.js';
import { playedOnce } from '../support/played-once.js';
import { at, DAY, HOUR, MINUTE, simulate, sumOf, tableFiles } from '../support/simulation.js';

const START = at('2026-03-09 00:00');
const [FIRST, LAST] = ['2026-03-09', '2026-03-11'];
const END = START + 3 * DAY;

const start = (rest = {}) =>
  simulate({ ...generateScenario({ seed: 14, from: START, days: 3, appsPerDay: 150 }), ...rest });
const statuses = (days) => days.map(({ status }) => status);

/** Each app's days, less their adjustments, against the RM's own figure. */
async function expectEveryEndedAppInFull(simulation, dates = [FIRST, '2026-03-10', LAST]) {
  const rows = (await Promise.all(dates.map((date) => simulation.rows('apps', date)))).flat();
  const { cluster } = simulation;
  const ended = cluster.scenario.apps.filter(({ finished }) => finished <= END);
  const billed = (app) => {
    const own = rows.filter((row) => row.application_id === cluster.idOf(app));
    return sumOf(own, 'used_MB_seconds') - sumOf(own, 'adjustment_MB_seconds');
  };
  expect(ended.map(billed)).toEqual(ended.map((app) => cluster.countersOf(app)['memory-mb']));
}

/** Leaves out the summary's AM delays: each reading of /jmx uses up the sample behind them. */
const reportsOf = ({ folder }) =>
  Object.entries(tableFiles(folder)).map(([key, text]) => [
    key,
    key.startsWith('summary') ? text.replace(/(,[\d.]*){6}(?=,86400,)/, '') : text,
  ]);

const undisturbed = playedOnce(start, async (simulation) => {
  await simulation.pollEvery(HOUR, START, END + HOUR);
  await simulation.report(FIRST, LAST);
});

describe('the ResourceManager', () => {
  test('cuts bodies and answers 500 at random: the same reports', async () => {
    const simulation = await start();
    const random = new Random(5);
    let faults = 0;
    simulation.intercept = (request, response, answer) => {
      if (!request.url.includes('/apps') || random.next() > 0.06) return answer();
      if (faults++ % 2) response.writeHead(500).end();
      else response.write('{"apps":{"app":[{"id":"applic', () => response.destroy());
    };
    await simulation.pollEvery(HOUR, START, END + HOUR);
    await simulation.report(FIRST, LAST);
    expect(faults).toBeGreaterThan(4);
    expect(reportsOf(simulation)).toEqual(reportsOf(await undisturbed()));
  });

  test('fails over in mid-poll: that day is estimated, and nothing is lost', async () => {
    const time = START + 36 * HOUR + 2000;
    const simulation = await start({ restarts: [{ time, recovers: true }] });
    simulation.intercept = (request, _, answer) => {
      if (simulation.cluster.now === time - 2000 && request.url.includes('finishedTimeBegin'))
        simulation.cluster.now = time;
      answer();
    };
    await simulation.pollEvery(HOUR, START, END + HOUR);
    expect(statuses(await simulation.report(FIRST, LAST))).toEqual(['complete', 'estimated', 'complete']);
    await expectEveryEndedAppInFull(simulation);
  });

  test('restarts without recovery: that day is partial, and the one before is untouched', async () => {
    const simulation = await start({ restarts: [{ time: START + 36.5 * HOUR, recovers: false }] });
    await simulation.pollEvery(HOUR, START, END + HOUR);
    expect(statuses(await simulation.report(FIRST, LAST))).toEqual(['complete', 'partial', 'complete']);
    expect(await simulation.rows('leader_board', FIRST)).toEqual(
      await (await undisturbed()).rows('leader_board', FIRST),
    );
  });

  test('has a clock that steps back over a closed midnight: no day changes, and nothing is billed twice', async () => {
    const simulation = await start();
    await simulation.pollEvery(HOUR, START, START + DAY);
    await simulation.pollAndWriteAt(START + DAY + 20 * MINUTE);
    const closed = tableFiles(simulation.folder);
    await simulation.pollEvery(5 * MINUTE, START + DAY - 5 * MINUTE, START + DAY + HOUR);
    await simulation.pollEvery(HOUR, START + DAY + 2 * HOUR, END + HOUR);
    expect(statuses(await simulation.report(FIRST, LAST))).toEqual(['complete', 'complete', 'complete']);
    expect(tableFiles(simulation.folder)).toMatchObject(closed);
    await expectEveryEndedAppInFull(simulation);
  });

  test('is away for three days: they are estimated if it remembers all, and else partial as far as it forgot', async () => {
    const outage = async (remembers) => {
      const simulation = await start({ remembers });
      await simulation.pollAndWriteAt(START);
      simulation.cluster.now = END - 12 * HOUR;
      expect((await sweepDays(simulation.task)).days.at(-1)).toMatchObject({ date: FIRST, status: 'partial' });
      return [simulation, statuses((await simulation.pollAndWriteAt(END + HOUR)).days).slice(-3)];
    };
    const [simulation, whole] = await outage(1000);
    expect(whole).toEqual(['estimated', 'estimated', 'estimated']);
    await expectEveryEndedAppInFull(simulation);
    expect((await outage(220))[1]).toEqual(['partial', 'partial', 'estimated']);
  });
});

describe('runs at once', () => {
  test('two polls each time, and two reports, give the same usage as one', async () => {
    const simulation = await start();
    for (let time = START; time <= END + HOUR; time += HOUR)
      await Promise.all([simulation.pollAt(time), simulation.pollAt(time)]);
    const [days] = await Promise.all([simulation.report(FIRST, LAST), simulation.report(FIRST, LAST)]);
    expect(statuses(days)).toEqual(['complete', 'complete', 'complete']);
    const usageOf = ({ folder }) =>
      Object.entries(tableFiles(folder)).filter(([key]) => /^(leader_board|apps|usage)/.test(key));
    expect(usageOf(simulation)).toEqual(usageOf(await undisturbed()));
  });

  test('a slow poll that lands after a later one is not taken for a loss', async () => {
    const simulation = await start();
    await simulation.pollEvery(HOUR, START, START + 11 * HOUR);
    let infos = 0;
    simulation.intercept = async (request, _, answer) => {
      if (request.url.includes('/info') && ++infos === 2) {
        await simulation.pollAt(START + 12 * HOUR);
        simulation.cluster.now += 1000;
      }
      answer();
    };
    await simulation.pollAt(START + 11.5 * HOUR);
    await simulation.pollEvery(HOUR, START + 13 * HOUR, START + 25 * HOUR);
    expect(await simulation.report(FIRST)).toMatchObject([{ status: 'complete' }]);
  });

  test('an open day that lands on top of the closed one is replaced by it again', async () => {
    const simulation = await start();
    await simulation.pollEvery(HOUR, START, START + DAY);
    let closed;
    const slowStore = Object.create(simulation.store);
    slowStore.put = async (key, body) => {
      if (key.startsWith('summary') && !closed) {
        await simulation.pollAndWriteAt(START + DAY + HOUR);
        closed = tableFiles(simulation.folder);
      }
      await simulation.store.put(key, body);
    };
    const { days } = await reportDays(
      { ...simulation.task, store: slowStore },
      { from: FIRST, to: FIRST },
      START + DAY,
    );
    expect(days).toMatchObject([{ closed: true }]);
    expect(tableFiles(simulation.folder)).toEqual(closed);
  });
});

describe('the poll log', () => {
  const pollPath = ({ folder }, date, index) => {
    const day = join(folder, 'polls/default', date);
    return join(day, readdirSync(day).at(index));
  };
  const headerOnly = (bytes) => gzipSync(`${gunzipSync(bytes).toString().split('\n')[0]}\n`);

  test.for([
    ['cut off', (bytes) => bytes.subarray(0, -20)],
    ['cut between its two parts', headerOnly],
    ['with a flipped bit', (bytes) => bytes.map((byte, index) => (index === bytes.length - 60 ? byte ^ 1 : byte))],
    ['empty', () => ''],
    ['not gzip', () => 'hello, world'],
  ])('a poll %s changes no stored day, and by force makes only its own partial', async ([, damage]) => {
    const simulation = await undisturbed();
    const others = () => Object.entries(tableFiles(simulation.folder)).filter(([key]) => !key.includes('2026-03-10'));
    const before = others();
    const path = pollPath(simulation, '2026-03-10', 12);
    writeFileSync(path, damage(readFileSync(path)));
    const stored = tableFiles(simulation.folder);
    expect((await simulation.report(FIRST, LAST))[1]).toMatchObject({ status: 'complete', keys: [] });
    expect(tableFiles(simulation.folder)).toEqual(stored);
    const { days } = await reportDays(simulation.task, { from: FIRST, to: LAST, force: true }, END + HOUR);
    expect(statuses(days)).toEqual(['complete', 'partial', 'complete']);
    expect(days[1].reasons[0]).toBe(`damaged poll: ${path.slice(simulation.folder.length + 1)}`);
    expect(others()).toEqual(before);
  });

  test('polling goes on after a damaged poll and a damaged cluster record', async () => {
    const simulation = await start();
    await simulation.pollEvery(HOUR, START, START + 2 * HOUR);
    writeFileSync(pollPath(simulation, FIRST, -1), 'x');
    await simulation.store.put('clusters/default.json', '{');
    await expect(simulation.pollAt(START + 3 * HOUR)).rejects.toThrow(/default\.json is damaged/);
    await simulation.store.delete('clusters/default.json');
    await simulation.pollEvery(HOUR, START + 4 * HOUR, END + HOUR);
    await simulation.report(FIRST, LAST);
    await expectEveryEndedAppInFull(simulation);
  });

  test('a poll of a newer format is refused by name, and does not stop new polls', async () => {
    const simulation = await start();
    await simulation.pollEvery(HOUR, START, START + DAY);
    const path = pollPath(simulation, '2026-03-10', -1);
    writeFileSync(path, gzipSync('{"format":2}\n'));
    simulation.cluster.now += HOUR;
    await takePoll(simulation.task);
    await expect(simulation.report(FIRST)).rejects.toThrow(`${path} has format version 2`);
    expect(tableFiles(simulation.folder)).toEqual({});
  });
});
