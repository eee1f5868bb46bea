import { buffer } from 'node:stream/consumers';
import { parse } from 'csv-parse/sync';
import { parseJson } from '../core/json.js';
import { decodeText } from '../core/text.js';
import { isList, isMap, type Value } from '../core/value.js';
import type { StoredFile } from './proof.js';

export async function readRows(
  { store, file }: StoredFile,
  signal: AbortSignal,
): Promise<{ columns: string[]; rows: readonly Value[] }> {
  const text = decodeText(await buffer(store.read(file, signal)));
  if (/\.json$/i.test(file.path)) {
    const value = parseJson(text);
    const rows = isList(value) ? value : [value];
    return { columns: isMap(rows[0]) ? Object.keys(rows[0]) : [], rows };
  }
  let columns: string[] = [];
  const rows = parse(text, { columns: (header: string[]) => (columns = header), skip_empty_lines: true }) as Value[];
  return { columns, rows };
}
