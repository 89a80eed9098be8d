/** Where everything lies in a store. Each table also has a folder, under its own name. */
export const FOLDERS = {
  polls: 'polls/',
  logs: 'logs/',
  emr: 'emr/',
  bills: 'bills/',
  inbox: 'inbox/',
  refused: 'refused/',
  records: 'clusters/',
  index: 'index/',
  settings: 'settings/',
  statements: 'statements/',
  combined: 'combined/',
  rebuilds: 'rebuilds/',
  excluded: 'excluded/',
  checks: 'checks/',
} as const;

/** One cluster's day. */
export interface StoredDay {
  date: string;
  cluster: string;
  /** The folder that holds its tables, where that is not the top of the store. */
  root?: string;
}

export function tableFolder(table: { name: string }, root = ''): string {
  return `${root}${table.name}/`;
}

export function dayFolder(table: { name: string }, date: string, root = ''): string {
  return `${tableFolder(table, root)}day=${date}/`;
}

export function tableKey(table: { name: string }, { date, cluster, root }: StoredDay): string {
  return `${dayFolder(table, date, root)}${cluster}.csv`;
}

export function parseTableKey(key: string): { table: string; date: string; cluster: string } | undefined {
  const [, table, date, cluster] = /^(\w+)\/day=(\d{4}-\d\d-\d\d)\/([A-Za-z0-9][\w.-]*)\.csv$/.exec(key) ?? [];
  return table && date && cluster ? { table, date, cluster } : undefined;
}

export function pollFolder(cluster: string): string {
  return `${FOLDERS.polls}${cluster}/`;
}

export function logFolder(cluster: string): string {
  return `${FOLDERS.logs}${cluster}/`;
}

/** What is worked out from a cluster's log evidence, and can be made again. */
export function replayCacheFolder(cluster: string): string {
  return `${logFolder(cluster)}digest/`;
}

export function recordKey(cluster: string): string {
  return `${FOLDERS.records}${cluster}.json`;
}

export function emrKey(id: string): string {
  return `${EMR.facts}${id}.json`;
}

/** What is kept of EMR. */
export const EMR = {
  facts: `${FOLDERS.emr}clusters/`,
  /** `NAME/ID`, empty, for each EMR cluster that a name has stood for. */
  names: `${FOLDERS.emr}names/`,
  /** For a listed name, the id of the cluster that its polls are stored under. */
  aliases: `${FOLDERS.emr}aliases/`,
  /** For each cluster, which of its archived logs have been read. */
  archives: `${FOLDERS.emr}archives/`,
  /** Holds the rest, which only saves calls to EMR. */
  notes: `${FOLDERS.index}emr/`,
  /** A file for each cluster that discovery is still following. */
  followed: `${FOLDERS.index}emr/followed/`,
  /** An empty file for each cluster whose primaries EMR is to be asked for again. */
  doubted: `${FOLDERS.index}emr/doubted/`,
  /** When an event of EMR's last led to calls. */
  eventTurn: `${FOLDERS.index}emr/event-turn`,
  /** For each region, how far EMR's list of clusters has been read. */
  listed: `${FOLDERS.index}emr/listed/`,
} as const;

export function emrIdsFolder(cluster: string): string {
  return `${EMR.names}${cluster}/`;
}

/** This file exists while a cluster is excluded, so that the exclusion survives the loss of the record. */
export function exclusionKey(cluster: string): string {
  return `${FOLDERS.excluded}${FOLDERS.records}${cluster}`;
}

/** Small files that lead to the few records that a question needs. */
export const INDEX = {
  /** A file for each cluster that has not ended, or whose last days are still to be written. */
  open: `${FOLDERS.index}open/`,
  /** `MONTH/CLUSTER` for each month of a life that has ended. */
  ended: `${FOLDERS.index}ended/`,
  /** A file for each cluster that has lived again after an end, so that its entry in `ended` does not speak for it. */
  revived: `${FOLDERS.index}revived/`,
  /** For each start of a ResourceManager, the cluster that polled it first. */
  epochs: `${FOLDERS.index}epochs/`,
  /** This file exists once every record is in the index. */
  complete: `${FOLDERS.index}complete`,
} as const;

export function rebuildFolder(cluster: string): string {
  return `${FOLDERS.rebuilds}${cluster}/`;
}

export function rebuildRoot(cluster: string, id: string): string {
  return `${rebuildFolder(cluster)}${id}/`;
}

/** The price list in force for a cluster or, with none named, for the clusters that have none of their own. */
export function currentPricesKey(cluster?: string): string {
  return `${FOLDERS.settings}chargeback${cluster === undefined ? '' : `/${cluster}`}.json`;
}

export function priceListKey(id: string): string {
  return `${FOLDERS.settings}price-lists/${id}.json`;
}

/** Windows allows no star in a file's name. */
function choiceFolder(choice: string | undefined): string {
  return choice === undefined ? '' : `cluster=${choice.replaceAll('*', '+')}/`;
}

export function statementFolder(month: string, choice: string | undefined): string {
  return `${FOLDERS.statements}${month}/${choiceFolder(choice)}`;
}

export function combinedKey(name: string, choice: string | undefined): string {
  return `${FOLDERS.combined}${choiceFolder(choice)}${name}`;
}

export function monthKey(month: string, name: string): string {
  return `${FOLDERS.combined}month=${month}/${name}`;
}

/** The key of the stamp that names the run which last wrote a month's combined files and draft statement. */
export function stampKey(month: string, choice?: string): string {
  return monthKey(month, `${choiceFolder(choice)}refreshed.json`);
}
