import { datesBetween } from '../../base/calendar.js';
import { dayGap, type Gap, joinGaps } from '../../clusters/gaps.js';
import { isHourly } from './pricing.js';
import type { Statement } from './statement.js';

const OTHER_CLUSTERS = '(other clusters)';

/** A gap's detail can name other teams' apps and clusters, so a team sees only these general descriptions. */
const MEANINGS: Record<Gap['kind'], [meaning: string, canHideCost: boolean]> = {
  missing: ['there is no report, so nothing is counted', true],
  silent: ['nothing has been heard of it since, so nothing later is counted', true],
  undiscovered: ['EMR has not been asked for new clusters since, so none of them is counted', true],
  doubled: ['some of its cost may be counted twice', false],
  outdated: ['it has yet to be written again, so its cost can change', false],
  imported: ['history from the old tool has no cost', true],
  unpriced: ['it has no price, so no cost is counted', true],
  'not priced': ['it has yet to be priced', true],
  'priced by other settings': ['the current settings may give it another cost', true],
  'in doubt': ['its cost may have to be corrected', false],
  awaiting: ['the bill for it is not all in, so its cost can rise', true],
  unbilled: ['the bill lacks some or all of it, so its cost is too low', true],
  provisional: ['there is no invoice yet, so its cost can change', false],
  unfinished: ['it was not written to its end, so its cost can change', false],
  open: ['the day is not closed, so its cost will change', true],
  partial: ['some apps were not measured, so its cost can be too low', true],
  estimated: ['some of its usage is estimated', false],
};

/** A cluster on which the team has no cost may be another team's, so it goes unnamed. */
function gapsFor(gaps: readonly Gap[], clusters: ReadonlySet<string>): Gap[] {
  const days = new Map<string, Gap>();
  for (const { cluster, from, to, kind } of gaps) {
    const [meaning, canHideCost] = MEANINGS[kind];
    if (!clusters.has(cluster) && !canHideCost) continue;
    const name = clusters.has(cluster) ? cluster : OTHER_CLUSTERS;
    for (const date of datesBetween(from, to)) days.set(`${name}/${date}/${kind}`, dayGap(name, date, kind, meaning));
  }
  return joinGaps([...days.values()]);
}

/**
 * Returns one team's part of a statement. Each field is copied by name, so that a field added later cannot leak. The
 * bill and any whole-cluster price are left out, because they would reveal the other teams' cost. So is a revision's
 * reason, which is free text.
 */
export function teamPart(whole: Statement, team: string): Statement {
  const own = <Item extends { team: string }>(items: readonly Item[]): Item[] =>
    items.filter((item) => item.team === team);
  const { month, cluster, previous, revision, since, groups = {} } = whole;
  const charges = own(whole.charges);
  const clusters = new Set(charges.map((charge) => charge.cluster));
  const ofClusters = (values: Record<string, string>): Record<string, string> =>
    Object.fromEntries(Object.entries(values).filter(([name]) => clusters.has(name)));
  return {
    ...{ month, cluster, team, charges },
    clusters: [...clusters].sort(),
    groups: ofClusters(groups),
    timeZones: ofClusters(whole.timeZones),
    gaps: gapsFor(whole.gaps, clusters),
    priceDoubts: gapsFor(whole.priceDoubts ?? [], clusters),
    rates: whole.rates?.flatMap((rate) =>
      isHourly(rate) && rate.teams?.includes(team) ? { ...rate, teams: [team] } : [],
    ),
    budgets: own(whole.budgets ?? []),
    previous: { month: previous.month, hasGaps: previous.hasGaps, costs: own(previous.costs) },
    revision: revision && { number: revision.number, issuedAt: revision.issuedAt },
    since: since && {
      revision: { number: since.revision.number, issuedAt: since.revision.issuedAt },
      changes: own(since.changes),
    },
  };
}

/** Every team of which the statement has something to say. */
export function teamsIn({ charges, previous, since, budgets = [] }: Statement): string[] {
  const lists = [charges, previous.costs, since?.changes ?? [], budgets];
  return [...new Set(lists.flatMap((items) => items.map(({ team }) => team)))].sort();
}
