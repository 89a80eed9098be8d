import { datesBetween } from '../../base/calendar.js';
import { greatest } from '../../base/collections.js';
import { formatMoney, money, sum } from '../../base/money.js';
import { daysOfMonth } from '../../base/month.js';
import { counted } from '../../base/words.js';
import { type CostedDay, FEWEST_DAYS, FIRM_DAYS, type Forecast, Forecaster, type Outlook } from './forecast.js';

const WARNING_PERCENT = 80;

/** A team's cost for a month on all clusters, compared with its budget. It holds nothing of any other team. */
export interface BudgetStatus {
  team: string;
  month: string;
  currency: string;
  /** In cents, like all money here. */
  budget: bigint;
  /** The month so far. Undefined if no day of it has a cost. */
  spent?: bigint;
  /** The last day that has a cost. */
  through?: string;
  /** Undefined if the month is over, or too little is known. */
  forecast?: Forecast;
  isOver: boolean;
  /** Days before today whose cost is not all in `spent`. */
  lackingDays: number;
  /** Two of the store's clusters hold the same apps. */
  isDoubled?: boolean;
  /** The team's cost in other currencies, which does not count towards the budget. */
  otherCosts: { currency: string; cost: bigint }[];
}

/** `costs` are in `currency`, which is undefined for a day that has no cost. */
export interface BudgetDay extends CostedDay {
  currency: string | undefined;
}

export interface BudgetMonth extends Outlook {
  currency: string;
  amounts: ReadonlyMap<string, bigint>;
  isDoubled?: boolean;
  /** The days of the month, and of the weeks before today. */
  days: readonly BudgetDay[];
}

export function budgetStatusesOf({ currency, amounts, isDoubled, days, ...outlook }: BudgetMonth): BudgetStatus[] {
  const { month, today, discoveredUntil = today } = outlook;
  const { from, to } = daysOfMonth(month);
  const isOver = today > to;
  const inMonth = days.filter(({ date }) => date >= from && date <= to);
  const currencies = [...new Set(inMonth.flatMap((day) => day.currency ?? []))].sort();
  const comparable = days.map(
    (day): CostedDay =>
      (day.currency ?? currency) === currency ? day : { ...day, state: 'unpriced', costs: new Map() },
  );
  // On its first day a month has no cost yet, and is forecast all the same.
  const isPriced =
    currencies.includes(currency) || !comparable.some(({ date, state }) => date >= from && state === 'unpriced');
  const forecaster = new Forecaster(comparable, outlook);
  const through = inMonth.flatMap((day) => (day.currency ? day.date : [])).reduce(greatest, '') || undefined;
  const lacking = new Set(inMonth.flatMap(({ state, date }) => (state === 'whole' ? [] : date)));
  const lackingDays = datesBetween(from, to).filter(
    (date) => date < today && (lacking.has(date) || date >= discoveredUntil),
  ).length;
  return [...amounts].map(([team, budget]): BudgetStatus => {
    const costIn = (wanted: string): bigint =>
      sum(inMonth.map((day) => (day.currency === wanted && day.costs.get(team)) || 0n));
    return {
      ...{ team, month, currency, budget, through, isOver, isDoubled, lackingDays },
      spent: currencies.includes(currency) ? costIn(currency) : undefined,
      forecast: isOver || !isPriced ? undefined : forecaster.forecast(team),
      otherCosts: currencies
        .map((other) => ({ currency: other, cost: other === currency ? 0n : costIn(other) }))
        .filter(({ cost }) => cost > 0n),
    };
  });
}

/** Rounded down, so that 100 is shown only once it is reached. */
export function percentOf(cost: bigint, { budget }: BudgetStatus): number {
  return Number((100n * cost) / budget);
}

export type Level = 'reached_80' | 'reached_100' | 'forecast_over';

export function hasReached(status: BudgetStatus, level: Level): boolean {
  const { spent = 0n, forecast, budget } = status;
  if (level === 'forecast_over') return (forecast?.firmCost ?? 0n) > budget;
  return percentOf(spent, status) >= (level === 'reached_80' ? WARNING_PERCENT : 100);
}

