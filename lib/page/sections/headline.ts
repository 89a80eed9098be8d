import { counted } from '../../base/words.js';
import type { Gap } from '../../clusters/gaps.js';
import { isRealTeam, type PageFigures } from '../figures/figures.js';
import { type Resource, sumMoney } from '../figures/sums.js';
import { amount, atLeast, moneyWithSymbol, share, UNITS, UNKNOWN_MARK, use } from '../format.js';
import { type Content, type Html, html } from '../html.js';
import { headingIn } from '../sums-columns.js';

/** What each kind of day does to the figures. `estimated` does too little to warn of. */
const WARNINGS: Partial<Record<Gap['kind'], [what: string, effect: string]>> = {
  missing: ['missing', 'there is no report, so nothing is counted'],
  partial: ['partial', 'some apps are not known, so use may be higher'],
  silent: ['cut short', 'a cluster stopped answering, and nothing later is counted'],
  doubled: ['counted twice', 'one cluster is stored under two names'],
  outdated: ['out of date', 'the figures may change once they are written again'],
  unfinished: ['unfinished', 'the figures may change once they are written again'],
  open: ['still open', 'the figures will grow'],
  imported: ['imported', 'the old tool recorded no teams, jobs or cost'],
  unpriced: ['unpriced', 'the use is counted, and no cost'],
  awaiting: ['awaiting the bill', 'the cost is not all counted yet'],
  unbilled: ['not in the bill', 'the cost is not all counted'],
  provisional: ['provisional', 'the cost can change until the invoice'],
};
const MOST_NOTES = 4;

function tile(label: string, figure: string, detail: string): Html {
  return html`<div><dt>${label}</dt><dd><b>${figure}</b>${detail}</dd></div>`;
}

function warnings({ statuses, notes, clusters, lacksUse, lacksCost, currencies }: PageFigures): Content {
  const lines = Object.entries(WARNINGS).flatMap(([kind, [what, effect]]) => {
    const count = statuses.filter(({ kinds }) => kinds.includes(kind as Gap['kind'])).length;
    return count > 0 ? html`<li><b>${counted(count, 'day')} ${what}</b>: ${effect}.</li>` : [];
  });
  if (lines.length + notes.length === 0) return false;
  const lead =
    lacksUse || (lacksCost && currencies.length > 0)
      ? html`<b>Not the whole picture.</b> Any figure that includes these days may be too low. A dash (${UNKNOWN_MARK}) is not known, and is not zero.`
      : html`<b>Before you rely on these figures.</b>`;
  return html`<aside class="warning"><p>${lead}${clusters.length > 1 && ' A day is counted here if any of its clusters is affected.'} <a href="#days">See the days.</a></p>
<ul>${lines}${notes.slice(0, MOST_NOTES).map((note) => html`<li>${note}</li>`)}${notes.length > MOST_NOTES && html`<li><a href="#gaps">${counted(notes.length - MOST_NOTES, 'more note')}</a></li>`}</ul></aside>`;
}

/** The main figures, under a warning if any day is not whole. */
export function headline(figures: PageFigures): Content {
  const { people, teams, total, statuses, ofClusters, currencies, lacksUse } = figures;
  const lived = statuses.filter(({ status }) => status !== 'empty');
  const complete = lived.filter(({ status }) => status === 'complete');
  const estimated = lived.filter(({ kinds }) => kinds.includes('estimated'));
  const useTile = (name: string, resource: Resource): Html => {
    const load = ofClusters?.capacity.loads[resource];
    const ofCapacity = load?.offered ? `${share(load.used, load.offered)} of capacity` : 'allocated';
    return tile(name, use(resource, total[resource], lacksUse), ofCapacity);
  };
  const teamCount = teams.filter(({ name }) => isRealTeam(name)).length;
  return html`${warnings(figures)}
<dl class="tiles">
${currencies.map((currency) => costTiles(figures, currency))}
${useTile(`Memory, ${UNITS.memory.name}`, 'memory')}${useTile('Vcore-hours', 'vcores')}
${tile('People', atLeast(lacksUse, people.length, amount(people.length)), teamCount > 1 ? `in ${counted(teamCount, 'team')}` : 'who ran an app')}
${tile('Complete days', `${complete.length} of ${lived.length}`, `${estimated.length || 'none'} estimated`)}
</dl>`;
}

function costTiles(figures: PageFigures, currency: string): Content {
  const { total, groups, ofClusters, lacksCost, lacksUse } = figures;
  const cost = total.cost[currency] ?? 0;
  const wasted = total.wasted[currency] ?? 0;
  const startUp = ofClusters?.capacity.startUp[currency] ?? 0;
  const idle = (sumMoney(groups.map((group) => group.idle))[currency] ?? 0) - startUp;
  const ofCost = (part: number): string => share(part, cost);
  const parts = [idle > 0 && `${ofCost(idle)} idle`, startUp > 0 && `${ofCost(startUp)} start-up`].filter(Boolean);
  const lacksApps = lacksCost || lacksUse;
  return [
    tile(
      headingIn('Cost', currency, figures),
      moneyWithSymbol(cost, currency, lacksCost),
      parts.join(', ') || 'for these days',
    ),
    tile(
      headingIn('Failed or killed', currency, figures),
      moneyWithSymbol(wasted, currency, lacksApps),
      cost > 0 && (wasted > 0 || !lacksApps) ? `${ofCost(wasted)} of the cost` : 'none is known',
    ),
  ];
}
