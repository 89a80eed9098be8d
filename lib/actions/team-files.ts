import { parseJson } from '../base/json.js';
import { allSettled } from '../base/read-ahead.js';
import type { Statement } from '../chargeback/statement/statement.js';
import { teamPart, teamsIn } from '../chargeback/statement/team-part.js';
import { RESERVED_TEAMS } from '../settings/chargeback.js';
import { changeJsonFile } from '../store/change-file.js';
import type { Store } from '../store/store.js';
import { teamKey, teamListKey } from '../store/team-keys.js';
import type { TeamPage } from './page.js';
import { FILE_FORMATS, findRevision, storeRevisionFiles } from './statement-files.js';

const TEAMS_AT_ONCE = 8;

/** What a month's team folders hold. */
interface TeamList {
  teams: string[];
  /** The newest revision that every team has its part of. */
  revision: number;
}

function realTeamsIn(statement: Statement): string[] {
  return teamsIn(statement).filter((team) => !RESERVED_TEAMS.includes(team));
}

async function forEachTeam<Team>(
  teams: Iterable<Team> | AsyncIterable<Team>,
  write: (team: Team) => Promise<unknown>,
): Promise<void> {
  const batch: Team[] = [];
  for await (const team of teams) {
    if (batch.push(team) === TEAMS_AT_ONCE) await allSettled(batch.splice(0).map(write));
  }
  await allSettled(batch.map(write));
}

/** A fleet refreshes its month many times a day, for a few teams each time. S3 charges far less for a read, and keeps no version. */
async function putIfChanged(store: Store, key: string, text: string): Promise<void> {
  if ((await store.get(key))?.toString() !== text) await store.put(key, text);
}

/** The list only grows, so a team that loses all its cost is still found, and its files emptied. */
function addToList(store: Store, month: string, added: TeamList): Promise<TeamList> {
  return changeJsonFile<TeamList>(
    store,
    teamListKey(month),
    (body) => ({ teams: [], revision: 0, ...(body && parseJson(body)) }),
    ({ teams, revision }) => ({
      teams: [...new Set([...teams, ...added.teams])].sort(),
      revision: Math.max(revision, added.revision),
    }),
  );
}

/** Gives each team its part of every revision up to the statement's, where it lacks one. */
export async function storeTeamRevisions(store: Store, { month, revision, since }: Statement): Promise<void> {
  const newest = (revision ?? since?.revision)?.number ?? 0;
  const done = await addToList(store, month, { teams: [], revision: 0 });
  for (let number = done.revision + 1; number <= newest; number++) {
    const issued = await findRevision(store, { month }, number);
    if (!issued) continue;
    const teams = realTeamsIn(issued);
    await forEachTeam(teams, (team) => storeRevisionFiles(store, teamPart(issued, team), number));
    await addToList(store, month, { teams, revision: number });
  }
}

/** Writes each team's part of a statement for all clusters. Gives the teams that have files of its month. */
export async function storeTeamDrafts(store: Store, statement: Statement): Promise<string[]> {
  const { month } = statement;
  await storeTeamRevisions(store, statement);
  const { teams } = await addToList(store, month, { teams: realTeamsIn(statement), revision: 0 });
  await forEachTeam(teams, (team) => {
    const part = teamPart(statement, team);
    return allSettled(
      Object.values(FILE_FORMATS).map(({ suffix, render }) =>
        putIfChanged(store, teamKey(team, month, `draft.${suffix}`), render(part)),
      ),
    );
  });
  return teams;
}

/** A team that has no page, as it used nothing, gets its statement in that place. */
export async function storeTeamPages(
  store: Store,
  statement: Statement,
  teams: readonly string[],
  pages: AsyncIterable<TeamPage> | TeamPage[],
): Promise<void> {
  const lacking = new Set(teams);
  const put = (team: string, page: string): Promise<void> =>
    putIfChanged(store, teamKey(team, statement.month, 'page.html'), page);
  await forEachTeam(pages, async ({ team, page }) => {
    if (team !== undefined && lacking.delete(team)) await put(team, page);
  });
  await forEachTeam(lacking, (team) => put(team, FILE_FORMATS.html.render(teamPart(statement, team))));
}
