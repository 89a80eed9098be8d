import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import papa from 'papaparse';
import type { BillFile } from './files.js';
import type { RowReader } from './line-items.js';

const CHUNK_BYTES = 256 * 1024;
/** Without a limit, a quotation mark that is never closed would make the rest of the file one row. */
const LONGEST_ROW = 4 * 2 ** 20;

/** Reads a gzipped CSV as it streams past. */
export async function readExportCsv(file: BillFile, reader: RowReader): Promise<void> {
  let addRow: ((cells: string[]) => void) | undefined;
  const useHeader = (header: string[]): typeof addRow => {
    const rows = reader(header);
    const places = rows.wanted.map((name) => header.indexOf(name));
    return (cells) => {
      if (cells.length !== header.length) {
        throw new Error(`a row has ${cells.length} cells, and the header has ${header.length}`);
      }
      rows.addRow((place) => cells[places[place] as number]);
    };
  };
  /** Parses the complete rows, and returns the text of the incomplete last one. */
  const take = (text: string, isEnd: boolean): string => {
    const { data, errors, meta } = new papa.Parser({ delimiter: ',', newline: '\n' }).parse(text, 0, !isEnd);
    const rest = text.slice(meta.cursor);
    if (errors.some(({ row = 0 }: papa.ParseError) => isEnd || row < data.length) || rest.length > LONGEST_ROW) {
      throw new Error('a quotation mark is out of place');
    }
    for (const cells of data as string[][]) {
      if (cells.length === 1 && cells[0] === '') continue;
      if (addRow) addRow(cells);
      else addRow = useHeader(cells);
    }
    return rest;
  };
  const text = createGunzip({ chunkSize: CHUNK_BYTES }).setEncoding('utf8');
  let failure: unknown;
  await pipeline(file.stream(), text, async (chunks: AsyncIterable<string>) => {
    let rest = '';
    for await (const chunk of chunks) {
      try {
        rest = take(rest + chunk.replaceAll('\r', ''), false);
      } catch (error) {
        // Leaving the loop aborts the streams, and the pipeline would report that instead.
        failure = error;
        throw error;
      }
    }
    take(rest, true);
  }).catch((error) => {
    throw failure ?? error;
  });
}
