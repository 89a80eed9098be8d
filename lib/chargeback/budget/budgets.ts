import { UserError } from '../../base/errors.js';
import { canonicalJson, parseJson } from '../../base/json.js';
import { decimalsOf, PRICE_DECIMALS, parseDecimal } from '../../base/money.js';
import { type Budgets, type ChargebackSettings, DEFAULT_CURRENCY } from '../../settings/chargeback.js';
import { changeJsonFile } from '../../store/change-file.js';
import type { Store } from '../../store/store.js';
import { BUDGETS_KEY } from '../../store/team-keys.js';
import { storedText } from '../../tables/csv.js';

const FORMAT = 1;

/** One settings file's budgets. They are kept apart from the price lists, as a budget is for all of a team's clusters. */
export interface BudgetList {
  currency: string;
  budgets: Budgets;
}

interface GivenList extends BudgetList {
  /** The clusters whose settings have given them. An empty name stands for settings that are for the whole store. */
  givenBy: string[];
}

export function budgetListOf(settings: ChargebackSettings | undefined): BudgetList | undefined {
  return settings?.budgets && { currency: settings.currency ?? DEFAULT_CURRENCY, budgets: settings.budgets };
}

/** Each team's budget for a month, in cents, by its name as the tables have it. */
export function amountsIn({ currency, budgets }: BudgetList, month: string): Map<string, bigint> {
  const amounts = new Map<string, bigint>();
  const perCent = 10n ** BigInt(PRICE_DECIMALS - decimalsOf(currency));
  for (const [team, budget] of Object.entries(budgets)) {
    const byMonth = typeof budget === 'object' ? budget : { [month]: budget };
    const from = Object.keys(byMonth)
      .sort()
      .findLast((each) => each <= month);
    const cents = from ? (parseDecimal(String(byMonth[from]), PRICE_DECIMALS) ?? 0n) / perCent : 0n;
    if (cents > 0n) amounts.set(storedText(team), cents);
  }
  return amounts;
}

function decode(body: Buffer | undefined): GivenList[] | undefined {
  if (!body) return [];
  const { format, lists } = parseJson(body) ?? {};
  const isSound = (list: Partial<GivenList> | null): boolean =>
    typeof list?.currency === 'string' && list.budgets instanceof Object && Array.isArray(list.givenBy);
  return format === FORMAT && Array.isArray(lists) && lists.every(isSound) ? lists : undefined;
}

/** Returns a list for each settings file that has given budgets, the newest last. */
export async function storedBudgets(store: Store): Promise<BudgetList[]> {
  const lists = decode(await store.get(BUDGETS_KEY));
  if (lists) return lists;
  throw new UserError(
    `${store.locate(BUDGETS_KEY)} is damaged, or from a newer version of yarn-usage. ` +
      'Upgrade, or replace it by running "yarn-usage price --config FILE" with settings that have budgets.',
  );
}

function withList(lists: GivenList[], list: BudgetList | undefined, giver: string): GivenList[] {
  const isSame = ({ currency, budgets }: BudgetList): boolean =>
    list !== undefined && canonicalJson({ currency, budgets }) === canonicalJson(list);
  // Every poll calls this, so an unchanged list must keep its place. Otherwise two files would overrule each other in
  // turn.
  if (lists.some((each) => each.givenBy.includes(giver) && isSame(each))) return lists;
  // Clusters that gave the same list are taken to share a file, so the change is theirs too.
  const others = lists.filter((each) => !each.givenBy.includes(giver) && !isSame(each));
  if (!list) return others;
  const givenBy = [...(lists.find(isSame)?.givenBy ?? []), giver];
  return [...(Object.keys(list.budgets).length > 0 ? others : []), { ...list, givenBy }];
}

/** Replaces the budgets that the same settings gave before. An empty list removes all budgets, whoever gave them. */
export async function adoptBudgets(store: Store, list: BudgetList | undefined, giver = ''): Promise<void> {
  await changeJsonFile(
    store,
    BUDGETS_KEY,
    (body) => ({ format: FORMAT, lists: decode(body) ?? [] }),
    (file) => ({ ...file, lists: withList(file.lists, list, giver) }),
  );
}