/** Describes the status in a few words. */
export function describeBudgetStatus(status: BudgetStatus): string {
  const { spent, forecast, budget, isOver, lackingDays, otherCosts } = status;
  if (hasReached(status, 'reached_100')) return spent === budget ? 'Used up' : 'Over budget';
  if (hasReached(status, 'forecast_over')) return 'Forecast to go over';
  if (forecast && forecast.cost > budget) return 'May go over';
  if (!isOver && hasReached(status, 'reached_80')) return `${WARNING_PERCENT}% reached`;
  const isKnown = isOver ? spent !== undefined : forecast !== undefined;
  if (!isKnown || otherCosts.length > 0) return 'Not known';
  if (!isOver) return 'On course';
  return lackingDays === 0 ? 'Within budget' : 'Within, as far as known';
}

/** For programs. Money is decimal text, and what is not known is left out. */
export interface BudgetFigures extends Pick<BudgetStatus, 'team' | 'month' | 'currency' | 'through' | 'lackingDays'> {
  budget: string;
  spent?: string;
  forecast?: string;
}

export function budgetFiguresOf(status: BudgetStatus): BudgetFigures {
  const { team, month, currency, through, lackingDays, budget, spent, forecast } = status;
  return {
    ...{ team, month, currency, through, lackingDays },
    budget: formatMoney(budget, currency),
    spent: spent === undefined ? undefined : formatMoney(spent, currency),
    forecast: forecast && formatMoney(forecast.cost, currency),
  };
}

/** Returns the headings, and a row for each team. The first and last columns are text, and the rest are figures. */
export function budgetTable(statuses: readonly BudgetStatus[]): string[][] {
  const [{ currency, isOver } = { currency: '', isOver: false }] = statuses;
  const isOneCurrency = statuses.every((each) => each.currency === currency);
  const beside = (cost: bigint | undefined, status: BudgetStatus, mark = ''): string[] =>
    cost === undefined ? ['unknown', ''] : [mark + money(cost, status.currency), `${percentOf(cost, status)}%`];
  const rows = statuses.map((each) => [
    each.team,
    money(each.budget, each.currency) + (isOneCurrency ? '' : ` ${each.currency}`),
    ...beside(each.spent, each),
    ...(isOver ? [] : beside(each.forecast?.cost, each, each.forecast?.isRough ? '~' : '')),
    describeBudgetStatus(each),
  ]);
  const headings = isOver ? ['Spent', 'Used'] : ['So far', 'Used', 'Forecast', 'Of budget'];
  return [['Team', isOneCurrency ? `Budget ${currency}` : 'Budget', ...headings, 'Standing'], ...rows];
}

/** What a reader of that table must know. */
export function budgetNotes(statuses: readonly BudgetStatus[]): string[] {
  const [first] = statuses;
  if (!first) return [];
  const { month, through, lackingDays, isOver } = first;
  const notes = [
    through
      ? `A budget is compared with the team's cost on all clusters, from ${month}-01 to ${through}.`
      : `No day of ${month} has a cost yet.`,
  ];
  if (lackingDays > 0) {
    const estimate = isOver ? '' : ' Where they have a price, the forecast takes them as usual days.';
    notes.push(
      `The cost of ${counted(lackingDays, 'day')} is not all known, so the amount spent may be too low.${estimate}`,
    );
  }
  if (first.isDoubled) notes.push('Some cost may be counted twice, as one cluster is stored under two names.');
  if (statuses.some(({ forecast }) => forecast?.isRough)) {
    notes.push(`A forecast marked ~ is rough, as some of it rests on fewer than ${FIRM_DAYS} whole days.`);
  }
  if (!isOver && statuses.some(({ forecast }) => !forecast)) {
    notes.push(`A forecast needs ${FEWEST_DAYS} whole days with a price, after the team's first.`);
  }
  for (const { team, otherCosts } of statuses.filter(({ otherCosts }) => otherCosts.length > 0)) {
    const amounts = otherCosts.map(({ cost, currency }) => `${money(cost, currency)} ${currency}`);
    notes.push(
      `${team} also has ${amounts.join(' and ')}, which does not count towards its budget, as nothing is converted.`,
    );
  }
  return notes;
}
