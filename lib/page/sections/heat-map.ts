import { HOURS_A_DAY, type HourLoad } from '../figures/capacity.js';
import type { PageFigures } from '../figures/figures.js';
import { compact, inUnits, share, UNKNOWN_MARK, use, WEEKDAYS } from '../format.js';
import { type Content, type Html, html, section } from '../html.js';

const TITLE = 'When it is busy';
const HOURS = Array.from({ length: HOURS_A_DAY }, (_, hour) => String(hour).padStart(2, '0'));

/** Four characters fit a cell. */
function brief(value: number): string {
  if (value > 0 && value < 0.5) return '<1';
  return value < 9999 ? String(Math.round(value)) : compact(Number(value.toPrecision(2)));
}

export function heatMapSection({ ofClusters, timeZones, clusters }: PageFigures): Content {
  if (!ofClusters) return false;
  const byHour = ofClusters.capacity.memoryByHour;
  if (byHour.size === 0) return section('busy', TITLE, 'No hour has both its use and its capacity measured in full.');
  // Clusters come and go, and some of their days are left out, so a sum of several would depend on which are counted.
  const isOne = clusters.length === 1;
  const loadOf = ({ used, offered, hours }: HourLoad): number =>
    isOne ? inUnits('memory', used / hours) : (100 * used) / offered;
  const loads = [...byHour.values()].map(loadOf).sort((a, b) => b - a);
  // One freak hour must not wash out the rest, and an even load must not look like peaks and troughs.
  const busiest = Math.max(loads[Math.floor(loads.length / 50)] as number, 0.01);
  const quietest = Math.min(loads.at(-1) as number, busiest / 2);
  const cell = (weekday: number, hour: number): Html => {
    const load = byHour.get(weekday * HOURS_A_DAY + hour);
    const when = `${WEEKDAYS[weekday]} ${HOURS[hour]}:00`;
    if (!load) return html`<td class="lacking" title="${when}: not measured">${UNKNOWN_MARK}</td>`;
    const heat = Math.min(1, (loadOf(load) - quietest) / (busiest - quietest));
    const mean = `${use('memory', load.used / load.hours)} GB${isOne ? '' : ' a cluster'} on average`;
    return html`<td${heat > 0.7 && html` class="hot"`} style="--heat:${Math.round(8 + 92 * heat)}%" title="${when}: ${share(load.used, load.offered)}, ${mean}">${brief(loadOf(load))}</td>`;
  };
  const rows = WEEKDAYS.map(
    (name, weekday) => html`<tr><th scope="row">${name}</th>${HOURS.map((_, hour) => cell(weekday, hour))}</tr>`,
  );
  const zone = timeZones.length > 1 ? "each cluster's local time" : `${timeZones[0]} time`;
  return section(
    'busy',
    TITLE,
    `${isOne ? 'Gigabytes of memory in use on average' : 'The percentage of memory in use'}, by hour of ${zone}. Partial, open and imported days are left out.`,
    html`<div class="scroll" tabindex="0"><table class="heat"><thead><tr><td></td>${HOURS.map((hour) => html`<th scope="col">${hour}</th>`)}</tr></thead><tbody>${rows}</tbody></table></div>`,
  );
}
