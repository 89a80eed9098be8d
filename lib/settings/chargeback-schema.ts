import * as z from 'zod';
import { isDate } from '../base/calendar.js';
import { decimalsOf, PRICE_DECIMALS, parseDecimal } from '../base/money.js';
import { listOf, type Patterns, patternsOverlap } from '../base/patterns.js';
import { MEMORY } from '../base/resources.js';
import {
  type Amount,
  type Budgets,
  type ChargebackSettings,
  DEFAULT_CURRENCY,
  IDLE,
  MEMORY_GB,
  type Price,
  RESERVED_TEAMS,
  STANDARD_RESOURCES,
  UNASSIGNED,
} from './chargeback.js';
import { CLUSTER_CHOICE } from './settings.js';

const MAX_AMOUNT = 1e15;
const CURRENCY_RULE = 'must be an ISO 4217 code, such as USD';
const DAY_RULE = 'must be a day, written as YYYY-MM-DD';

const date = z.string(DAY_RULE).refine(isDate, DAY_RULE);

const amount = z.custom<Amount>(
  (value) =>
    (typeof value === 'number' || typeof value === 'string') &&
    Number(value) < MAX_AMOUNT &&
    (parseDecimal(String(value), PRICE_DECIMALS) ?? -1n) >= 0n,
  'must be an amount such as 42000 or 0.04: not negative, below 10^15, with no comma, space or currency sign',
);

/** An amount such as 42.000, which could be 42 or 42 thousand. The settings file passes it on as text. */
export const AMBIGUOUS_AMOUNT = /^\+?0*[1-9]\d{0,2}\.\d{3}$/;

const wholeCost = amount.refine(
  (value) => typeof value !== 'string' || !AMBIGUOUS_AMOUNT.test(value),
  'is ambiguous, as a point can also group thousands: write 42000 with no point, or 42.1250 with four decimals',
);

// YAML reads 00417 as the number 417, so a number cannot be taken for the name that was meant.
const name = z
  .string({
    error: ({ input }) =>
      input === undefined || input === null ? 'is missing' : 'must be text; put a number in quotes',
  })
  .trim()
  .min(1, 'must not be empty')
  .refine((text) => !/^[“”„‟‘’‚«»`´]|[“”‘’«»`´]$/.test(text), 'is in curly quotes; use straight ones, or none')
  .refine((text) => !/[\p{Cc}\u200B\u2060\uFEFF\uFFFD]/u.test(text), 'holds a line break or an invisible character');

// A team's name may need a joiner or a direction mark. In a pattern, one only keeps it from matching.
const visibleName = name.refine((text) => !/\p{Cf}/u.test(text), 'holds an invisible character; type it again');

const pattern = visibleName
  .refine(
    (text) => !/[,;，、；\s]|^[-–—•]/.test(text),
    'holds several names, or a stray dash; write a list as [one, two], or with "- " before each line (* matches a space)',
  )
  .refine((text) => !/[?[\]|^]/.test(text), 'can have * for any run of characters, and no other wildcard');

const clusterPattern = pattern.refine(
  (text) => CLUSTER_CHOICE.test(text),
  'can match no cluster: a name has only letters, digits, ".", "_" and "-"',
);

/** One name stands for a list of one. A union would report neither form's own error. */
function patterns(item: z.ZodType<string>, least = 1): z.ZodType<Patterns> {
  const list = z.array(item, 'must be a name or a list of names');
  return z.preprocess(
    (value) => (typeof value === 'string' || typeof value === 'number' ? [value] : value),
    list.min(least, 'is empty, so it would match nothing; name something or leave it out'),
  );
}

const BILL_RULE = 'must be s3://bucket/prefix, a folder, or a .csv file';

/** The address is normalised, because the store files its extracts of a bill under it. */
const bill = visibleName
  .refine((text) => /^s3[an]?:\/\/[^/:@]+(\/|$)/i.test(text) || !/^\w\w+:/.test(text), BILL_RULE)
  .refine((text) => !/\.(xlsx?|ods|pdf)$/i.test(text), 'must be saved as CSV, with the columns cluster, day and amount')
  .transform((text) =>
    text
      .replace(/^s3[an]?:/i, 's3:')
      .replace(/(?<=[^:/])\/+/g, '/')
      .replace(/(?<=.)\/$/, ''),
  );

const clusterTags = z
  .record(visibleName, patterns(visibleName), 'must give a value for each tag, such as { team: risk }')
  .refine((tags) => Object.keys(tags).length > 0, 'is empty; name a tag or leave it out');

const price = z
  .strictObject({
    from: date,
    clusters: patterns(clusterPattern).optional(),
    perHour: z
      .record(z.string(), amount, 'must give a rate for each resource, such as { vcores: 0.04, memory-gb: 0.005 }')
      .refine((rates) => Object.keys(rates).length > 0, 'must give a rate for at least one resource')
      .optional(),
    perDay: wholeCost.optional(),
    perMonth: wholeCost.optional(),
    bill: bill.optional(),
  })
  .refine(
    ({ perHour, perDay, perMonth, bill }) =>
      [perHour, perDay, perMonth, bill].filter((given) => given !== undefined).length === 1,
    'needs exactly one of perHour, perDay, perMonth and bill',
  );

