import { describe, expect, test } from 'vitest';
import { queueStates } from '../../../lib/queues/queue-states.js';
import { RECORDINGS, replay } from './recordings.js';

// The figures are those of scripts/record-answers: its nodes, its queues, and what its apps asked for.
const GB = 1024;
const sizeOf = (gigabytes, vcores) => ({ 'memory-mb': gigabytes * GB, vcores });
const FIRST_NODE = sizeOf(4, 8);
const ALL_NODES = sizeOf(36, 40);
const byKey = (rows, key, value) => Object.fromEntries(rows.map((row) => [row[key], value(row)]));

/** Several tests read each recording's report, and none changes it. */
const reports = new Map();
function reportOf(recording) {
  if (!reports.has(recording)) reports.set(recording, pollAndReport(recording));
  return reports.get(recording);
}

async function pollAndReport(recording) {
  const { simulation, poll } = await replay(recording);
  for (const name of Object.keys(recording.polls)) await poll(name);
  const day = new Date(recording.polls.idle.time).toISOString().slice(0, 10);
  await simulation.report(day);
  const [apps, queues, user_limits] = await Promise.all(
    ['apps', 'queues', 'user_limits'].map((table) => simulation.rows(table, day)),
  );
  return { apps, queues, user_limits };
}

test('seven versions are recorded under three schedulers, with no path or address of a real machine', () => {
  expect(RECORDINGS).toHaveLength(21);
  const text = JSON.stringify(RECORDINGS);
  expect(text).not.toMatch(/\/(?:tmp|home|root|Users)\//);
  expect(new Set(text.match(/(?<=https?:\/\/)[\w.-]+/g))).toEqual(new Set(['localhost']));
});

describe.each(RECORDINGS)('Hadoop $version, $scheduler', (recording) => {
  const { scheduler, isAtLeast, polls, seconds } = recording;
  const isFair = scheduler === 'fair';
  const grantsVcores = scheduler !== 'capacity';
  /**
   * The GB, each with 1 vcore, of the app that asks for too much. Fair before 2.8 and Capacity's user limit let it pass
   * the limit by one container. Without a user limit it fills the large node's memory or vcores.
   */
  const scavenged = isFair ? (isAtLeast('2.8') ? 3 : 4) : isAtLeast('3.4') ? (grantsVcores ? 18 : 22) : 3;
  /** The two small nodes, and on the large one the workers of `load`, `sync` and `scavenge`. */
  const whileDecommissioning = sizeOf(8 + 6 + 1 + scavenged - 1, 16 + (grantsVcores ? 6 : 3) + 1 + scavenged - 1);

  test("bills each app, in its queue, the seconds that the ResourceManager's RPC gave", async () => {
    const { apps } = await reportOf(recording);
    expect(byKey(apps, 'name', (app) => [Number(app.used_MB_seconds), Number(app.used_vcore_seconds)])).toEqual(
      seconds,
    );
    expect(byKey(apps, 'name', (app) => `${app.user} ${app.queue}`)).toEqual({
      done: 'ann root.etl.nightly',
      load: 'ann root.etl.nightly',
      sync: 'bob root.etl.hourly',
      held: 'eve root.etl.hourly',
      train: 'cy root.lab.ml',
      scavenge: 'dee root.spare',
    });
  });

  test.for([[[]], [['scheduler']], [['scheduler', 'conf']]])(
    'counts labelled and decommissioning nodes when %j do not answer',
    async ([silent]) => {
      const { poll } = await replay(recording, silent);
      expect((await poll('idle')).capacity).toEqual(FIRST_NODE);
      expect((await poll('busy')).capacity).toEqual(ALL_NODES);
      if (!polls.decommissioning) return;
      expect((await poll('decommissioning')).capacity).toEqual(whileDecommissioning);
      expect((await poll('ended')).capacity).toEqual(sizeOf(8, 16));
    },
  );

  test('knows the whole size or none of it when /nodes does not answer', async () => {
    const sizeWithout = async (...silent) => (await (await replay(recording, silent)).poll('busy')).capacity;
    expect(await sizeWithout('nodes')).toEqual(isFair || isAtLeast('2.10') ? ALL_NODES : {});
    expect(await sizeWithout('nodes', 'scheduler')).toEqual(isFair || isAtLeast('2.10') ? ALL_NODES : {});
    expect(await sizeWithout('nodes', 'scheduler', 'conf')).toEqual(isAtLeast('2.10') ? ALL_NODES : {});
  });

  test('tells at every poll, even an idle one, whether vcores are granted', async () => {
    const { poll } = await replay(recording);
    for (const name of Object.keys(polls)) {
      expect((await poll(name)).scheduler).toMatchObject({ grantsVcores, dominant: scheduler === 'dominant' });
    }
    // What it then did: a master, and three workers that asked for 2 vcores each.
    const [granted] = /(?<="name":"load".*?"allocatedVCores":)\d+/.exec(polls.busy.answers.liveApps);
    expect(Number(granted)).toBe(grantsVcores ? 7 : 4);
  });

  test('finds every queue, tells leaves from parents, and has what each held', async () => {
    const { queues } = await reportOf(recording);
    expect(byKey(queues, 'queue', (row) => [row.is_leaf === 'true' ? 'leaf' : 'parent', row.peak_MB / GB])).toEqual({
      root: ['parent', 14 + scavenged],
      'root.default': ['leaf', 0],
      'root.etl': ['parent', 9],
      'root.etl.adhoc': ['leaf', 0],
      'root.etl.hourly': ['leaf', 2],
      'root.etl.nightly': ['leaf', 7],
      'root.lab': ['parent', 5],
      'root.lab.ml': ['leaf', 5],
      'root.spare': ['leaf', scavenged],
      ...((isFair || isAtLeast('3.1')) && { 'root.people': ['parent', 0] }),
    });
    const holding = queues.filter((row) => row.at_am_limit_seconds > 0).map((row) => row.queue);
    expect(holding).toEqual(isFair ? [] : ['root', 'root.etl', 'root.etl.hourly']);
  });

  test('gives the true guarantee or none', async () => {
    const { scheduler: snapshot } = await (await replay(recording)).poll('busy');
    const [memory] = queueStates(snapshot).get('root.etl').guarantee;
    // Capacity: half of the unlabelled nodes. Fair: 4 parts in 7 of what the ceiling of root.spare leaves.
    if (!isAtLeast(isFair ? '2.7' : '3.1')) expect(memory).toBeUndefined();
    else expect(memory / GB).toBeCloseTo(isFair ? ((36 - 3) * 4) / 7 : 16, 2);
  });
});

test.for(RECORDINGS.filter(({ scheduler, isAtLeast }) => scheduler !== 'fair' && isAtLeast('3.1')))(
  'the factor binds in a queue with no guarantee only before Hadoop 3.4: $version, $scheduler',
  async (recording) => {
    const { isAtLeast } = recording;
    const held = (await reportOf(recording)).user_limits.filter((row) => row.at_limit_seconds > 0);
    const limits = byKey(held, 'user', (row) => [row.bound_by, row.limit_MB, row.rm_limit_MB]);
    expect(limits).toEqual(isAtLeast('3.4') ? {} : { dee: ['user-limit-factor', '2048', '2048'] });
    const { scheduler: snapshot } = await (await replay(recording)).poll('idle');
    expect(snapshot.factorNeedsGuarantee).toBe(isAtLeast('3.4'));
  },
);
