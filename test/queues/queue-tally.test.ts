import { describe, expect, it } from 'vitest';
import { QueueTally } from '../../lib/queues/queue-tally.js';
import { queuesTable } from '../../lib/tables/queues.js';
import { appDay, at, DAY, poll, queue, snapshot } from './build.js';

const GB_HOUR = 1024 * 3600;

function tally(polls, apps = [], live = []) {
  const queues = new QueueTally(DAY);
  for (const each of polls) queues.addPoll(each, live);
  for (const each of apps) queues.addApp(each);
  const scope = { cluster: 'test', day: DAY };
  return queues
    .rows()
    .map((row) => Object.fromEntries(queuesTable.columns.map(({ name, cell }) => [name, cell(row, scope)])));
}

const rowOf = (rows, path) => rows.find((row) => row.queue === path);
const using = (memory: number) => ({ used: { 'memory-mb': memory, vcores: 1 } });
const contended = snapshot(
  queue('root.etl', { guarantee: 60, used: 20, pending: 50, heldApps: 1 }),
  queue('root.ml', { guarantee: 40, ceiling: 80, used: 80, pending: 10 }),
);
const idle = snapshot(queue('root.etl', { guarantee: 60 }), queue('root.ml', { guarantee: 40 }));

describe('what the polls saw', () => {
  it('gives each poll the time nearest to it', () => {
    const rows = tally(
      [poll(0, idle), poll(60, contended), poll(120, idle)],
      [appDay('root.ml', {}, using(90 * GB_HOUR))],
    );
    expect(rowOf(rows, 'root.etl')).toMatchObject({
      observed_seconds: 7200,
      guaranteed_MB_seconds: 120 * GB_HOUR,
      pending_MB_seconds: 50 * GB_HOUR,
      pending_vcore_seconds: 50 * 3600,
      ideal_MB_seconds: 60 * GB_HOUR,
      borrowed_MB_seconds: 0,
      starved_seconds: 3600,
      starved_while_full_seconds: 3600,
      top_borrower: 'root.ml',
      top_borrower_MB_seconds: 40 * GB_HOUR,
      below_ideal_seconds: 3600,
      at_am_limit_seconds: 3600,
      at_ceiling_seconds: 0,
    });
    expect(rowOf(rows, 'root.ml')).toMatchObject({
      borrowed_MB_seconds: 40 * GB_HOUR,
      peak_MB: 80 * 1024,
      starved_seconds: 0,
      at_ceiling_seconds: 3600,
    });
    expect(rowOf(rows, 'root')).toMatchObject({
      peak_MB: 100 * 1024,
      pending_MB_seconds: 60 * GB_HOUR,
      at_ceiling_seconds: 0,
    });
  });

  it('counts only the part inside the day', () => {
    const rows = tally([poll(-20, contended), poll(10, idle), poll(1430, idle), poll(1470, contended)]);
    expect(rowOf(rows, 'root.etl')).toMatchObject({ observed_seconds: 1200, starved_seconds: 0, peak_MB: 0 });
  });

  it('holds nothing over a long gap, or over a poll that could not read the scheduler', () => {
    const rows = tally([
      poll(0, contended),
      poll(10, contended),
      poll(600, contended),
      poll(610),
      poll(620, contended),
    ]);
    expect(rowOf(rows, 'root.etl')).toMatchObject({ observed_seconds: 1200, starved_seconds: 1200 });
  });

  it('observes the time between hourly polls that come a little late', () => {
    const rows = tally([poll(0, contended), poll(61, contended), poll(124, contended)]);
    expect(rowOf(rows, 'root.etl')).toMatchObject({ observed_seconds: 61 * 60 });
  });

  it('leaves empty what no poll could tell', () => {
    const held = { 'memory-mb': 2048, vcores: 2 };
    const live = [appDay('root.etl', { containers: 2, held }), appDay('root.etl', { containers: 2, held })];
    expect(rowOf(tally([poll(0), poll(5)], [appDay('root.etl', {}, using(7))], live), 'root.etl')).toMatchObject({
      scheduler: undefined,
      observed_seconds: 0,
      used_MB_seconds: 7,
      peak_MB: 4096,
      guaranteed_MB_seconds: undefined,
      borrowed_MB_seconds: undefined,
      starved_seconds: undefined,
      preempted_below_ideal: undefined,
    });
  });

  it('never has a queue borrow more than it used', () => {
    const rows = tally([poll(0, contended), poll(5, idle)], [appDay('root.ml', {}, using(1000))]);
    expect(rowOf(rows, 'root.ml').borrowed_MB_seconds).toBe(1000);
  });
});

