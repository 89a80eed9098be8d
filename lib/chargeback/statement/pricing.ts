import { MINUTE_MS } from '../../base/calendar.js';
import { entryOf } from '../../base/collections.js';
import { shortHash } from '../../base/json.js';
import type { ChosenCluster } from '../../clusters/choose.js';
import { dayGap, type Gap, joinGaps, runAgainAdvice } from '../../clusters/gaps.js';
import { livedSeconds } from '../../clusters/lives.js';
import type { SurveyedDay } from '../../clusters/survey.js';
import { decides } from '../choose-list.js';
import type { PriceList, PriceLists } from '../price-lists.js';
import type { StoredCost } from '../stored-cost.js';
import { chargeAlike, pricedCluster, type Terms, termsOf } from '../terms.js';
import type { Rate, StatementScope } from './statement.js';

const NOT_KEPT = 'prices that were not kept';

/** Returns the price list to treat as a cluster's current one, instead of the stored one. */
export type GivenList = (cluster: string) => PriceList | undefined;

/** Gathers which prices stand behind a month's days, and where those are no longer the current ones. */
export class PricingTally {
  private readonly byPrice = new Map<string, Rate>();
  private readonly found: Gap[] = [];

  constructor(
    private readonly lists: PriceLists,
    private readonly givenFor: GivenList,
    private readonly scope: StatementScope,
  ) {}

  async addDay(
    day: SurveyedDay,
    cluster: ChosenCluster,
    cost: StoredCost | undefined,
    isBilled: boolean,
  ): Promise<void> {
    const { date, summary } = day;
    if (summary.source === 'import') return;
    const stored = await this.lists.current(cluster.name);
    const given = this.givenFor(cluster.name);
    const current = given ?? stored;
    const currentTerms = termsOf(current?.settings, pricedCluster(cluster, date), date);
    const { month, cluster: choice } = this.scope;
    const chosen = choice?.includes('*') ? `'${choice}'` : choice;
    const command = `"yarn-usage price --month ${month}${chosen ? ` --cluster ${chosen}` : ''}${given ? ' --config FILE' : ''}"`;
    const note = (kind: Gap['kind'], detail: string): unknown =>
      this.found.push(dayGap(cluster.name, date, kind, detail));
    const [row] = cost ?? [];
    if (!row) {
      if (currentTerms.price && !(isBilled && currentTerms.price.bill))
        note('not priced', `the current prices cover it; ${command} prices it`);
      return;
    }
    const own =
      (await this.lists.named(row.price_list)) ?? [stored, given].find((list) => pricedInRelease1(list, day, cluster));
    const terms =
      own &&
      termsOf(own.settings, { ...pricedCluster(cluster, date), group: row.cluster_group || cluster.group }, date);
    const price = terms ? describePrice(terms) : NOT_KEPT;
    const rate = entryOf(this.byPrice, `${cluster.group}\n${price}`, () => ({
      group: cluster.group,
      price,
      from: date,
      to: date,
      teams: [] as string[],
    }));
    rate.to = date;
    rate.teams = [...new Set([...rate.teams, ...(cost ?? []).map(({ team }) => team)])];

    if (current && !(terms && chargeAlike(terms, currentTerms))) {
      const isCovered = decides(current, cluster, date);
      note(
        'priced by other settings',
        isCovered
          ? `${command} prices it by the current ones`
          : 'the current prices do not cover it, so its cost stays',
      );
    }
    // A lost row for idle capacity is checked for here. Any other lost row shows in the count of apps.
    if (terms && !terms.sharesIdle && cost?.every(({ user }) => user !== '')) {
      note('in doubt', `its cost lacks the row for capacity that no app held; ${command} writes it again`);
    }
    if (row.basis !== 'hourly_rates' && !isBilled && isChargedTooLong(day, cluster)) {
      note(
        'in doubt',
        'release 0.1.0 charged the whole day, of which the cluster lived only a part; ' +
          runAgainAdvice('report', cluster.name),
      );
    }
    const isUnknown = summary.lived_seconds !== undefined && summary.vcores_count_containers === undefined;
    if (isUnknown && summary.apps && row.basis === 'largest_share' && terms?.countVcores === undefined) {
      note(
        'in doubt',
        `nothing tells whether its vcores only count containers, and they were charged; set countVcores and run ${command}`,
      );
    }
  }

  rates(): Rate[] {
    return [...this.byPrice.values()];
  }

  doubts(): Gap[] {
    return joinGaps(this.found);
  }
}

function isChargedTooLong({ date, summary }: SurveyedDay, { known }: ChosenCluster): boolean {
  if (!known || summary.lived_seconds !== undefined) return false;
  const day = known.calendar.day(date);
  const lived = livedSeconds(known.record, day);
  return !known.record.isGuessed && lived > 0 && lived * 1000 < day.end - day.start - MINUTE_MS;
}

/** Release 0.1.0 named no list, but hashed it into each summary. */
function pricedInRelease1(list: PriceList | undefined, { summary }: SurveyedDay, { known }: ChosenCluster): boolean {
  return summary.settings_hash === shortHash([summary.time_zone, known?.record.closeAfterMinutes, list?.settings]);
}

/** This has to parse the description, because that is all that a revision keeps of a price. */
export function isHourly({ price }: Rate): boolean {
  return !price.startsWith('The bill') && / an hour(,|$)/.test(price);
}

function describePrice({ price, currency, sharesIdle }: Terms): string {
  const { perHour, perDay, perMonth, bill } = price ?? {};
  const rates = Object.entries(perHour ?? {}).map(([resource, rate]) => `${resource} ${rate}`);
  const whole = perMonth === undefined ? `${perDay} ${currency} a day` : `${perMonth} ${currency} a month`;
  const typed = perHour ? `${rates.join(', ')} ${currency} an hour` : `${whole} for each cluster`;
  return (bill === undefined ? typed : `The bill at ${bill}`) + (sharesIdle ? ', with idle time shared' : '');
}
