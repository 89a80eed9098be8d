import { UNKNOWN as UNKNOWN_NAME } from '../analysis/usage.js';
import { counted } from '../base/words.js';
import { IDLE, START_UP, UNASSIGNED, UNMEASURED } from '../settings/chargeback.js';
import type { Job, Person, Team } from './figures/breakdown.js';
import type { PageFigures } from './figures/figures.js';
import type { AppDays } from './figures/largest-apps.js';
import { largestFirst, type Named, type Sums, sumMoney, sumOf } from './figures/sums.js';
import { amount, dateRange, moneyWithSymbol, UNKNOWN_MARK, use } from './format.js';
import { type Content, type Html, html } from './html.js';
import { costCell, headingIn, runsCell, type Shares, sharesOf } from './sums-columns.js';
import { searchBox, twoLines, withBar } from './table.js';

/** A longer list is folded into a row that opens. */
const SHOWN = 15;
/** In pixels. */
const [DIGIT_WIDTH, GAP, LEAST_WIDTH, BAR_WIDTH] = [9.5, 14, 116, 170];

/** A row's figures. An app's row has no count of runs. */
type Part = Sums | Pick<Sums, 'cost' | 'memory' | 'lacksCost' | 'lacksUse'>;

/** How many of each are listed under one of the level above. */
export type Depth = Record<'team' | 'person' | 'job' | 'app', number>;

const MEANINGS = new Map([
  [IDLE, 'capacity that nobody used'],
  [START_UP, 'the time in which EMR started the clusters'],
  [UNMEASURED, 'what no known app accounts for on partial days'],
  [UNASSIGNED, 'use that matches no team'],
  [UNKNOWN_NAME, 'from days that do not record it'],
]);

function peopleCounted(count: number, which = ''): string {
  return `${amount(count)} ${which}${count === 1 ? 'person' : 'people'}`;
}

/** Nested `details` elements, which open without a script. At every level the rows sum to the one above them. */
export class Tree {
  private readonly shares: Shares;
  /** Of the rows at the top, which have bars. */
  private readonly largestShare: number;
  private readonly order: ReturnType<typeof largestFirst>;

  constructor(
    private readonly figures: PageFigures,
    private readonly depth: Depth,
  ) {
    this.shares = sharesOf(figures);
    this.order = largestFirst(figures.currencies);
    const topRows = figures.teams.length === 1 ? (figures.teams[0]?.people ?? []) : figures.teams;
    this.largestShare = topRows.reduce((most, each) => Math.max(most, this.shares.fractionOf(each) ?? 0), 0);
  }

  render(): Html {
    const { figures } = this;
    const { teams, currencies, lacksCost, lacksUse } = figures;
    const total = { ...figures.total, lacksCost, lacksUse };
    const [only] = teams.length === 1 ? teams : [];
    const headings = [
      ...currencies.map((currency) => headingIn('Cost', currency, figures)),
      this.shares.heading,
      ...(currencies.length > 0 ? ['Failed or killed'] : []),
      'Runs started',
      'GB-hours',
    ];
    // Each row is a grid of its own, so the columns take their widths from the total, whose figures are the longest.
    const widths = this.figuresOf(total, true).map((figure) =>
      Math.max(LEAST_WIDTH, ...figure.split('\n').map(({ length }) => length * DIGIT_WIDTH + GAP)),
    );
    const columns = widths.with(currencies.length, BAR_WIDTH).map((width) => `${width}px`);
    const rows = only ? this.people(only) : this.list(teams, 'team', (team) => this.team(team));
    return html`<div class="tree" style="--columns:${columns.join(' ')};--widest:${Math.max(...widths) - GAP}px">${searchBox('Search for a name or a figure')}
<p class="head">${['Name', ...headings].map((heading) => html`<button>${heading}</button>`)}</p>
<div class="rows">${rows}</div><p class="total">${this.cells('Total', total, true)}</p></div>`;
  }

  private team(team: Team): Html {
    const count = team.people.filter(({ isWork }) => isWork).length;
    const label = twoLines(team.name, MEANINGS.get(team.name) ?? (count > 0 && peopleCounted(count)));
    const isOwnPart = team.people.length === 1 && team.people[0]?.name === team.name;
    return row(this.cells(label, team, count > 0, true), !isOwnPart && this.people(team));
  }

  private people({ people }: Team): Content {
    return this.list(people, 'person', (person) => this.person(person));
  }

