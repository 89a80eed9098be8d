/** Copies a cell that is to be kept. A cell is a slice of a whole chunk of the file, and would keep all that in memory. */
export function detached(cell: string): string {
  return structuredClone(cell);
}
