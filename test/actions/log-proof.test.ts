import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { logStore, replayFiles, statusesOf, textOf } from '../support/logs.js';
import { logOf } from '../support/simulated-log.js';
import { at, DAY, HOUR, MINUTE, scenarioOf, steadyApp } from '../support/simulation.js';

const FROM = at('2026-03-09 00:00');
const END = FROM + 3 * DAY + HOUR;
const hour = (count) => FROM + count * HOUR;
const WHOLE = ['complete', 'complete', 'complete'];

/** A short app at ten past each of these hours. */
const appsAt = (...hours) => hours.map((each) => steadyApp(hour(each) + 10 * MINUTE, hour(each) + 14 * MINUTE));
const hourlyApps = () => appsAt(...Array(73).keys());
const linesOf = (apps, restarts = []) => [...logOf(scenarioOf(FROM, apps, { restarts }), END)];
const between = (lines, from, to = 99) => textOf(lines.filter(({ time }) => time >= hour(from) && time < hour(to)));
const withoutHousekeeping = (lines) => lines.filter(({ message }) => !message.startsWith('Release request cache'));
const stopAt = (time) => ({ time, logger: 'ResourceManager', message: 'Transitioning to standby state' });
const inOrder = (...lines) => lines.flat().sort((a, b) => a.time - b.time);
const grep = (text, word) =>
  `${text
    .split('\n')
    .filter((line) => line.includes(word))
    .join('\n')}\n`;
const firstDays = async (files) => statusesOf(await logStore().import(files)).slice(0, 3);

function hourlyFiles(lines) {
  const files = {};
  for (const line of lines) {
    const name = `rm.log.${new Date(line.time).toISOString().slice(0, 13).replace('T', '-')}`;
    files[name] = (files[name] ?? '') + textOf([line], 'emr');
  }
  return files;
}

/** It holds ten more containers for a while on the second day. */
function burstingApp(finished) {
  const app = steadyApp(hour(5), finished);
  app.holds.push({ ...app.holds[0], from: hour(27.2), to: hour(28.6), count: 10 });
  return app;
}

describe('an intact log of a quiet cluster is complete', () => {
  const restarts = [{ time: hour(40), recovers: false }];
  const quiet = inOrder(withoutHousekeeping(linesOf(appsAt(1, 20, 60, 72), restarts)), stopAt(hour(40) - MINUTE));

  test('in one file, with a restart out of a silence', async () => {
    expect(await firstDays({ log: textOf(quiet) })).toEqual(WHOLE);
  });

  test('in hourly files, of which the silent hours have none', async () => {
    const lines = withoutHousekeeping(linesOf([steadyApp(hour(5), hour(50)), ...appsAt(1, 60, 72)]));
    expect(await firstDays(hourlyFiles(lines))).toEqual(WHOLE);
  });

  test('in hourly files, with no id between the last of them and a restart', async () => {
    const lines = linesOf(hourlyApps(), [{ time: hour(36) + 5 * MINUTE, recovers: false }]);
    const stop = stopAt(hour(36) + 4 * MINUTE);
    const resized = { ...lines.find(({ message }) => message.startsWith('Added node')), time: hour(36) + MINUTE };
    expect(await firstDays(hourlyFiles(inOrder(withoutHousekeeping(lines), resized, stop)))).toEqual(WHOLE);
  });

  test('where its last app is silent for days', async () => {
    const lines = withoutHousekeeping(linesOf([steadyApp(hour(1), hour(72.5))]));
    expect(await firstDays({ log: textOf(lines) })).toEqual(WHOLE);
  });
});