  private person(person: Person): Html {
    const { name, isWork, jobs } = person;
    const label = twoLines(name, !isWork && MEANINGS.get(name));
    const hasJobs = isWork && jobs.some((job) => job.name !== UNKNOWN_NAME);
    return row(
      this.cells(label, person, isWork, this.figures.teams.length === 1),
      hasJobs && this.list(jobs, 'job', (job) => this.job(job)),
    );
  }

  private job(job: Job): Html {
    const detail = job.failedRuns > 0 ? `${counted(job.failedRuns, 'run')} failed` : MEANINGS.get(job.name);
    const apps = job.apps
      .map((app) => ({ ...app, name: app.id }))
      .sort(this.order)
      .slice(0, this.depth.app);
    const rest = { cost: { ...job.cost }, memory: job.memory, lacksCost: job.lacksCost, lacksUse: false };
    for (const app of apps) rest.memory -= app.memory;
    for (const [currency, cents] of Object.entries(sumMoney(apps.map(({ cost }) => cost)))) {
      rest.cost[currency] = (rest.cost[currency] ?? 0) - cents;
    }
    const hasRestCost = Object.values(rest.cost).some((cents) => cents !== 0);
    // What is left of the use may then belong to a listed app.
    if (apps.some(({ lacksUse }) => lacksUse) && !job.lacksCost) Object.assign(rest, { memory: 0, lacksUse: true });
    const hasRest = rest.memory > 0 || hasRestCost;
    const rows = [
      ...apps.map((app) => row(this.cells(this.appLabel(app), app, false))),
      hasRest && html`<p class="rest">${this.cells('The rest', rest, false)}</p>`,
    ];
    return row(this.cells(twoLines(job.name, detail), job, true), apps.length > 0 && rows);
  }

  private appLabel({ id, cluster, firstDay, lastDay }: AppDays): Html {
    const { dates, clusters } = this.figures;
    const days = dateRange({ from: dates[firstDay] as string, to: dates[lastDay] as string });
    return twoLines(id, clusters.length > 1 ? `${days}, ${cluster}` : days);
  }

  private list<Item extends Named>(items: Item[], level: keyof Depth, rowOf: (item: Item) => Html): Content {
    const others = (some: Item[]): Html => {
      const label = level === 'person' ? peopleCounted(some.length, 'other ') : counted(some.length, `other ${level}`);
      return this.cells(label, sumOf(some), true);
    };
    const ranked = items.toSorted(this.order);
    const [listed, cut] = [ranked.slice(0, this.depth[level]), ranked.slice(this.depth[level])];
    const rows = [...listed.map(rowOf), cut.length > 0 && html`<p class="rest">${others(cut)}</p>`];
    if (listed.length <= SHOWN + 2) return rows;
    const folded = html`<details class="more"><summary>${others(ranked.slice(SHOWN))}</summary>${rows.slice(SHOWN)}</details>`;
    return [rows.slice(0, SHOWN), folded];
  }

  /** There are many thousands of these, so their tags are short. */
  private cells(label: Content, sums: Part, hasWaste: boolean, hasBar = false): Html {
    const figures: Content[] = this.figuresOf(sums, hasWaste);
    const place = this.figures.currencies.length;
    if (hasBar)
      figures[place] = withBar(figures[place] as string, (this.shares.fractionOf(sums) ?? 0) / this.largestShare);
    return html`<b>${label}</b>${figures.map((figure) => html`<i>${figure}</i>`)}`;
  }

  private figuresOf(sums: Part, hasWaste: boolean): string[] {
    const { currencies } = this.figures;
    const whole = 'runs' in sums ? sums : undefined;
    const isUnused = sums.memory === 0 && whole?.runs === 0 && !sums.lacksUse;
    const wasted = (hasWaste ? currencies : [])
      .filter((currency) => currency in sums.cost)
      .map((currency) => moneyWithSymbol(whole?.wasted[currency] ?? 0, currency, sums.lacksCost || sums.lacksUse))
      .filter((figure) => figure !== UNKNOWN_MARK);
    return [
      ...currencies.map((currency) => costCell(sums, currency)),
      sums.memory === 0 && currencies.length !== 1 ? '' : this.shares.cell(sums),
      ...(currencies.length > 0 ? [hasWaste ? wasted.join('\n') || UNKNOWN_MARK : ''] : []),
      whole && !isUnused ? runsCell(whole) : '',
      isUnused ? '' : use('memory', sums.memory, sums.lacksUse),
    ];
  }
}

function row(cells: Html, parts: Content = false): Html {
  return parts ? html`<details><summary>${cells}</summary>${parts}</details>` : html`<p>${cells}</p>`;
}
