import { PipelineError } from '../../core/error.js';
import { type Cell, type Column, type CsvText, type Row, textOf } from '../table.js';
import type { CsvSettings } from './settings.js';

/** Spells a row, without its line ending. */
export function csvLine(settings: CsvSettings): (row: Row) => string {
  const { delimiter = ',', quote = '"', nullValue = '' } = settings;
  const spell = csvCell(settings);
  const isBlank = (cell: Cell): boolean => (cell === null ? nullValue === '' : /^[ \t]*$/.test(textOf(cell)));
  return (row) => {
    const cells = row.map(spell);
    // Readers drop a row with nothing in it, unless it has quotes.
    if (row.every(isBlank) && !cells.some((cell) => cell.includes(quote))) cells[0] = quote + (cells[0] ?? '') + quote;
    return cells.join(delimiter);
  };
}

/** A null is bare and empty text is `""`, as databases have it. */
export function csvCell(settings: CsvSettings): (cell: Cell) => string {
  const { delimiter = ',', quote = '"', escape: escapeWith = quote, nullValue = '', quoteAll = false } = settings;
  const anyOf = (characters: string, flags = ''): RegExp =>
    new RegExp(`[${characters.replace(/[\\\]^-]/g, '\\$&')}]`, flags);
  const special = anyOf(`${delimiter}${quote}\r\n`);
  const escaped = anyOf(quote + escapeWith, 'g');

  return (cell) => {
    if (cell === null) return nullValue;
    if (cell === undefined) return quoteAll ? quote + quote : '';
    const text = textOf(cell);
    if (!quoteAll && text !== '' && text !== nullValue && !special.test(text)) return text;
    if (quote === '' ? text.includes(delimiter) || /[\r\n]/.test(text) : escapeWith === '' && text.includes(quote)) {
      throw new PipelineError(
        'badData',
        'A cell holds a delimiter, a line break or a quote, and the sink\'s "csv" settings give no way to write that.',
      );
    }
    return quote + text.replace(escaped, (character) => escapeWith + character) + quote;
  };
}

export async function* writeCsv(
  columns: readonly Column[],
  pieces: AsyncIterable<readonly Row[] | CsvText>,
  settings: CsvSettings,
): AsyncGenerator<Uint8Array> {
  const { header = true, lineEnding = '\n', encoding = 'utf-8' } = settings;
  const line = csvLine(settings);
  const encode = await encoderFor(encoding);
  // Other programs need the mark to tell UTF-16 from anything else.
  if (/^utf-?16/i.test(encoding)) yield encode('\ufeff');
  if (header && columns.length > 0) yield encode(line(columns.map(({ name }) => name)) + lineEnding);
  for await (const piece of pieces) {
    if ('text' in piece) yield encode(piece.text);
    else if (piece.length > 0) yield encode(piece.map(line).join(lineEnding) + lineEnding);
  }
}

async function encoderFor(label: string): Promise<(text: string) => Uint8Array> {
  const encode = await rawEncoderFor(label);
  return (text) => {
    try {
      if (text.isWellFormed()) return encode(text);
    } catch {
      // Told below, in the user's terms.
    }
    throw new PipelineError('badData', `A cell holds a character that ${label} cannot spell.`);
  };
}

async function rawEncoderFor(label: string): Promise<(text: string) => Uint8Array> {
  if (label === 'utf-8') return (text) => Buffer.from(text);
  if (label === 'utf-16le') return (text) => Buffer.from(text, 'utf16le');
  if (label === 'utf-16be') return (text) => Buffer.from(text, 'utf16le').swap16();
  const { createSinglebyteEncoder } = await import('@exodus/bytes/single-byte.js');
  try {
    return createSinglebyteEncoder(label);
  } catch {
    return (await import('@exodus/bytes/multi-byte.js')).createMultibyteEncoder(label);
  }
}
