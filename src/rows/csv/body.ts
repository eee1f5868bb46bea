import { initParser, type Schema } from 'udsv';
import { nextTurn, turnIsOverdue } from '../../core/turn.js';
import { counted } from '../../core/words.js';
import { countLines, decode } from '../decode.js';
import {
  type BadRow,
  type Batch,
  badData,
  type Cell,
  type CsvText,
  LARGEST_RECORD,
  type Source,
  textOf,
} from '../table.js';
import type { Head } from './head.js';
import { afterLines, breaksIn, type CsvRecord, parseRecords, wholeLines } from './records.js';
import { hasStandardQuotes } from './settings.js';
import { skipAdvice } from './title.js';
import { WellFormed } from './well-formed.js';
import { csvLine } from './write.js';

/** So little text after recognised records is most likely the start of a record, on which csv-parse would only fail. */
const SHORT_REST = 512;
/** A regular expression's stack grows with the text. */
const LONGEST_RECOGNISED = 2 * 2 ** 20;

/** The rows below a file's head. */
export class Body {
  /** Text in which this finds something is never passed on as it is. */
  unless: RegExp | undefined;
  readonly #source: Source;
  readonly #head: Head;
  /** Set when records may be passed on as text, with this in place of their line ending. */
  readonly #ending: string | undefined;
  readonly #asWritten: WellFormed | undefined;
  readonly #wellFormed: WellFormed | undefined;
  #line: number;
  #pending = '';

  /** `shortcuts` is off only to test them against csv-parse. */
  constructor(source: Source, head: Head, ending?: string, shortcuts = true) {
    const { quote = '"', nullValue } = source.csv;
    const plain =
      shortcuts &&
      quote === '"' &&
      nullValue === undefined &&
      head.delimiter.length === 1 &&
      head.width === head.names.length &&
      head.width > 0;
    this.#source = source;
    this.#head = head;
    this.#ending = ending;
    this.#asWritten = plain && ending !== undefined ? new WellFormed(head, true) : undefined;
    // udsv loses rows of a file with one column.
    this.#wellFormed = plain && head.width > 1 ? new WellFormed(head, false) : undefined;
    this.#line = head.line;
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Batch | CsvText> {
    const { open, csv, signal } = this.#source;
    let toSkip = this.#head.offset;
    let tryAt = 0;
    for await (const text of decode(open, csv.encoding)) {
      this.#pending += text.slice(toSkip);
      toSkip = Math.max(0, toSkip - text.length);
      if (this.#pending.length < tryAt) continue;
      yield* this.#take(false);
      if (this.#pending.length > LARGEST_RECORD) throw this.#tooLong();
      // Doubling keeps one long record from being read over and over.
      tryAt = Math.min(2 * this.#pending.length, LARGEST_RECORD + 1);
      if (turnIsOverdue()) await nextTurn();
      signal.throwIfAborted();
    }
    yield* this.#take(true);
  }

  *#take(last: boolean): Generator<Batch | CsvText> {
    const { csv } = this.#source;
    const { delimiter } = this.#head;
    const pending = this.#pending;
    const escapeIsIdle =
      hasStandardQuotes(csv) || !(pending.includes('""') || (csv.escape && pending.includes(csv.escape)));
    if (escapeIsIdle && pending.length < LONGEST_RECOGNISED) {
      const asWritten = this.unless?.test(pending) ? undefined : this.#recognise(this.#asWritten, this.#ending);
      if (asWritten) yield asWritten;
      const line = this.#line;
      const wellFormed = this.#recognise(this.#wellFormed);
      if (wellFormed) yield this.#splitInBulk(wellFormed.text, line);
    }

    const isRest = this.#pending.length < pending.length;
    if (!last && isRest && this.#pending.length < SHORT_REST) return;
    const text = last ? this.#pending : wholeLines(this.#pending);
    if (text === '') return;
    const { records, nextLine, fault } = parseRecords(text, this.#line, delimiter, csv);
    this.#pending = this.#pending.slice(fault ? afterLines(text, nextLine - this.#line) : text.length);
    this.#line = nextLine;
    yield this.#batchOf(records);
    if (fault && (last || !fault.openQuote)) throw fault.error;
  }

  #recognise(form: WellFormed | undefined, ending?: string): CsvText | undefined {
    const match = form?.match(this.#pending, ending);
    if (!match?.count) return undefined;
    const taken = this.#pending.slice(0, match.end);
    this.#pending = this.#pending.slice(match.end);
    this.#line += !taken.includes('"') ? match.count : taken.includes('\r') ? breaksIn([taken]) : countLines(taken);
    return match;
  }

  #splitInBulk(text: string, line: number): Batch {
    const { delimiter, lineEnding, names } = this.#head;
    const cols = names.map((name) => ({ name, type: 's', repl: { empty: '', null: undefined, NaN: undefined } }));
    const schema = { skip: 0, col: delimiter, row: lineEnding, encl: '"', esc: '"', trim: false, cols } as Schema;
    const rows: Cell[][] = initParser(schema).stringArrs<string[]>(text);
    for (const row of rows)
      for (let index = 0; index < row.length; index++) if (row[index] === '') row[index] = undefined;
    let lines: number[] | undefined;
    const startLines = (): number[] => {
      let next = line;
      return rows.map((row) => {
        const start = next;
        next += 1 + breaksIn(row);
        return start;
      });
    };
    return {
      rows,
      bad: [],
      lineOf(index) {
        lines ??= startLines();
        return lines[index] ?? line;
      },
    };
  }

  #batchOf(records: readonly CsvRecord[]): Batch {
    const { names, width, delimiter, line: firstLine } = this.#head;
    const good: CsvRecord[] = [];
    const bad: BadRow[] = [];
    for (const record of records) {
      const { cells, line } = record;
      if (cells.reduce((length: number, cell) => length + textOf(cell).length, 0) > LARGEST_RECORD)
        throw this.#tooLong(line);
      const unnamed =
        cells.length > names.length && cells.slice(names.length).some((cell) => textOf(cell).trim() !== '');
      if (cells.length >= names.length && cells.length <= width && !unnamed) {
        cells.length = names.length;
        good.push(record);
        continue;
      }
      const advice = line <= firstLine + 1 ? ` ${skipAdvice(line - 1)}` : '';
      const fix = 'Mend the row, or set such rows aside with "rejects".';
      const reason = `The row has ${counted(cells.length, 'cell')}, but the ${this.#source.csv.header === false ? 'first row has' : 'header names'} ${counted(names.length, 'column')}.`;
      bad.push({ line, reason, advice: fix + advice, text: csvLine({ delimiter })(cells) });
    }
    return { rows: good.map(({ cells }) => cells), bad, lineOf: (index) => good[index]?.line ?? firstLine };
  }

  #tooLong(line = this.#line): Error {
    return badData(
      line,
      `The row is longer than the limit of ${LARGEST_RECORD / 2 ** 20} MiB. A quote that is never closed can cause this.`,
    );
  }
}
