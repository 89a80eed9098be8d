import { weekdayOf } from '../analysis/periods.js';
import { UNKNOWN as UNKNOWN_NAME } from '../analysis/usage.js';
import { total } from '../base/collections.js';
import { counted } from '../base/words.js';
import { IDLE, UNMEASURED } from '../settings/chargeback.js';
import type { Consumer } from './figures/figures.js';
import { sumDaily } from './figures/series.js';
import type { DateStatus } from './figures/statuses.js';
import { atLeast, longDate, monthName, shortDate, UNKNOWN_MARK, WEEKDAYS } from './format.js';
import { type Html, html } from './html.js';

/** The style sheet has this many colours. */
const COLOURS = 7;
/** Past this, bars get too thin for gaps between them, and the axis names months. */
const MOST_BARS = 62;
const HEIGHT = 1000;
const MOST_TICKS = 14;
const LONGEST_NAME = 32;

export interface DailyChart {
  label: string;
  consumers: readonly Consumer[];
  /** Which of their series. */
  measure: string;
  statuses: readonly DateStatus[];
  isLacking: (day: DateStatus) => boolean;
  /** How much of the measure makes one unit of the axis. */
  unit: number;
  unitName?: string;
  tick: (units: number) => string;
  exact: (value: number) => string;
  capacity?: Float64Array;
}

interface Layer {
  name: string;
  colour: string;
  values: Float64Array;
}

/** Cost that belongs to no team is pale and on top, so that the teams' own costs share one baseline. */
const BACKGROUND = new Map([
  [UNKNOWN_NAME, 'unknown'],
  [IDLE, 'idle'],
  [UNMEASURED, 'unmeasured'],
]);

/** The largest get a colour each. Those that lead the page keep theirs from one chart to the next. */
function layersOf({ consumers, measure }: DailyChart): Layer[] {
  const drawn = (some: readonly Consumer[], colourOf: (consumer: Consumer) => string): Layer[] =>
    some.flatMap((consumer) => {
      const values = consumer.daily.get(measure);
      return values ? { name: consumer.name, colour: colourOf(consumer), values } : [];
    });
  const named = consumers.filter(({ name }) => !BACKGROUND.has(name));
  const sizes = new Map(named.map((consumer) => [consumer, total(consumer.daily.get(measure) ?? [])]));
  const ranked = [...sizes]
    .filter(([, size]) => size > 0)
    .sort((a, b) => b[1] - a[1])
    .map(([consumer]) => consumer);
  const [largest, rest] = [ranked.slice(0, COLOURS), ranked.slice(COLOURS)];
  const newcomers = largest.filter((consumer) => named.indexOf(consumer) >= COLOURS);
  const owners = named.slice(0, COLOURS).map((leader) => (largest.includes(leader) ? leader : newcomers.shift()));
  const restName = rest.length === 1 ? (rest[0]?.name as string) : counted(rest.length, 'other');
  const restValues = sumDaily(rest).get(measure);
  return [
    ...drawn(largest, (consumer) => `c${owners.indexOf(consumer)}`),
    ...(restValues ? [{ name: restName, colour: 'others', values: restValues }] : []),
    ...drawn(
      consumers.filter(({ name }) => BACKGROUND.has(name)),
      ({ name }) => BACKGROUND.get(name) as string,
    ),
  ];
}

/** The smallest round step of which five reach a value. */
function stepFor(most: number): number {
  const power = 10 ** Math.floor(Math.log10(most / 5));
  return power * ([1, 2, 5].find((times) => 5 * times * power >= most) ?? 10);
}

/**
 * Stacked days, under a line for the capacity. The drawing stretches to any width and holds no text, so one serves a
 * phone and a sheet of paper. Each day's exact values appear without a script.
 */
