import { DAY_MS } from '../base/calendar.js';
import { counted } from '../base/words.js';
import type { EmrFacts } from '../clusters/emr-facts.js';
import type { EmrSelection } from '../settings/settings.js';
import { EmrClient } from '../sources/emr/client.js';
import { type Clock, RateLimiter } from '../sources/emr/rate-limiter.js';
import { isWanted } from '../sources/emr/selection.js';
import { type CheckResult, failureOf, result } from './result.js';

const MOST_DESCRIBED = 15;
const LONGEST_CHECK_MS = 60_000;

/**
 * Tests discovery's three API calls, and stores nothing. Returns a selected cluster to try, a running one if possible.
 */
export async function checkEmrApi(
  selection: EmrSelection,
  clock: Clock,
  only?: string,
): Promise<{ result: CheckResult; sample?: EmrFacts }> {
  const deadline = clock.now() + LONGEST_CHECK_MS;
  const emr = new EmrClient(new RateLimiter(clock, () => deadline));
  try {
    const live = await emr.listClusters();
    const running = [...live.keys()].filter((id) => live.get(id) === 'running');
    const hasEnough = running.length >= MOST_DESCRIBED || only !== undefined;
    const recent = hasEnough ? [] : [...(await emr.listClusters(clock.now() - DAY_MS)).keys()];
    const tried = only ? [only] : [...running, ...recent.filter((id) => !live.has(id))].slice(0, MOST_DESCRIBED);
    const listed = `EMR lists ${counted(live.size, 'live cluster')} in ${await emr.region()}`;
    for (const id of tried) {
      const told = await emr.describe(id);
      if (!isWanted(told, selection)) continue;
      const { instances: primaries } = await emr.listInstances(told, { role: 'MASTER' });
      const sample = { ...told, instances: [], volumes: [], primaries };
      return { result: result('EMR', 'ok', `${listed}. It described ${id}, and listed its primaries.`), sample };
    }
    const why =
      tried.length > 0
        ? `None of the ${tried.length} that were tried has the tags of the settings`
        : 'None is running or has ended within a day';
    return { result: result('EMR', 'warning', `${listed}. ${why}, so no cluster could be tested.`) };
  } catch (error) {
    return { result: failureOf('EMR')(error) };
  } finally {
    emr.close();
  }
}
