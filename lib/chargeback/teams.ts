import { compare, entryOf } from '../base/collections.js';
import { listOf, matches, PatternIndex } from '../base/patterns.js';
import { RESERVED_TEAMS, type TeamRule, UNASSIGNED } from '../settings/chargeback.js';
import type { AppUse } from './app-use.js';
import { isOwnerRule, type Terms } from './terms.js';

const PERSON_TAG = 'userid=';
const NO_RULE = Number.POSITIVE_INFINITY;

export interface Payer {
  team: string;
  user: string;
}

/**
 * The rules that a user and a queue leave possible, so that only tags are checked for each app. A rule is its position.
 */
interface Candidates {
  byUser: ReadonlySet<number>;
  byQueue: ReadonlySet<number>;
  firstWithoutTags: number;
  firstByTagPattern: Map<readonly number[], number> | undefined;
}

export function compareTeams(a: string, b: string): number {
  return RESERVED_TEAMS.indexOf(a) - RESERVED_TEAMS.indexOf(b) || compare(a, b);
}

function queuePatterns(rule: TeamRule): string[] {
  return listOf(rule.queues).flatMap((queue) => {
    const path = /^(root(\.|$)|\*)/.test(queue) ? queue : `root.${queue}`;
    return [path, `${path}.*`];
  });
}

function lowerCase(texts: string[]): string[] {
  return texts.map((text) => text.toLowerCase());
}

/** The rules that one kind of condition lets through, for any text. */
class Condition {
  readonly index: PatternIndex<number>;
  private readonly passing = new Map<string, Set<number>>();

  constructor(rules: readonly TeamRule[], patternsOf: (rule: TeamRule) => string[]) {
    this.index = new PatternIndex(
      rules.flatMap((rule, position) => patternsOf(rule).map((pattern) => [pattern, position] as const)),
    );
  }

  passedBy(text: string): Set<number> {
    return entryOf(this.passing, text, () => new Set(this.index.find(text).flat()));
  }
}

/** Says who pays for each app of one day. */
export class Teams {
  /** The team that owns the whole cluster: its rule names the cluster or its tags, and has no other condition. */
  readonly owner: string | undefined;
  /** The rules that have decided anything so far. */
  readonly used = new Set<TeamRule>();
  private readonly rules: TeamRule[];
  private readonly serviceAccounts: string[];
  private readonly accounts: Condition;
  /** YARN puts tags in lower case, so the case of a name that came in one says nothing. */
  private readonly people: Condition;
  private readonly queues: Condition;
  private readonly tags: PatternIndex<number> | undefined;
  private readonly catchAll: number;
  /** By queue, then name. */
  private readonly byAccount = new Map<string, Map<string, Candidates>>();
  private readonly byPerson = new Map<string, Map<string, Candidates>>();

  constructor({ teams: rules, serviceAccounts }: Terms) {
    this.rules = rules;
    this.serviceAccounts = serviceAccounts;
    this.accounts = new Condition(rules, (rule) => listOf(rule.users));
    this.people = new Condition(rules, (rule) => lowerCase(listOf(rule.users)));
    this.queues = new Condition(rules, queuePatterns);
    if (rules.some((rule) => rule.tags)) this.tags = new Condition(rules, (rule) => lowerCase(listOf(rule.tags))).index;
    const catchAll = rules.findIndex((rule) => !rule.users && !rule.queues && !rule.tags);
    this.catchAll = catchAll < 0 ? NO_RULE : catchAll;
    const owner = rules.find(isOwnerRule);
    this.owner = owner?.name;
    if (owner) this.used.add(owner);
  }

  payerOf(app: Pick<AppUse, 'user' | 'tags'>, queue: string): Payer {
    const person = this.personBehind(app);
    const candidates = this.candidatesOf(person, app.user, queue);
    let first = candidates.firstWithoutTags;
    if (this.tags && app.tags) {
      for (const tag of app.tags.toLowerCase().split(',')) {
        for (const rules of this.tags.find(tag.trim())) first = Math.min(first, this.firstOf(rules, candidates));
      }
    }
    const rule = first === NO_RULE ? undefined : this.rules[first];
    if (rule) this.used.add(rule);
    return { team: rule?.name ?? UNASSIGNED, user: person ?? app.user };
  }

  private personBehind({ user, tags }: Pick<AppUse, 'user' | 'tags'>): string | undefined {
    if (!tags.includes(PERSON_TAG) || !this.serviceAccounts.some((account) => matches(account, user))) return undefined;
    const named = tags
      .split(',')
      .map((tag) => tag.trim())
      .filter((tag) => tag.startsWith(PERSON_TAG));
    // A Hive user can add tags of their own. Of two names, we cannot tell which the service wrote.
    return new Set(named).size === 1 ? named[0]?.slice(PERSON_TAG.length) || undefined : undefined;
  }

  private candidatesOf(person: string | undefined, account: string, queue: string): Candidates {
    const index = person ? this.byPerson : this.byAccount;
    const known = index.get(queue)?.get(person ?? account);
    if (known) return known;
    const byUser = person ? this.people.passedBy(person.toLowerCase()) : this.accounts.passedBy(account);
    const byQueue = this.queues.passedBy(queue);
    const candidates: Candidates = { byUser, byQueue, firstWithoutTags: this.catchAll, firstByTagPattern: undefined };
    for (const passed of [byUser, byQueue]) {
      for (const rule of passed) {
        if (rule < candidates.firstWithoutTags && !this.rules[rule]?.tags && this.fits(rule, candidates))
          candidates.firstWithoutTags = rule;
      }
    }
    entryOf(index, queue, () => new Map()).set(person ?? account, candidates);
    return candidates;
  }

  /** The first of one tag pattern's rules that fits the user and the queue too. */
  private firstOf(rules: readonly number[], candidates: Candidates): number {
    candidates.firstByTagPattern ??= new Map();
    const find = (): number => rules.find((rule) => this.fits(rule, candidates)) ?? NO_RULE;
    return entryOf(candidates.firstByTagPattern, rules, find);
  }

  private fits(rule: number, { byUser, byQueue }: Candidates): boolean {
    return (!this.rules[rule]?.users || byUser.has(rule)) && (!this.rules[rule]?.queues || byQueue.has(rule));
  }
}