const teamRule = z
  .strictObject({
    name: name.refine((text) => !RESERVED_TEAMS.includes(text), 'is kept for cost that belongs to no team'),
    users: patterns(pattern).optional(),
    queues: patterns(pattern).optional(),
    tags: patterns(pattern).optional(),
    clusters: patterns(clusterPattern).optional(),
    clusterTags: clusterTags.optional(),
    from: date.optional(),
    until: date.optional(),
  })
  .refine(({ from, until }) => !from || !until || from <= until, { path: ['until'], message: 'is before from' });

const jobRule = z
  .strictObject({ name: name.optional(), names: patterns(visibleName).optional(), tags: patterns(pattern).optional() })
  .refine((rule) => rule.tags || (rule.name && rule.names), 'needs tags, or a name and the names of its apps');

const budgets = z.record(
  z.string(),
  z.custom<Budgets[string]>(),
  'must give each team its amount for a month, such as { finance: 5000, risk: 1200 }',
);

function budgetAmountProblem(value: unknown, currency: string): string | undefined {
  const { error } = wholeCost.safeParse(value);
  if (error) return error.issues[0]?.message;
  const cents = parseDecimal(
    String(value)
      .replace(/(\.\d*?)0+$/, '$1')
      .replace(/\.$/, ''),
    decimalsOf(currency),
  );
  if (cents === undefined) return `has more decimals than ${currency} has`;
  return cents === 0n ? 'must be more than 0; for no budget, leave the team out' : undefined;
}

/** Each problem with its path under `budgets`. */
function* budgetProblems(settings: ChargebackSettings): Generator<[path: string[], message: string | undefined]> {
  const { budgets = {}, teams = [], currency = DEFAULT_CURRENCY } = settings;
  const names = [...teams.map((rule) => rule.name), UNASSIGNED, IDLE];
  const loosely = (text: string): string =>
    text
      .normalize('NFKC')
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]/gu, '');
  for (const [team, budget] of Object.entries(budgets)) {
    if (!names.includes(team)) {
      const meant = names.find((each) => loosely(each) === loosely(team));
      // In braces, 5,000 is the amount 5 and then a key 000.
      const hint = budget === null ? '; write TEAM: AMOUNT, with no comma in the amount' : '';
      yield [[team], `is for a team that no rule in teams names${meant ? `; it is spelt ${meant} there` : hint}`];
    } else if (typeof budget !== 'object' || budget === null) {
      yield [[team], budgetAmountProblem(budget, currency)];
    } else {
      const monthRule = 'must be an amount, or one for each month from which it holds, such as { 2026-07: 5000 }';
      if (Object.keys(budget).length === 0) yield [[team], monthRule];
      for (const [month, value] of Object.entries(budget)) {
        yield isDate(`${month}-01`) ? [[team, month], budgetAmountProblem(value, currency)] : [[team], monthRule];
      }
    }
  }
}

function overlap(a: Price, b: Price): boolean {
  if (a.from !== b.from) return false;
  if (!a.clusters && !b.clusters) return true;
  return listOf(a.clusters).some((one) => listOf(b.clusters).some((other) => patternsOverlap(one, other)));
}

/** Another maker's `domain/name` passes here, and is checked against the cluster when a day is priced. */
function resourceProblem(resource: string, custom: readonly string[]): string | undefined {
  if (resource === MEMORY) return `is not priced; give the rate for ${MEMORY_GB}, which is 1,024 MB`;
  if (STANDARD_RESOURCES.includes(resource) || custom.includes(resource)) return undefined;
  if (resource.includes('/') && !/^yarn\b/i.test(resource)) return undefined;
  return `is not a known resource; use ${STANDARD_RESOURCES.join(', ')}, or list your own in customResources`;
}

export const chargebackSchema: z.ZodType<ChargebackSettings> = z
  .strictObject({
    currency: z
      .string(CURRENCY_RULE)
      .trim()
      .toUpperCase()
      .refine((code) => Intl.supportedValuesOf('currency').includes(code), CURRENCY_RULE)
      .optional(),
    prices: z.array(price, 'must be a list of prices; an empty one, [], turns chargeback off'),
    idle: z.enum(['separate', 'shared'], 'must be separate or shared').optional(),
    teams: z.array(teamRule, 'must be a list of rules, such as { name: finance, users: [alice] }').optional(),
    jobs: z.array(jobRule, 'must be a list of rules, such as { name: nightly, names: ["load-*"] }').optional(),
    serviceAccounts: patterns(pattern, 0).optional(),
    countVcores: z.boolean('must be true or false').optional(),
    customResources: z.array(name).optional(),
    // A key whose lines are all commented out is null.
    budgets: z.preprocess((value) => (value === null ? {} : value), budgets.optional()),
  })
  .superRefine((settings, context) => {
    const { prices, customResources = [] } = settings;
    for (const [path, message] of budgetProblems(settings)) {
      if (message) context.addIssue({ code: 'custom', path: ['budgets', ...path], message });
    }
    prices.forEach((each, index) => {
      const earlier = prices.findIndex((other) => overlap(other, each));
      if (earlier >= 0 && earlier < index) {
        const message = `overlaps prices[${earlier}]: both start on ${each.from} and can cover the same cluster`;
        context.addIssue({ code: 'custom', path: ['prices', index], message });
      }
      for (const resource of Object.keys(each.perHour ?? {})) {
        const message = resourceProblem(resource, customResources);
        if (message) context.addIssue({ code: 'custom', path: ['prices', index, 'perHour', resource], message });
      }
    });
  });
