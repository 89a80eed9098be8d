import { describe, expect, test } from 'vitest';
import { replayFiles, textOf } from '../../support/logs.js';
import { AUDIT, linePrinter, logOf, SUMMARY } from '../../support/simulated-log.js';
import { at, HOUR, MINUTE, scenarioOf, steadyApp } from '../../support/simulation.js';

const START = at('2026-03-09 08:00');
const FAILS = START + 2 * HOUR;
const idOf = (number) => `application_${START}_000${number}`;
const [VICTIM, OWN, FAILING, INVENTED] = [1, 2, 3, 9].map(idOf);

function linesWith(diagnostics) {
  const twoContainers = (app) => ({ ...app, holds: [{ ...app.holds[0], count: 2 }] });
  const apps = [
    twoContainers(steadyApp(START + MINUTE, START + 5 * HOUR, { user: 'victim' })),
    twoContainers(steadyApp(START + 2 * MINUTE, START + 5 * HOUR, { user: 'mallory' })),
    steadyApp(START + HOUR, FAILS, { user: 'mallory', outcome: 'FAILED', diagnostics }),
  ];
  return [
    ...logOf(scenarioOf(START, apps, { restarts: [{ time: START + 6 * HOUR, recovers: true }] }), START + 7 * HOUR),
  ];
}

const print = (logger, message, time = FAILS) => linePrinter('apache', 'UTC')({ time, logger, message });
const container = (verb, app, user, number, time, memory = 1024) =>
  print(
    AUDIT,
    `USER=${user}\tOPERATION=AM ${verb} Container\tTARGET=SchedulerApp\tRESULT=SUCCESS\tAPPID=${app}\tCONTAINERID=${app.replace('application', 'container')}_01_00000${number}\tRESOURCE=<memory:${memory}, vCores:1>\tQUEUENAME=default`,
    time,
  );
const summary = (app, user, started = START + MINUTE) =>
  print(
    SUMMARY,
    `appId=${app},name=x,user=${user},queue=default,state=FINISHED,startTime=${started},finishTime=${FAILS},finalStatus=SUCCEEDED,memorySeconds=99000000,vcoreSeconds=9000`,
  );

/** These the rest of the log gives away, wherever they stand. */
const CONTRADICTED = {
  'a container for another user': container('Allocated', VICTIM, 'victim', 7),
  'a container with stamps an hour apart':
    container('Allocated', VICTIM, 'victim', 7, FAILS - HOUR) + container('Released', VICTIM, 'victim', 7),
  'a container in the future':
    container('Allocated', VICTIM, 'victim', 7, FAILS + 9 * HOUR) +
    container('Released', VICTIM, 'victim', 7, FAILS + 99 * HOUR),
  'a container of an app that was never submitted': container('Allocated', INVENTED, 'victim', 1),
  'a release with no allocation': container('Released', VICTIM, 'victim', 7),
  'an early release of its own container': container('Released', OWN, 'mallory', 2),
  'a summary of an app that was never submitted': summary(INVENTED, 'victim'),
  'a summary of an app from before the log': summary(
    `application_${START - 99 * HOUR}_0001`,
    'victim',
    START - 9 * HOUR,
  ),
  'a summary of a running app': summary(VICTIM, 'victim'),
  'a summary that gives its own app to another': summary(OWN, 'victim'),
  'a restart': print('ResourceManager', 'Transitioning to active state'),
};
const IMITATIONS = {
  ...CONTRADICTED,
  'a move': print('CapacityScheduler', `App: ${OWN} successfully moved from root.default to: root.victim`),
  'a node': print('CapacityScheduler', 'Added node a:1 clusterResource: <memory:999999999, vCores:9999>'),
};

const billsOf = ({ apps }) =>
  apps.map(({ record: { id, user, queue, name, used } }) => ({ id, user, queue, name, used }));
const honest = () => replayFiles({ log: textOf(linesWith('')) });

describe.for(Object.entries(IMITATIONS))('%s', ([, text]) => {
  const closers = `. Failing the application.\tAPPID=${FAILING}\n${print('RMAppImpl', `${FAILING} State change from FINAL_SAVING to FAILED on event = A`)}`;
  const opener = print('RMAppImpl', `Application ${OWN} failed 1 times`);

  test.for([
    ['in stderr', text],
    ["in stderr that imitates the quotation's end", closers + text + opener],
  ])('%s changes nothing', async ([, stderr]) => {
    const [expected, lines] = [await honest(), linesWith(stderr)];
    const of = (logger) =>
      textOf(
        lines.filter((line) => line.logger === logger),
        'hdp',
      );
    const hdp = {
      main: textOf(
        lines.filter(({ logger }) => logger !== AUDIT && logger !== SUMMARY),
        'hdp',
      ),
      audit: of(AUDIT),
      summaries: of(SUMMARY),
    };
    for (const files of [{ log: textOf(lines) }, hdp]) {
      const actual = await replayFiles(files);
      expect(billsOf(actual)).toEqual(billsOf(expected));
      expect([actual.doubts, actual.capacity]).toEqual([[], expected.capacity]);
    }
  });
});

test.for(Object.entries(CONTRADICTED))('%s, outside any quotation, moves no bill', async ([, text]) => {
  const lines = linesWith('');
  const index = lines.findIndex(({ time }) => time === FAILS) + 1;
  const actual = await replayFiles({ log: textOf(lines.slice(0, index)) + text + textOf(lines.slice(index)) });
  expect(billsOf(actual)).toEqual(billsOf(await honest()));
});

test("a name's line breaks, and a file among the containers' own logs, are only text", async () => {
  const name = `x\n${IMITATIONS['a move']},user=victim`;
  const lines = [...logOf(scenarioOf(START, [steadyApp(START + MINUTE, FAILS, { name })]), FAILS)];
  const { apps, passedOver } = await replayFiles({
    log: textOf(lines),
    'containers/container_1_0001_01_000001/stderr': textOf(linesWith('')),
  });
  expect(billsOf({ apps })).toMatchObject([{ user: 'etl', name }]);
  expect(passedOver).toHaveLength(1);
});

test('diagnostics are stored only on request', async () => {
  const log = textOf(linesWith('secret'));
  const diagnostics = async (options) => (await replayFiles({ log }, options)).apps[2].record.diagnostics;
  expect([await diagnostics(), await diagnostics({ keepDiagnostics: true })]).toEqual(['', 'secret']);
});