describe('the rows', () => {
  it('add up to the day over the leaves, even if a leaf became a parent', () => {
    const apps = [
      appDay('root.etl', {}, using(1)),
      appDay('root.etl.new', {}, using(20)),
      appDay('root.etl-2', {}, using(300)),
    ];
    expect(tally([], apps).map((row) => [row.queue, row.is_leaf, row.used_MB_seconds])).toEqual([
      ['root', false, 321],
      ['root.etl', false, 21],
      ['root.etl', true, 1],
      ['root.etl.new', true, 20],
      ['root.etl-2', true, 300],
    ]);
  });

  it('leave out a queue that only a rejected app named', () => {
    const rejected = (path) => appDay(path, { launched: 0, finished: at(1) });
    const rows = tally([poll(0, idle)], [rejected('root.typo'), rejected('root')]);
    expect(rows.map((row) => row.queue)).toEqual(['root', 'root.etl', 'root.ml']);
  });
});

describe('waits', () => {
  it('are taken by nearest rank, over the apps launched in the day', () => {
    const waits = Array.from({ length: 20 }, (_, index) =>
      appDay('root.etl', { started: at(1) - (index + 1) * 10_500, launched: at(1) }),
    );
    const others = [
      appDay('root.etl', { started: at(-900), launched: at(-1) }),
      appDay('root.ml', { launched: at(60) }),
    ];
    const rows = tally([], [...waits, ...others]);
    expect(rowOf(rows, 'root.etl')).toMatchObject({
      apps_launched: 20,
      wait_p50_seconds: 105,
      wait_p95_seconds: 199.5,
      wait_max_seconds: 210,
    });
    expect(rowOf(rows, 'root')).toMatchObject({
      apps_launched: 21,
      wait_p50_seconds: 115.5,
      wait_p95_seconds: 210,
      wait_max_seconds: 3600,
    });
  });

  it.each([
    ['is launched at midnight', { launched: DAY.end }, 1],
    ['is still not launched', { launched: 0 }, 1],
    ['is killed after midnight', { launched: 0, finished: at(1445) }, 1],
    ['was killed before', { launched: 0, finished: at(1000) }, 0],
    ['has vanished', { launched: 0, readAt: at(1000) }, 0],
    ['has an unmanaged master', { launched: 0, unmanaged: true }, 0],
  ])("at the day's end: an app that %s", (_, app, waiting) => {
    const rows = tally([poll(1435, idle), poll(1455, idle)], [appDay('root.etl', app)]);
    expect(rowOf(rows, 'root.etl')).toMatchObject({
      apps_waiting_at_end: waiting,
      apps_launched: 0,
      wait_max_seconds: undefined,
    });
  });

  it('are unknown where Hadoop gives no launch time', () => {
    const [, row] = tally([], [appDay('root.etl', { launched: 0, ...using(5) }, using(5))]);
    expect(row).toMatchObject({ apps_launched: undefined, wait_p50_seconds: undefined, apps_waiting_at_end: 0 });
  });
});

describe('preemption', () => {
  const preempted = (time, more = {}) =>
    appDay(
      'root.etl',
      {},
      { preemptions: [{ time, containers: 2, masters: 1, memorySeconds: 900, vcoreSeconds: 9, ...more }] },
    );

  it('is below the ideal share only if the polls on both sides say so', () => {
    const polls = [poll(0, idle), poll(5, contended), poll(10, contended), poll(15, idle)];
    const rows = tally(polls, [preempted(at(5)), preempted(at(10) + 400), preempted(at(12))]);
    const figures = {
      preempted_containers: 6,
      preempted_ams: 3,
      preempted_MB_seconds: 2700,
      preempted_vcore_seconds: 27,
      preempted_below_ideal: 3,
    };
    expect(rowOf(rows, 'root.etl')).toMatchObject(figures);
    expect(rowOf(rows, 'root')).toMatchObject(figures);
    expect(rowOf(rows, 'root.ml')).toMatchObject({
      preempted_containers: 0,
      preempted_MB_seconds: 0,
      preempted_below_ideal: 0,
    });
  });

  it('has no seconds if any of them are unknown', () => {
    const [, row] = tally(
      [],
      [preempted(at(5)), preempted(at(9), { memorySeconds: undefined, vcoreSeconds: undefined })],
    );
    expect(row).toMatchObject({
      preempted_containers: 4,
      preempted_MB_seconds: undefined,
      preempted_vcore_seconds: undefined,
    });
  });
});

it('leaves a sampled amount unknown if one of the polls did not know it', () => {
  const guaranteeOver = (...guarantees) => {
    const tally = new QueueTally(DAY);
    for (const [index, guarantee] of guarantees.entries()) {
      tally.addPoll(poll(5 * index, snapshot({ path: 'root.a', standings: [{ guarantee, used: [0, 0] }] })), []);
    }
    return tally.rows().at(-1).resourceSeconds.guarantee;
  };
  expect(guaranteeOver([10, 1], [10, 1], [10, 1])).toEqual([6000, 600]);
  expect(guaranteeOver([10, 1], undefined, [10, 1])).toEqual([]);
});
