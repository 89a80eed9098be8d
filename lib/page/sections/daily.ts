import { decimalsOf } from '../../base/money.js';
import { type DailyChart, dailyChart } from '../daily-chart.js';
import { type Consumer, isRealTeam, type PageFigures } from '../figures/figures.js';
import type { Resource } from '../figures/sums.js';
import { compact, compactMoney, moneyWithSymbol, share, UNITS, use } from '../format.js';
import { type Content, html, section } from '../html.js';
import { headingIn } from '../sums-columns.js';

/** Radio buttons and CSS choose the chart, so it works where a mail program turns scripts off. */
function views(name: string, charts: readonly DailyChart[]): Content {
  const choices = charts.map((chart, index) => {
    const id = `${name}-${index}`;
    return html`<input type="radio" name="${name}" id="${id}"${index === 0 && html` checked`}><label for="${id}">${chart.label}</label><figure>${dailyChart(chart)}</figure>`;
  });
  return html`<div class="views">${choices}</div>`;
}

type Split = [noun: string, consumers: Consumer[]];

export function dailyCostSection(figures: PageFigures): Content {
  const { currencies, statuses, teams, groups } = figures;
  // A team's chart includes the idle capacity that it pays for, so that the bars sum to its cost.
  const splits: Split[] = figures.team ? [['person', teams[0]?.people ?? []]] : [['team', teams]];
  if (groups.length > 1) splits.push(['cluster group', groups]);
  const charts = currencies.flatMap((currency) =>
    splits.map(
      ([noun, consumers]): DailyChart => ({
        label: `${headingIn('Cost', currency, figures)} by ${noun}`,
        ...{ consumers, statuses, measure: currency, unit: 10 ** decimalsOf(currency) },
        isLacking: (day) => day.lacksCost,
        tick: (units) => compactMoney(units, currency),
        exact: (cents) => moneyWithSymbol(cents, currency),
      }),
    ),
  );
  return (
    charts.length > 0 &&
    section('cost', 'Cost by day', 'On a screen, point at a day for its exact amounts.', views('cost-view', charts))
  );
}

const RESOURCE_NAMES: Record<Resource, string> = { memory: 'Memory', vcores: 'Vcores', gpus: 'GPUs' };

export function dailyUseSection(figures: PageFigures): Content {
  const { statuses, total, teams, people, ofClusters } = figures;
  const gpus = ofClusters?.capacity.loads.gpus;
  const hasGpus = total.gpus > 0 || Boolean(gpus?.offered);
  const resources: Resource[] = hasGpus ? ['memory', 'vcores', 'gpus'] : ['memory', 'vcores'];
  const splits: Split[] = [['person', people]];
  if (!figures.team && teams.some(({ name }) => isRealTeam(name))) splits.unshift(['team', teams]);
  const charts = splits.flatMap(([noun, consumers]) =>
    resources.map(
      (resource): DailyChart => ({
        label: `${RESOURCE_NAMES[resource]} by ${noun}`,
        ...{ consumers, statuses, measure: resource, unit: UNITS[resource].seconds },
        // The old tool did not count GPUs.
        isLacking: (day) => day.lacksUse || (resource === 'gpus' && day.kinds.includes('imported')),
        tick: compact,
        exact: (seconds) => use(resource, seconds),
        unitName: UNITS[resource].name,
        capacity: ofClusters?.capacity.daily.get(resource),
      }),
    ),
  );
  const title = ofClusters ? 'Daily use against capacity' : 'Daily use';
  const ofGpus = gpus?.offered ? ` Of the GPUs on offer, ${share(gpus.used, gpus.offered)} were in use.` : '';
  return section('use', title, `What YARN allocated, whether or not it was busy.${ofGpus}`, views('use-view', charts));
}
