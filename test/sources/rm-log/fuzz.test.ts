import { Readable } from 'node:stream';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { UserError } from '../../../lib/base/errors.js';
import { generateScenario } from '../../../lib/demo/workload.js';
import { readLogFile } from '../../../lib/sources/rm-log/read-file.js';
import { MAX_LINE_BYTES } from '../../../lib/sources/rm-log/scanner.js';
import { logStore, realLog, textOf } from '../../support/logs.js';
import { logOf } from '../../support/simulated-log.js';
import { at, DAY, scenarioOf, steadyApp } from '../../support/simulation.js';

const SEED = Number(process.env.FUZZ_SEED ?? 12);
const RUNS = Number(process.env.FUZZ_RUNS ?? 60);
const FROM = at('2026-03-09 00:00');

async function eventsOf(chunks) {
  const events = [];
  const keep = async (_, some) => String(events.push(...some));
  const { warnings } = await readLogFile(
    { name: 'log', open: async () => Readable.from(chunks) },
    { keepDiagnostics: true, keep },
  );
  return { events, warnings };
}

const TOKENS = [
  '\n',
  '\r',
  '\t',
  '\\',
  ',',
  '=',
  '<',
  '>',
  '0',
  '-1',
  '9'.repeat(30),
  '\0',
  '😀',
  '__proto__',
  'constructor: 1',
  'root.',
];
const place = fc.noBias(fc.nat(1e6)).map((number) => number / (1e6 + 1));
const edit = fc.tuple(fc.nat(4), place, place, fc.oneof(fc.constantFrom(...TOKENS), fc.string({ unit: 'binary' })));

function edited(lines, [kind, where, other, text]) {
  const [index, source] = [where, other].map((share) => Math.floor(share * lines.length));
  const line = lines[index];
  const column = Math.floor(other * line.length);
  return [
    () => lines.toSpliced(index, 1 + (source % 40)),
    () => lines.toSpliced(index, 0, lines[source]),
    () => lines.with(index, line.slice(0, column)),
    () => lines.with(index, line.slice(0, column) + text + line.slice(column + 1)),
    () =>
      lines.with(
        index,
        line.replace(/\d/g, (digit, at) => (at % 23 === column % 23 ? source % 10 : digit)),
      ),
  ][kind]();
}

test.for(['2.7.7-capacity', '3.1.4-capacity'])(
  'a mangled log of Hadoop %s gives sound days or a clear error',
  async (name) => {
    const lines = realLog(name)
      .split('\n')
      .filter((line) => /Audit|Summary|Scheduler|RMAppImpl|ClientRM|Manager:/.test(line));
    const property = fc.asyncProperty(fc.array(edit, { minLength: 1, maxLength: 40, size: 'max' }), async (edits) => {
      const store = logStore({ now: at('2027-01-09 00:00') });
      const log = `${edits.reduce((text, each) => (text.length > 0 ? edited(text, each) : text), lines).join('\n')}\n`;
      const { days = [] } = await store
        .import({ log })
        .catch((error) => (error instanceof UserError ? {} : Promise.reject(error)));
      for (const { date } of days) {
        const amounts = store.rows('apps', date).map((row) => row.used_MB_seconds);
        expect(amounts.filter((amount) => !/^\d+$/.test(amount))).toEqual([]);
        expect(amounts.reduce((sum, amount) => sum + Number(amount), 0)).toBe(
          Number(store.rows('summary', date)[0].used_MB_seconds),
        );
      }
    });
    await fc.assert(property, { seed: SEED, numRuns: RUNS, endOnFailure: true });
  },
);

test('any name, tags and stderr come back as they were, and add no event', async () => {
  const text = fc
    .array(fc.oneof(fc.constantFrom(...TOKENS, '\\n', ',user=x'), fc.string({ unit: 'grapheme' })))
    .map((parts) => parts.join(''));
  const logFor = (rest) =>
    Buffer.from(
      textOf(
        logOf(scenarioOf(FROM, [steadyApp(FROM + 1000, FROM + 9000, { outcome: 'FAILED', ...rest })]), FROM + 9000),
      ),
    );
  const plain = (await eventsOf([logFor({})])).events;
  const property = fc.asyncProperty(text, text, text, async (name, tags, diagnostics) => {
    const { events } = await eventsOf([logFor({ name, tags, diagnostics })]);
    expect(events.slice(0, -1)).toEqual(plain.slice(0, -1));
    expect(events.at(-1)[3]).toMatchObject({ name, tags, user: 'etl' });
  });
  await fc.assert(property, { seed: SEED, numRuns: 5 * RUNS });
});

test('the events do not depend on where the bytes are cut', async () => {
  const log = Buffer.from(
    textOf(logOf(generateScenario({ seed: 1, from: FROM, days: 1, appsPerDay: 70 }), FROM + DAY)),
  );
  const expected = JSON.stringify(await eventsOf([log]));
  const property = fc.asyncProperty(fc.integer({ min: 999, max: 2e6 }), async (size) => {
    const chunks = Array.from({ length: Math.ceil(log.length / size) }, (_, index) =>
      log.subarray(index * size, (index + 1) * size),
    );
    expect(JSON.stringify(await eventsOf(chunks)) === expected).toBe(true);
  });
  await fc.assert(property, { seed: SEED, numRuns: 10 });
});

test('a line over the limit, and a last line with no end, are left out and named', async () => {
  const log = realLog('3.1.4-capacity');
  const middle = log.indexOf('\n', log.length / 2) + 1;
  const long = Array(5).fill('x'.repeat(MAX_LINE_BYTES));
  const { events, warnings } = await eventsOf(
    [log.slice(0, middle), ...long, '\n', log.slice(middle), '2027-01'].map((text) => Buffer.from(text)),
  );
  expect(events).toEqual((await eventsOf([Buffer.from(log)])).events);
  expect(warnings).toEqual([
    expect.stringMatching(/ends in the middle of a line/),
    expect.stringMatching(/1 line over the limit of 1 MiB/),
  ]);
});
