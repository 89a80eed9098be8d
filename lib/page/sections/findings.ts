import type { Finding } from '../../analysis/savings/finding.js';
import { UNPRICED } from '../../analysis/usage.js';
import { groupBy, total } from '../../base/collections.js';
import { counted } from '../../base/words.js';
import { commandFor } from '../commands.js';
import { isRealTeam, type PageFigures } from '../figures/figures.js';
import { dateRange, moneyWithSymbol, use } from '../format.js';
import { type Content, type Html, html, section } from '../html.js';

const TITLE = 'What to cut';
const MOST_FINDINGS = 8;

/** For findings in one currency. */
function monthly(findings: readonly Finding[]): string {
  const { currency } = findings[0] as Finding;
  const amount = total(findings.map((finding) => finding.monthly));
  return currency === UNPRICED ? `${use('memory', amount)} GB-hours` : moneyWithSymbol(amount, currency);
}

function item(findings: readonly Finding[], heading: Content, body?: Content): Html {
  return html`<li><p class="amount"><b>${monthly(findings)}</b> a month</p><div><h3>${heading}</h3>${body}</div></li>`;
}

function card(finding: Finding, { teams }: PageFigures): Html {
  const { kind, subject, team, user, isHint, evidence, advice } = finding;
  const owner = user ? `${user}, ${team}` : isRealTeam(team) && teams.some(({ name }) => name === team) && team;
  return item(
    [finding],
    html`<span class="kind">${kind}${isHint && ', a hint'}</span> ${subject} <small>${owner}</small>`,
    html`<p>${evidence}</p><p class="advice">${advice}</p>`,
  );
}

function listOf(findings: readonly Finding[], figures: PageFigures): Html {
  const rest = findings.slice(MOST_FINDINGS);
  const hints = findings.filter(({ isHint }) => isHint);
  return html`<ul class="findings">${findings.slice(0, MOST_FINDINGS).map((finding) => card(finding, figures))}
${rest.length > 0 && item(rest, counted(rest.length, 'smaller finding'))}
${findings.length > 1 && item(findings, `In all${hints.length > 0 ? `, of which ${monthly(hints)} rests on hints` : ''}`)}</ul>`;
}

export function findingsSection(figures: PageFigures): Content {
  const { period, wholeDays, findings } = figures.savings;
  const days = dateRange(period);
  if (wholeDays === 0) return section('findings', TITLE, `There is no whole day to look at in ${days}.`);
  const leftOut = figures.team === undefined ? '' : ' Findings about clusters that other teams use are left out.';
  if (findings.length === 0)
    return section('findings', TITLE, `Nothing was found in the whole days of ${days}.${leftOut}`);
  const isAboutJobs = findings.some(({ user, currency }) => user !== '' && currency !== UNPRICED);
  return section(
    'findings',
    TITLE,
    html`Estimates from the whole days of ${days}. Nothing is counted twice.${isAboutJobs && ' What a job gives up lowers its own bill, and saves money once the cluster shrinks.'}${leftOut}`,
    html`${[...groupBy(findings, ({ currency }) => currency).values()].map((own) => listOf(own, figures))}<p class="foot">${commandFor(figures, 'savings --limit all', period)} lists every finding.</p>`,
  );
}