export function dailyChart(chart: DailyChart): Html {
  const { label, statuses, isLacking, unit, unitName, tick, capacity } = chart;
  const layers = layersOf(chart);
  const sums = statuses.map((_, day) => total(layers.map(({ values }) => values[day] as number)));
  const most = Math.max(...sums, ...(capacity ?? []).filter(Number.isFinite)) / unit || 1;
  const step = stepFor(most);
  const steps = Math.ceil(most / step);
  const heightOf = (value: number): number => Math.round(HEIGHT * (1 - value / unit / (steps * step)));

  const width = statuses.length <= MOST_BARS ? 0.76 : 1;
  const tops = statuses.map(() => 0);
  const bars = layers.map(({ colour, values }) => {
    const pieces = tops.map((base, day) => {
      tops[day] = base + (values[day] as number);
      const [bottom, top] = [heightOf(base), heightOf(tops[day])];
      return bottom > top
        ? `M${(day + (1 - width) / 2).toFixed(width < 1 ? 2 : 0)} ${top}h${width}V${bottom}h-${width}z`
        : '';
    });
    return html`<path class="${colour}" d="${pieces.join('')}"/>`;
  });
  const line = Array.from(capacity ?? [], (value, day) =>
    value > 0 ? `${(capacity?.[day - 1] ?? 0) > 0 ? 'V' : `M${day} `}${heightOf(value)}h1` : '',
  ).join('');
  const grid = Array.from({ length: steps + 1 }, (_, index) => html`<span>${tick((steps - index) * step)}</span>`);
  const days = statuses.map((status, day) => {
    const marks = [isLacking(status) && 'lacking', 2 * day >= statuses.length && 'late'].filter(Boolean).join(' ');
    return html`<i class="${marks}" tabindex="-1" data-tip="${tipOf(chart, layers, day, sums[day] as number)}"></i>`;
  });
  return html`<ul class="legend">${unitName && html`<li><b>${unitName}</b></li>`}
${layers.map(({ name, colour }) => html`<li><i class="${colour}"></i><span>${name}</span></li>`)}
${line && html`<li><i class="line"></i>Capacity</li>`}${statuses.some(isLacking) && html`<li><i class="lacking"></i>Not all known</li>`}
</ul>
<div class="chart" role="img" aria-label="${label}. The table of days has the totals."><div class="grid">${grid}</div>
<svg viewBox="0 0 ${statuses.length} ${HEIGHT}" preserveAspectRatio="none">${bars}${line && html`<path class="capacity" d="${line}"/>`}</svg>
<div class="days">${days}</div><div class="ticks">${ticksOf(statuses.map(({ date }) => date))}</div></div>`;
}

function tipOf(chart: DailyChart, layers: Layer[], day: number, sum: number): string {
  const { statuses, isLacking, exact, capacity, unitName = '' } = chart;
  const status = statuses[day] as DateStatus;
  const whole = atLeast(isLacking(status), sum, exact(sum));
  const brief = (name: string): string =>
    name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME).toWellFormed()}…` : name;
  const offered = capacity?.[day] ?? 0;
  return [
    [longDate(status.date), ...status.kinds].join(', '),
    `Total: ${whole === UNKNOWN_MARK ? 'not known' : `${whole} ${unitName}`.trim()}`,
    ...layers.flatMap(({ name, values }) => (values[day] ? `${brief(name)}: ${exact(values[day])}` : [])),
    ...(offered > 0 ? [`Capacity: ${exact(offered)}`] : []),
  ].join('\n');
}

function ticksOf(dates: readonly string[]): Html[] {
  const isByMonth = dates.length > MOST_BARS;
  const candidates = [...dates.entries()].filter(([, date]) => !isByMonth || date.endsWith('-01'));
  const step = Math.ceil(candidates.length / MOST_TICKS);
  return candidates
    .filter((_, index) => index % step === 0)
    .map(([day, date]) => {
      const lines = isByMonth ? [monthName(date), date.slice(0, 4)] : [WEEKDAYS[weekdayOf(date)], shortDate(date)];
      return html`<span style="left:${((100 * (day + 0.5)) / dates.length).toFixed(2)}%">${lines.join('\n')}</span>`;
    });
}