describe('a stamped line alone proves nothing', () => {
  test.for([false, true])('files joined without the one before a restart (recovery: %s)', async (recovers) => {
    const lines = linesOf(hourlyApps(), [{ time: hour(60), recovers }]);
    const { days } = await logStore().import({ log: between(lines, 0, 25) + between(lines, 59.6) });
    expect(statusesOf({ days }).slice(0, 3)).toEqual(['complete', 'partial', 'partial']);
    expect(days[1].reasons[0]).toMatch(/^the log is silent from 2026-03-10 00:50 to 2026-03-11 11:40/);
  });

  test('files joined without one that has no submission', async () => {
    const lines = linesOf([burstingApp(hour(68)), ...appsAt(1, 40, 72)]);
    const store = logStore();
    const log = between(lines, 0, 26) + between(lines, 34);
    expect(statusesOf(await store.import({ log }))[1]).toBe('estimated');
    expect(Number(store.rows('summary', '2026-03-10')[0].used_vcore_seconds)).toBeCloseTo((24 + 14) * 3600 + 240, -1);
    expect(statusesOf(await store.import({ lost: between(lines, 26, 34) }))[1]).toBe('complete');
  });

  test("another program's lines", async () => {
    const lines = linesOf(hourlyApps());
    const others = between(lines, 25).replace(/resourcemanager\.\S+/g, 'timeline.LeveldbTimelineStore:');
    expect(await firstDays({ log: between(lines, 0, 25) + others })).toEqual(['complete', 'partial']);
  });

  test('warnings between two restarts', async () => {
    const lines = linesOf(hourlyApps(), [{ time: hour(60), recovers: false }]);
    const log = between(lines, 0, 25) + between(lines, 25, 60).replaceAll(' INFO ', ' WARN ') + between(lines, 60);
    expect((await firstDays({ log }))[1]).toBe('partial');
  });

  test.for(['_0002', 'USER=ann'])('the result of a search for %s', async (word) => {
    const lines = linesOf([steadyApp(hour(0.5), hour(60), { user: 'ann' }), ...hourlyApps()]);
    const files = { log: between(lines, 0, 25), found: grep(textOf(lines), word) };
    expect(await firstDays(files)).toEqual(['complete', 'partial', 'partial']);
  });

  test('a tar archive is left out', async () => {
    const archive = 'rm.log'.padEnd(257, '\0') + 'ustar'.padEnd(255, '\0') + textOf(linesOf(appsAt(1)));
    expect(await replayFiles({ 'logs.tgz': gzipSync(archive) })).toMatchObject({
      logFiles: 0,
      warnings: [expect.stringMatching(/logs\.tgz is a tar archive/)],
    });
  });
});

test.for([
  ['lives through a restart', hour(68), [{ time: hour(54), recovers: true }]],
  ['still runs', hour(99), []],
])('a lost file with no submission makes its day estimated if the app %s', async ([, finished, restarts]) => {
  const lines = linesOf([burstingApp(finished), ...appsAt(1, 40, 72)], restarts);
  const { days } = await logStore().import({ a: between(lines, 0, 27.1), b: between(lines, 28.7) });
  expect(days[1]).toMatchObject({ status: 'estimated', reasons: [expect.stringMatching(/^nothing shows that 1 app/)] });
});

describe('a gap before a restart', () => {
  const lines = linesOf(hourlyApps(), [{ time: hour(35.9), recovers: false }]);

  test('is a hole, though it ends in the next hour', async () => {
    expect((await firstDays({ a: between(lines, 0, 34.1), b: between(lines, 35.9) }))[1]).toBe('partial');
  });

  test('is a hole after an hourly file that is cut off', async () => {
    const files = hourlyFiles(linesOf(hourlyApps(), [{ time: hour(35), recovers: false }]));
    expect((await firstDays(files))[1]).toBe('complete');
    const name = 'rm.log.2026-03-10-10';
    files[name] = files[name].slice(0, files[name].indexOf('2026-03-10 10:14') + 30);
    expect((await firstDays(files))[1]).toBe('partial');
  });

  test("is a hole where the next hour's file is the partner's", async () => {
    const isKept = ({ time, message }) => time < hour(35) || (time >= hour(35.9) && !message.startsWith('STARTUP'));
    expect((await firstDays(hourlyFiles(lines.filter(isKept))))[1]).toBe('partial');
  });

  test.for([
    ['complete', [stopAt(hour(13))]],
    ['partial', []],
  ])('leaves the last day of the old life %s, by whether its stop is logged', async ([status, stop]) => {
    const paused = linesOf(appsAt(1, 60, 72), [{ time: hour(58), recovers: false }]);
    const files = { a: between(paused, 0, 13) + textOf(stop), b: between(paused, 58) };
    expect((await logStore().import(files)).days.slice(0, 2)).toMatchObject([
      { date: '2026-03-09', status },
      { date: '2026-03-11', status: 'complete' },
    ]);
  });
});

test('a cluster that begins while another runs its last app is refused', async () => {
  const a = textOf(linesOf([steadyApp(hour(1), hour(55))]));
  const b = textOf(logOf(scenarioOf(hour(20), appsAt(21)), hour(30)));
  await expect(logStore().import({ a, b })).rejects.toThrow(/not all of cluster default/);
});
