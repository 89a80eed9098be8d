export const MEMORY = 'memory-mb';

export const VCORES = 'vcores';

/** A quantity for each resource type, by YARN's name for it: `memory-mb`, `vcores`, `yarn.io/gpu`. */
export type Amounts = Record<string, number>;

/** The keys are spelled out, because V8 builds such an object several times faster than one with computed keys. */
export function amountsOf(memory: number, vcores: number): Amounts {
  return { 'memory-mb': memory, vcores };
}

export function addAmounts(sum: Amounts, amounts: Amounts): void {
  for (const resource in amounts) sum[resource] = (sum[resource] ?? 0) + (amounts[resource] as number);
}

export const GPU = 'yarn.io/gpu';
