import type { PageFigures } from './figures/figures.js';
import type { Resource, Sums } from './figures/sums.js';
import { amount, atLeast, moneyWithSymbol, share, UNITS, UNKNOWN_MARK, use } from './format.js';
import type { PageColumn } from './table.js';

/** `Cost`, or `Cost in EUR` beside another currency. */
export function headingIn(heading: string, currency: string, { currencies }: PageFigures): string {
  return currencies.length > 1 ? `${heading} in ${currency}` : heading;
}

export function costCell({ cost, lacksCost }: Pick<Sums, 'cost' | 'lacksCost'>, currency: string): string {
  const cents = cost[currency];
  if (cents !== undefined) return moneyWithSymbol(cents, currency, lacksCost);
  // Amounts in another currency carry the mark for what is not known.
  return lacksCost && Object.keys(cost).length === 0 ? UNKNOWN_MARK : '';
}

export function costColumns(figures: PageFigures): PageColumn<Sums>[] {
  return figures.currencies.map((currency) => ({
    heading: headingIn('Cost', currency, figures),
    cell: (row) => costCell(row, currency),
  }));
}

export function useColumn(resource: Resource): PageColumn<Sums> {
  const isLacking = (row: Sums): boolean => row.lacksUse || (resource === 'gpus' && row.lacksRuns);
  return { heading: UNITS[resource].name, cell: (row) => use(resource, row[resource], isLacking(row)) };
}

export function runsCell({ runs, lacksRuns, lacksUse }: Sums): string {
  return atLeast(lacksRuns || lacksUse, runs, amount(runs));
}

export interface Shares {
  heading: string;
  /** Undefined for a part with no cost on record. */
  fractionOf(part: Pick<Sums, 'cost' | 'memory'>): number | undefined;
  cell(part: Pick<Sums, 'cost' | 'memory'>): string;
}

/** Shares are of the page's cost, or of its memory where there is no one currency. */
export function sharesOf({ currencies, total }: PageFigures): Shares {
  const currency = currencies.length === 1 ? currencies[0] : undefined;
  const fractionOf: Shares['fractionOf'] = (part) => {
    const [own, all] = [part, total].map((sums) => Number(currency ? sums.cost[currency] : sums.memory));
    const fraction = (own as number) / (all as number);
    return Number.isFinite(fraction) ? fraction : undefined;
  };
  return {
    heading: currency ? 'Share of cost' : 'Share of memory',
    fractionOf,
    cell: (part) => {
      const fraction = fractionOf(part);
      return fraction === undefined ? UNKNOWN_MARK : share(fraction, 1);
    },
  };
}
