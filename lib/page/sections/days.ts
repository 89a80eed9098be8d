import { groupBy } from '../../base/collections.js';
import { counted } from '../../base/words.js';
import type { Gap } from '../../clusters/gaps.js';
import { commandFor } from '../commands.js';
import type { PageFigures } from '../figures/figures.js';
import { type DateStatus, type ShownStatus, STATUSES } from '../figures/statuses.js';
import { amount, atLeast, dateRange, longDate, moneyWithSymbol, monthName, shortDate, use } from '../format.js';
import { type Content, type Html, html, section } from '../html.js';
import { headingIn } from '../sums-columns.js';
import { type PageColumn, table, twoLines } from '../table.js';

/** Each status has a mark as well as a colour, so that it can be told apart in grey print. */
const LEGEND: Record<ShownStatus, { mark: string; meaning: string }> = {
  missing: { mark: '×', meaning: 'no report' },
  partial: { mark: '!', meaning: 'apps are missing' },
  doubtful: { mark: '?', meaning: 'to be written again, or counted twice' },
  open: { mark: '…', meaning: 'still running' },
  imported: { mark: '*', meaning: "the old tool's estimate" },
  estimated: { mark: '~', meaning: 'in part prorated' },
  complete: { mark: '', meaning: 'measured throughout' },
  empty: { mark: '–', meaning: 'no cluster is known' },
};
const MOST_IN_A_STRIP = 14;
const MOST_GAPS = 300;

function calendarOf(statuses: readonly DateStatus[]): Content {
  if (statuses.length <= MOST_IN_A_STRIP) {
    const cells = statuses.map(
      ({ date, status }) => html`<i class="${status}" title="${status}">${shortDate(date)} ${LEGEND[status].mark}</i>`,
    );
    return html`<div class="strip">${cells}</div>`;
  }
  const cell = ({ date, status }: DateStatus): Html => {
    const day = Number(date.slice(8));
    return html`<i class="${status}" style="grid-column:${day + 1}" title="${shortDate(date)}: ${status}"><span>${day}</span>${LEGEND[status].mark}</i>`;
  };
  return [...groupBy(statuses, ({ date }) => date.slice(0, 7))].map(
    ([month, days]) => html`<div><b>${monthName(month)} ${month.slice(0, 4)}</b>${days.map(cell)}</div>`,
  );
}

/** A date, or all of them for the total. */
interface Span extends Pick<DateStatus, 'lacksUse' | 'lacksCost'> {
  day?: DateStatus;
  people: number;
  sum: (measure: string) => number;
}

export function daysSection(figures: PageFigures): Content {
  const { statuses, total, people, currencies, lacksUse, lacksCost } = figures;
  const memoryOfPeople = people.flatMap(({ daily }) => daily.get('memory') ?? []);
  const days = statuses.map(
    (day, index): Span => ({
      ...day,
      day,
      people: memoryOfPeople.reduce((count, series) => count + Math.sign(series[index] as number), 0),
      sum: (measure) => total.daily.get(measure)?.[index] ?? 0,
    }),
  );
  const all: Span = {
    ...{ lacksUse, lacksCost, people: people.length },
    sum: (measure) => total.daily.get(measure)?.reduce((sum, value) => sum + value) ?? 0,
  };
  const costIn = (currency: string): PageColumn<Span> => ({
    heading: headingIn('Cost', currency, figures),
    cell: (span) => moneyWithSymbol(span.sum(currency), currency, span.lacksCost),
  });
  const list = table<Span>(
    days.toReversed(),
    [
      {
        heading: 'Day',
        isText: true,
        value: ({ day }) => day && Date.parse(day.date),
        cell: ({ day }) => (day ? html`<time>${longDate(day.date)}</time>` : `All ${counted(days.length, 'day')}`),
      },
      { heading: 'Status', isText: true, cell: ({ day }) => day && (day.kinds.join(', ') || day.status) },
      ...currencies.map(costIn),
      { heading: 'GB-hours', cell: (span) => use('memory', span.sum('memory'), span.lacksUse) },
      { heading: 'vcore-hours', cell: (span) => use('vcores', span.sum('vcores'), span.lacksUse) },
      { heading: 'People', cell: (span) => atLeast(span.lacksUse, span.people, amount(span.people)) },
    ],
    { noun: 'day', shown: 7, footer: [all] },
  );
  const present = STATUSES.toReversed().filter((status) => statuses.some((day) => day.status === status));
  return section(
    'days',
    'Day by day',
    'A day has the worst status of any of its clusters.',
    html`<div class="calendar">${calendarOf(statuses)}</div>
<ul class="legend">${present.map((status) => html`<li><i class="${status}">${LEGEND[status].mark}</i>${status}: ${LEGEND[status].meaning}</li>`)}</ul>${list}`,
  );
}

export function gapsSection(figures: PageFigures): Content {
  const { gaps, clusters } = figures;
  if (gaps.length === 0) return false;
  const isMild = ({ kind }: Gap): number => Number(kind === 'estimated' || kind === 'provisional');
  const list = table<Gap>(
    gaps.toSorted((a, b) => isMild(a) - isMild(b) || Date.parse(b.from) - Date.parse(a.from)).slice(0, MOST_GAPS),
    [
      {
        heading: 'Days',
        isText: true,
        value: (gap) => Date.parse(gap.from),
        cell: (gap) => twoLines(html`<time>${dateRange(gap)}</time>`, clusters.length > 1 && gap.cluster),
      },
      { heading: 'Status', isText: true, cell: (gap) => html`<span class="whole">${gap.kind}</span>` },
      { heading: 'Why', isText: true, cell: (gap) => gap.detail },
    ],
    { noun: 'reason', shown: 8 },
  );
  const more =
    gaps.length > MOST_GAPS &&
    html` This leaves out ${counted(gaps.length - MOST_GAPS, 'older or milder case')}; see the notes of ${commandFor(figures, 'top')}.`;
  return section(
    'gaps',
    'Why some days are not whole',
    html`The figures hold all that is known of each day, and no more.${more}`,
    list,
  );
}
