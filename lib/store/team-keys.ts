import { shortHash } from '../base/json.js';
import { FOLDERS, monthKey, statementFolder } from './keys.js';

/** Holds a folder for each team, with nothing of any other team in it. */
export const TEAMS_FOLDER = 'teams/';

export const BUDGETS_KEY = `${FOLDERS.settings}budgets.json`;

const LONGEST_NAME = 40;

/**
 * A name of small letters, digits, `-` and `_` is its own folder. Any other is cut down to those and gets its hash after
 * a point. So no two teams share a folder, even on a disk that ignores case, and no folder means anything to IAM.
 */
export function teamFolder(name: string): string {
  // The tables hold a name without its direction marks.
  const team = name.replace(/\p{Bidi_Control}/gu, ' ');
  const plain = team
    .toLowerCase()
    .replace(/[^a-z0-9_-]+/g, '-')
    .slice(0, LONGEST_NAME)
    .replace(/^-+|-+$/g, '');
  return `${TEAMS_FOLDER}${plain && plain === team ? plain : `${plain || 'team'}.${shortHash(team)}`}/`;
}

export function teamKey(team: string, month: string, name: string): string {
  return `${teamFolder(team)}${month}/${name}`;
}

/** The key of the list of teams that have files for a month. */
export function teamListKey(month: string): string {
  return monthKey(month, 'teams.json');
}

/** The key of the budget figures with which a month's files were last refreshed. */
export function budgetStampKey(month: string): string {
  return monthKey(month, 'budgets.json');
}

/** The key of the record of which budget alerts were sent in a month. */
export function alertsKey(month: string): string {
  return `${statementFolder(month, undefined)}budget-alerts.json`;
}
