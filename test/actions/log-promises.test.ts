import { expect, test } from 'vitest';
import { Calendar } from '../../lib/base/calendar.js';
import { Random } from '../../lib/demo/random.js';
import { generateScenario } from '../../lib/demo/workload.js';
import { importFiles, logStore, misplaced, rotated, rowsOf } from '../support/logs.js';
import { AUDIT, logOf, SUMMARY } from '../support/simulated-log.js';
import { at, DAY, HOUR, MINUTE, simulate, tableFiles } from '../support/simulation.js';

const FIRST = Number(process.env.FUZZ_SEED ?? 1);
/** Those that once found a fault, unless FUZZ_RUNS asks for a run of others. */
const SEEDS = process.env.FUZZ_RUNS
  ? Array.from({ length: Number(process.env.FUZZ_RUNS) }, (_, index) => FIRST + index)
  : [6, 23, 39, 54];
const FROM = at('2026-10-23 00:00');
const END = FROM + 4 * DAY + 2 * HOUR;
const DAYS = ['23', '24', '25', '26'].map((date) => Calendar.of('UTC').day(`2026-10-${date}`));

/** A cluster with restarts, and its log in random pieces, of which some are lost. The clocks go back on its third day. */
function history(seed) {
  const random = new Random(seed);
  const times = (count) => Array.from({ length: count }, () => random.between(FROM, END)).sort();
  const workload = {
    seed,
    from: FROM,
    days: 4,
    appsPerDay: random.between(4, 40),
    meanAppMinutes: random.between(10, 300),
  };
  const scenario = {
    ...generateScenario({ ...workload, longLivedApps: random.between(0, 1) }),
    restarts: times(random.between(0, 2)).map((time) => ({ time, recovers: true })),
    remembers: random.between(2, 30),
  };
  const lines = [...logOf(scenario, END)];
  const isHdp = random.next() < 0.3;
  const parts = isHdp
    ? [AUDIT, SUMMARY, 'main'].map((kind) =>
        lines.filter(({ logger }) => ([AUDIT, SUMMARY].includes(logger) ? logger : 'main') === kind),
      )
    : [lines];
  const loss = random.next() < 0.3 ? 0 : 0.1;
  const files = parts
    .flatMap((part) => rotated(part, times(random.between(0, 12)), isHdp ? 'hdp' : 'apache', 'Europe/Berlin'))
    .filter(() => random.next() >= loss);
  return { random, scenario, files, times };
}

function expectRightOrFlagged(scenario, folder, tolerance) {
  for (const day of DAYS) {
    const [summary] = rowsOf(folder, 'summary', day.date);
    const ids = rowsOf(folder, 'apps', day.date).map((row) => row.application_id);
    expect(new Set(ids).size).toBe(ids.length);
    const error = misplaced(scenario, folder, day) || 0;
    expect(
      summary?.status === 'complete' && error > tolerance ? `${day.date} is off by ${error}: ${summary.reasons}` : '',
    ).toBe('');
  }
}

const named = (files) => ({ ...files });
const unlessFigureless = (error) => expect(error.message).toMatch(/give no usage/);

test.for(SEEDS)(
  'a day from logs is right or says that it is not, in whatever parts they come (seed %i)',
  async (seed) => {
    const { random, scenario, files } = history(seed);
    const [atOnce, inParts] = [logStore(), logStore()];
    await atOnce.import(named(files)).catch(unlessFigureless);
    expectRightOrFlagged(scenario, atOnce.folder, 1e-4);

    await inParts.import(named(files.filter(() => random.next() < 0.5))).catch(unlessFigureless);
    expectRightOrFlagged(scenario, inParts.folder, 1e-4);
    await inParts.import(named(files)).catch(unlessFigureless);
    expect(tableFiles(inParts.folder)).toEqual(tableFiles(atOnce.folder));
  },
);

test.for(SEEDS)('a healed day is right or says that it is not (seed %i)', async (seed) => {
  const { scenario, files, times } = history(seed);
  const [first, start, end] = times(3);
  const run = await simulate(scenario);
  for (let time = (seed % 2 ? FROM : first) - 7 * MINUTE; time < END; time += 40 * MINUTE) {
    if (time < start || time > end) await run.pollAt(time);
  }
  run.cluster.now = END;
  const before = await run.report(DAYS[0].date, DAYS[3].date);
  const complete = (folder) =>
    before.filter(({ status }) => status === 'complete').map(({ date }) => rowsOf(folder, 'apps', date));
  const expected = complete(run.folder);
  await importFiles(run.task, named(files)).catch(unlessFigureless);
  expect(complete(run.folder)).toEqual(expected);
  // Polls 40 minutes apart misplace this much at a midnight.
  expectRightOrFlagged(scenario, run.folder, 0.04);
});
