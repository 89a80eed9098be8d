import { mapAhead } from '../../base/read-ahead.js';
import { namesUnder } from '../../clusters/cluster-index.js';
import { READS_AT_ONCE } from '../../clusters/directory.js';
import { type EmrFacts, readEmrFacts } from '../../clusters/emr-facts.js';
import { EMR } from '../../store/keys.js';
import type { Store } from '../../store/store.js';

/** Picks a stored cluster for `check`: the one asked for, else the newest running one, else the newest ended one. */
export async function followedSample(store: Store, id: string | undefined): Promise<EmrFacts | undefined> {
  if (id !== undefined) return readEmrFacts(store, id);
  const all = await mapAhead(await namesUnder(store, EMR.followed), READS_AT_ONCE, (each) => readEmrFacts(store, each));
  const ran = all.flatMap((facts) => (facts?.primaries ? facts : [])).sort((a, b) => b.created - a.created);
  return ran.find(({ ended }) => ended === undefined) ?? ran[0];
}
