import { readEmrFacts } from '../../clusters/emr-facts.js';
import { PHASES } from '../../sources/emr/answers.js';
import { followedNote } from '../../store/emr-notes.js';
import { EMR } from '../../store/keys.js';
import { type DiscoveryOutcome, type DiscoveryTask, discover } from './discover.js';

/** Each event is a run of its own, so hundreds of clusters that start together must not all call EMR. */
const BETWEEN_CALLING_RUNS_MS = 15_000;

/**
 * Handles an event from EMR, which only saves waiting for the next scheduled run. Events can be lost or late, so each
 * is confirmed with EMR's API. With no `state`, a step has ended, which may be the cluster's last.
 */
export async function followEvent(
  task: DiscoveryTask,
  id: string,
  state: string | undefined,
): Promise<DiscoveryOutcome | undefined> {
  const { store, now } = task;
  const note = await followedNote(store, id).read();
  if (state === undefined) {
    const facts = note?.primariesAt ? await readEmrFacts(store, id) : undefined;
    if (facts && facts.ended === undefined) task.onVisit({ id, seen: 0, confirmed: note?.primariesAt ?? 0 });
    return undefined;
  }
  if (note?.phase !== undefined && note.phase === PHASES[state as keyof typeof PHASES]) return undefined;
  if (!note) await followedNote(store, id).write({ since: now() });
  const turn = await store.get(EMR.eventTurn);
  const isTooSoon = Math.abs(now() - Number(turn?.toString())) < BETWEEN_CALLING_RUNS_MS;
  if (isTooSoon || !(await store.swap(EMR.eventTurn, turn, String(now())))) return undefined;
  return discover(task, { only: id, withinMs: 0 });
}
