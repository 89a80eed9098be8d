import { UNPRICED } from '../../analysis/usage.js';
import { compare, groupBy, total } from '../../base/collections.js';
import { counted } from '../../base/words.js';
import { commandFor } from '../commands.js';
import type { PageFigures } from '../figures/figures.js';
import type { Mover } from '../figures/movers.js';
import { dateRange, moneyWithSymbol, share, use } from '../format.js';
import { type Content, html, section } from '../html.js';
import { table, twoLines, withBar } from '../table.js';

const MOST_MOVERS = 8;
const LIKE_DAYS =
  ' Not all days are whole, so "Like days" scales the whole days before to the later ones, weekday by weekday. Other days add no change.';

const changeOf = ({ before, now }: Mover): number => now - before;

function signOf(move: Mover): string {
  if (changeOf(move) === 0) return '';
  return changeOf(move) > 0 ? '+' : '−';
}

function moversTable(moves: readonly Mover[], currency: string, isScaled: boolean): Content {
  const movers = moves
    .filter((move) => changeOf(move) !== 0)
    .sort((a, b) => Math.abs(changeOf(b)) - Math.abs(changeOf(a)) || compare(a.job, b.job))
    .slice(0, MOST_MOVERS);
  if (movers.length === 0) return false;
  const summed = (job: string, some: readonly Mover[]): Mover => {
    const [before, now] = [total(some.map((move) => move.before)), total(some.map((move) => move.now))];
    return { job, team: '', user: '', currency, before, now };
  };
  const rest = moves.filter((move) => !movers.includes(move));
  const others = rest.length > 0 ? [summed(counted(rest.length, 'other job'), rest)] : [];
  const unit = currency === UNPRICED ? ', GB-hours' : '';
  const figure = (value: number): string =>
    currency === UNPRICED ? use('memory', value) : moneyWithSymbol(value, currency);
  const change = (move: Mover): string => signOf(move) + figure(Math.abs(changeOf(move)));
  const largest = Math.abs(changeOf(movers[0] as Mover));
  return table<Mover>(
    movers,
    [
      { heading: 'Job', isText: true, cell: ({ job, user, team }) => twoLines(job, team && `${user}, ${team}`) },
      { heading: `${isScaled ? 'Like days' : 'Before'}${unit}`, cell: (move) => figure(move.before) },
      { heading: `Now${unit}`, cell: (move) => figure(move.now) },
      {
        heading: 'Change',
        value: changeOf,
        cell: (move) =>
          movers.includes(move)
            ? withBar(change(move), Math.abs(changeOf(move)) / largest, changeOf(move) > 0 ? 'up' : 'down')
            : change(move),
      },
      {
        heading: 'In percent',
        value: (move) => (move.before > 0 ? move.now / move.before : Number.MAX_SAFE_INTEGER),
        cell: (move) =>
          move.before === 0 && move.now > 0 ? 'new' : signOf(move) + share(Math.abs(changeOf(move)), move.before),
      },
    ],
    { noun: 'mover', shown: MOST_MOVERS, footer: [...others, summed('Total', moves)] },
  );
}

export function moversSection(figures: PageFigures): Content {
  const { now, before, moves, scaled } = figures.movers;
  const periods = `${dateRange(now)} against ${dateRange(before)}`;
  if (moves.length === 0) {
    const why = `Nothing can be compared. For a comparison of ${periods}, both periods need a whole day with use, priced alike, on the same day of the week.`;
    return section('movers', 'Biggest movers', why);
  }
  const byCurrency = groupBy(moves, ({ currency }) => currency);
  const tables = [...new Set([...figures.currencies, ...byCurrency.keys()])].map((currency) =>
    moversTable(byCurrency.get(currency) ?? [], currency, scaled.includes(currency)),
  );
  const isScaled = scaled.some((currency) => byCurrency.has(currency));
  const uncompared = figures.currencies.filter((currency) => !byCurrency.has(currency));
  const left = uncompared.map((currency) => ` Nothing in ${currency} has like days in both periods.`).join('');
  return section(
    'movers',
    'Biggest movers',
    `${periods}.${isScaled ? LIKE_DAYS : ''} ${tables.some(Boolean) ? 'A job that changed team is listed under both.' : 'No job changed.'}${left}`,
    html`${tables}<p class="foot">${commandFor(figures, 'top --by team,user,job --compare --limit all', now)} lists every job.</p>`,
  );
}
